"""What `evaluate` and `compare` are pointed at: a run, a prompt file, or a prompt itself."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from burnish.runs.folder import RunFolder
from burnish.runs.run import Run
from burnish.state.candidate import ONLY_PROMPT, Prompts
from burnish.state.errors import InputError
from burnish.state.example import Example
from burnish.state.setup import Setup

# The keys of a run that still apply when its prompt meets new rows.
_OF_GRADING = ("answer", "answer_pattern", "threshold", "label_names", "metric", "fields", "rubric")
_OF_RUNNING = (
    *("description", "encoding", "header", "sheet", "inputs", "seed", "concurrency"),
    *("model", "model_options", "price", "judge", "optimizer", "optimizer_options"),
    *("app", "app_context", "output"),
)
_FILE_EXTENSION = re.compile(r"\.\w{1,8}\Z")


@dataclass(frozen=True)
class Source:
    name: str
    prompt_keys: Mapping[str, Any]
    """The task keys that give its prompt."""
    stored: Mapping[str, Any] = field(default_factory=dict)
    """A run's own keys, which are the defaults for scoring it."""
    labels: Sequence[str] = ()
    searched: Sequence[Example] = ()
    """The rows that the prompt was chosen on."""


def read_source(given: Any, *, for_app: bool = False) -> Source:
    """For an app, a source is a run, a dict or JSON file of prompts, or None for its own."""
    if for_app and not (_is_path(given) and Path(given).is_dir()):
        return _read_prompts(given)
    if given is None:
        raise InputError("Give a run or a prompt to score, or an app with --app.")
    if not _is_path(given):
        return Source("the given prompt", {"prompt": given})
    if Path(given).is_dir():
        return _read_run(RunFolder(given))
    return Source(os.fspath(given), {"prompt_file": given})


def read_before_and_after(given: Any) -> list[Source]:
    """A run's starting prompts, on any model that it moved from, and those that it returned."""
    if not (_is_path(given) and Path(given).is_dir()):
        raise InputError("Give a second prompt, or a second model with --model-b.")
    after = _read_run(RunFolder(given))
    with Run.open(RunFolder(given)) as run:
        state, result = run.finished()
    stored = dict(after.stored)
    if result.migration:
        if "reference_model" not in stored:
            raise InputError("The run's models were objects. Give both sides, and their models.")
        stored |= {"model": stored["reference_model"], "price": stored.get("reference_price")}
    elif result.returned == result.baseline:
        raise InputError(f"{given} kept its starting prompt. Give a second prompt to compare with.")
    keys = {**after.prompt_keys, **_prompt_keys(result.baseline, state.setup)}
    name = f"the start of {after.name}"
    return [replace(after, name=name, prompt_keys=keys, stored=stored, searched=()), after]


def default_keys(
    source: Source, sources: Sequence[Source], given: Mapping[str, Any]
) -> dict[str, Any]:
    """The keys that the runs among the sources supply. All sources are graded alike."""
    runs = [each.stored for each in sources if each.stored]
    own = source.stored or next(iter(runs), {})
    keys = {key: own[key] for key in _OF_RUNNING if key in own}
    for key in _OF_GRADING:
        values = [run[key] for run in runs if key in run]
        if key not in given and any(value != values[0] for value in values):
            raise InputError(f"The two runs differ in '{key}'. Say which to use for both.")
        if values:
            keys[key] = values[0]
    return keys | dict(source.prompt_keys)


def _is_path(given: Any) -> bool:
    """Whether a text is meant as a path. A prompt needs a space or a variable."""
    if not isinstance(given, str):
        return isinstance(given, os.PathLike)
    if os.path.exists(given):  # noqa: PTH110 (Path raises on a long name)
        return True
    if "{" in given or "\n" in given:
        return False
    return " " not in given or bool(_FILE_EXTENSION.search(given))


def _read_prompts(given: Any) -> Source:
    if given is None:
        return Source("the app's own prompts", {})
    if isinstance(given, Mapping):
        return Source("the given prompts", {"prompts": given})
    try:
        prompts = json.loads(Path(given).read_bytes())
    except OSError, TypeError, ValueError:
        prompts = None
    if not isinstance(prompts, dict):
        raise InputError(
            f"'{given}' is neither a run nor a JSON file of an app's prompts by name, "
            "as `burnish export --format context` writes."
        )
    return Source(os.fspath(given), {"prompts": prompts})


def _read_run(folder: RunFolder) -> Source:
    with Run.open(folder) as run:
        state, result = run.finished()
        record = run.record(state)
        pool, results = record.rows(state.pool), record.results(state.results)
    used = {entry.row for entry in results.entries}
    used = used.union(*(candidate.learned_from for candidate in state.candidates))
    is_new = result.returned != result.baseline
    stored = folder.manifest.task | {"metric": state.setup.metric}
    prompts = _prompt_keys(result.returned, state.setup)
    return Source(
        name=str(folder.path),
        prompt_keys={**prompts, "inputs": stored.get("inputs", state.setup.inputs)},
        stored=stored,
        labels=state.setup.labels or (),
        searched=[row for row in pool if row.id in used] if is_new else (),
    )


def _prompt_keys(prompts: Prompts, setup: Setup) -> dict[str, Any]:
    return {"prompts": prompts} if setup.app else {"prompt": prompts[ONLY_PROMPT]}
