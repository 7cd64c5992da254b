"""A stored run: the graph on a run folder's checkpoints and store."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.base import BaseStore
from langgraph.store.sqlite import SqliteStore
from langgraph.types import Command, StateSnapshot

from burnish.graphs.adapter import NodeAdapter, as_plain_data
from burnish.graphs.compiled import BurnishGraph
from burnish.graphs.main import assemble
from burnish.models.ledger import read_account
from burnish.runs.dedup_serializer import DedupSerializer
from burnish.runs.folder import CHECKPOINTS, JOURNAL, PROMPT, RESULT, RunFolder
from burnish.runs.test_reuse import relative_has_tested
from burnish.runtime.context import Context
from burnish.runtime.factory import RuntimeFactory
from burnish.runtime.record import InStore, Record
from burnish.runtime.test_reuse import note_finalist
from burnish.state.errors import InputError
from burnish.state.progress import Progress
from burnish.state.result import Result
from burnish.state.review import Decision, Proposal
from burnish.state.search import Search
from burnish.state.usage import Limits, Usage

# The empty namespace keeps a run its own graph when it is started from inside another one.
THREAD: RunnableConfig = {"configurable": {"thread_id": "run", "checkpoint_ns": ""}}


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    graph: BurnishGraph
    saver: SqliteSaver
    store: BaseStore

    @classmethod
    @contextmanager
    def open(cls, folder: RunFolder, factory: RuntimeFactory | None = None) -> Iterator["Run"]:
        folder.manifest  # noqa: B018 (refuses what is not a run, before any file is made in it)
        with (
            folder.database(CHECKPOINTS) as checkpoints,
            folder.database(CHECKPOINTS, isolation_level=None) as pieces,
            folder.database(JOURNAL, isolation_level=None) as journal,
        ):
            saver = SqliteSaver(checkpoints, serde=DedupSerializer(pieces))
            store = SqliteStore(journal)
            store.setup()
            adapter = NodeAdapter(factory or RuntimeFactory())
            yield cls(folder, assemble(adapter, checkpointer=saver, store=store), saver, store)

    def record(self, state: Search) -> Record:
        return Record(InStore(self.store, state.setup.run_id))

    def enter(self, state: Search) -> None:
        """Write a checkpoint from which the graph carries on with this state.

        The state itself says what is left to do. So if the node that wrote it is no longer in the
        graph, it joins the loop as any proposal does.
        """
        node = state.node if state.node in self.graph.nodes else "prune"
        self.graph.update_state(THREAD, as_plain_data(dict(state)), as_node=node)

    def past(self) -> list[dict[str, Any]]:
        """The state at each step, as plain data. The graph's own history would validate each."""
        return [each.checkpoint["channel_values"] for each in self.saver.list(THREAD)][::-1]

    @property
    def snapshot(self) -> StateSnapshot:
        return self.graph.get_state(THREAD)

    @property
    def state(self) -> Search:
        state, cap = state_of(self.snapshot.values), self.folder.manifest.cap
        return state.but(setup=state.setup.with_cap(cap)) if cap else state

    @property
    def proposal(self) -> Proposal | None:
        waiting = self.snapshot.interrupts
        return Proposal.model_validate(waiting[0].value) if waiting else None

    def finished(self) -> tuple[Search, Result]:
        """The last state and its result. Raises InputError if there is no result yet."""
        state, path = self.state, self.folder.path
        if state.result is None:
            raise InputError(f"{path} has not finished. Run `burnish resume {path}`.")
        return state, state.result

    def usage(self, state: Search) -> Usage:
        return read_account(self.store, state.setup.run_id).paid

    def change_cap(self, cap: Limits) -> None:
        state = self.state
        cap, paid = state.setup.with_cap(cap).cap, self.usage(state)
        if not state.result and not cap.allow(paid):
            raise InputError(
                f"This run has already spent {paid.calls:,} calls and {paid.tokens:,} tokens, "
                f"which count toward its cap. A cap of {cap} is below that."
            )
        self.folder.manifest = self.folder.manifest.but(cap=cap)

    def carry_on(
        self, decision: Decision | None, on_progress: Callable[[Progress], None] | None
    ) -> Result:
        """Run until the end or the next review."""
        if decision and not self.proposal:
            raise InputError(f"{self.folder.path} is not waiting for a review.")
        state = self.state
        if not state.result and not self.snapshot.next:
            self.enter(state)
        if relative_has_tested(self.folder):
            note_finalist(self.store, state.setup.run_id, None)
        self.graph.invoke(
            Command(resume=decision.model_dump()) if decision else None,
            THREAD,
            context=Context(cap=self.folder.manifest.cap, on_progress=on_progress),
        )
        state = self.state
        result = state.result or Result(
            status="awaiting_review",
            returned=state.best.prompts,
            baseline=state.baseline.prompts,
            usage=self.usage(state),
            proposal=self.proposal,
        )
        if state.result:
            self.folder.write(PROMPT, json.dumps(result.messages, indent=2, ensure_ascii=False))
            self.folder.write(RESULT, json.dumps(result.as_json(), indent=2, ensure_ascii=False))
        return result.but(run=str(self.folder.path))


def state_of(values: dict[str, Any]) -> Search:
    return Search.model_validate({key: values[key] for key in Search.model_fields if key in values})
