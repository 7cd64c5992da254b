"""A new run that carries on from the prompts that an earlier run returned."""

from collections.abc import Mapping
from typing import Any

from burnish.models.journal import Journal
from burnish.runs.folder import RunFolder
from burnish.runs.run import Run
from burnish.state.earlier import EarlierRun
from burnish.state.errors import InputError
from burnish.state.example import Example
from burnish.state.search import Search

PROMPT_KEYS = ("prompt", "prompt_file", "prompts", "template_format")
_OF_ONE_RUN = (
    *PROMPT_KEYS,
    *("goal", "reference_model", "reference_price", "recipe", "settings", "review"),
    *("max_calls", "max_tokens", "max_cost", "start_from"),
)


def read_earlier(folder: RunFolder) -> EarlierRun:
    """What a finished run hands on, with the rows of every run before it."""
    with Run.open(folder) as run:
        state = run.state
        if state.result is None:
            raise InputError(f"{folder.path} has not finished. Run `burnish resume {folder.path}`.")
        setup, record = state.setup, run.record(state)

        def rows(*keys: str) -> tuple[Example, ...]:
            found = {row.id: row for key in keys if key for row in record.rows(key)}
            return tuple(found.values())

        returned = state.best if state.best.prompts == state.result.returned else state.baseline
        return EarlierRun(
            keys=_defaults(folder.manifest.task, state),
            prompts=state.result.returned,
            learned_from=returned.learned_from,
            searched=rows(setup.earlier_searched, state.pool, setup.pinned),
            tested=rows(setup.earlier_tested, setup.test),
            pinned=record.rows(setup.pinned) if setup.pinned else (),
        )


def with_defaults(
    keys: Mapping[str, Any], earlier: EarlierRun, *, has_model_object: bool
) -> dict[str, Any]:
    """The new run's keys, over the earlier run's. Its prompt replaces that of a task file."""
    if not keys.keys() & {"data", "examples"}:
        raise InputError("--from needs --data: the rows that you had, with any new ones.")
    defaults = dict(earlier.keys)
    if has_model_object or keys.get("model", defaults.get("model")) != defaults.get("model"):
        defaults.pop("price", None)
    own = {key: each for key, each in keys.items() if key not in PROMPT_KEYS}
    if "prompts" in defaults:
        return defaults | own
    return defaults | own | {"prompt": next(iter(earlier.prompts.values()))}


def copy_replies(source: RunFolder, target: Run, run_id: str) -> None:
    """Give a new run every reply that the earlier one has."""
    with Run.open(source) as run:
        replies = Journal(run.store, run.state.setup.run_id).read_all()
    Journal(target.store, run_id).inherit(replies)


def _defaults(task: Mapping[str, Any], state: Search) -> dict[str, Any]:
    """The keys that it was given, with the metric and the answer column that it settled on."""
    keys = {key: each for key, each in task.items() if key not in _OF_ONE_RUN}
    if state.setup.answer:
        keys.setdefault("answer", state.setup.answer)
    keys.setdefault("inputs", state.setup.inputs)
    if state.setup.app and state.result:
        keys["prompts"] = state.result.returned
    return keys | {"metric": state.setup.metric}
