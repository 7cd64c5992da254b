"""Upgrading a run folder in place.

Everything new is written beside the old data. One transaction then swaps the checkpoints, and
the manifest changes last. So a kill at any point leaves a folder that can be upgraded again.
"""

import json
from collections.abc import Iterator, Sequence

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple, empty_checkpoint

from burnish.graphs.adapter import as_plain_data
from burnish.runs.databases import THREAD_ID, Databases, open_databases, thread
from burnish.runs.folder import FORMAT, MANIFEST, RunFolder
from burnish.runs.migration.journal import rekey_replies
from burnish.runs.migration.prompts import Old
from burnish.runs.migration.states import StateConverter
from burnish.runtime.record import InStore, Record
from burnish.runtime.test_reuse import note_digests
from burnish.state.search import Search

_DRAFT, _ORIGINAL = "upgrading", "before-format-3"
_TRIGGER = "branch:to:"


def upgrade(folder: RunFolder) -> None:
    """Bring a folder of format 1 or 2 to the current one. The caller holds its lock."""
    manifest = json.loads((folder.path / MANIFEST).read_bytes())
    with open_databases(folder) as databases:
        if not databases.saver.get_tuple(thread(_ORIGINAL)):
            _convert(databases, manifest)
    folder.manifest = folder.manifest.but(format=FORMAT)


def _convert(databases: Databases, manifest: Old) -> None:
    saver, store = databases.saver, databases.store
    checkpoints = list(saver.list(thread(THREAD_ID)))[::-1]
    steps = list(_steps(checkpoints, manifest.get("first_node", "prepare")))
    run_id = steps[0]["setup"]["run_id"]
    record = Record(InStore(store, run_id))
    converter = StateConverter(record, manifest["task"])
    states = [converter.convert(step) for step in steps]

    rekey_replies(store, record, states)
    if logbook := store.get(("burnish-logbook",), run_id):
        note_digests(store, run_id, logbook.value["finalists"])
    latest = _write_draft(databases, states)
    for task, channel, value in checkpoints[-1].pending_writes or ():
        if channel == "__interrupt__":
            saver.put_writes(latest, [(channel, value)], task)
    with saver.conn as connection:
        for table in ("checkpoints", "writes"):
            for name, new_name in ((THREAD_ID, _ORIGINAL), (_DRAFT, THREAD_ID)):
                statement = f"UPDATE {table} SET thread_id = ? WHERE thread_id = ?"
                connection.execute(statement, (new_name, name))


def _steps(checkpoints: Sequence[CheckpointTuple], node: str) -> Iterator[Old]:
    """Each step's state. Format 1 did not store its node, which the step before had triggered."""
    for each in checkpoints:
        values = each.checkpoint["channel_values"]
        yield {"node": node} | values
        triggered = (key.removeprefix(_TRIGGER) for key in values if key.startswith(_TRIGGER))
        node = next(triggered, "")


def _write_draft(databases: Databases, states: Sequence[Search]) -> RunnableConfig:
    """Write a checkpoint for each state. None names a next node, so `Run.enter` will choose it."""
    saver, config = databases.saver, thread(_DRAFT)
    saver.delete_thread(_DRAFT)
    for step, state in enumerate(states):
        checkpoint = empty_checkpoint()
        checkpoint["channel_values"] = as_plain_data(dict(state))
        versions = dict.fromkeys(Search.model_fields, saver.get_next_version(None, None))
        checkpoint["channel_versions"] = {**versions}
        config = saver.put(config, checkpoint, {"source": "loop", "step": step}, {})
    return config
