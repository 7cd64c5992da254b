"""What Python programs and the command line call."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from burnish.data.load import read_records
from burnish.data.prompt_file import with_prompt_file
from burnish.data.starter import starter_task
from burnish.data.task_file import make_task, read_task_file
from burnish.keys import EvaluateKeys, ForkKeys, ResumeKeys, TaskKeys
from burnish.models.specs import Model
from burnish.nodes.prepare import Start, prepare
from burnish.report.comparison import require_page_path, write_comparison
from burnish.report.lines import PlainLines, Watcher
from burnish.report.page import render_report, render_summary
from burnish.runs.comparison import DEFAULT_MARGIN, compare_pair, load_pair
from burnish.runs.evaluation import evaluate_source
from burnish.runs.export import export_prompts
from burnish.runs.folder import REPORT, Manifest, RunFolder
from burnish.runs.fork import fork_run
from burnish.runs.history import History, read_history
from burnish.runs.recorded_replies import grade_replies
from burnish.runs.run import Run
from burnish.runs.sample import DEFAULT_ROWS
from burnish.runs.sources import read_before_and_after, read_source
from burnish.runs.start_from import copy_replies, read_earlier, with_defaults
from burnish.runtime.context import Context
from burnish.runtime.factory import RuntimeFactory
from burnish.state.embeddings import supply
from burnish.state.errors import InputError
from burnish.state.evaluation import Comparison, Evaluation
from burnish.state.plan import Plan
from burnish.state.progress import Progress
from burnish.state.result import Result
from burnish.state.review import Decision
from burnish.state.search import Search
from burnish.state.task import Task

Place = str | Path
Reporting = Watcher | bool

_MAY_BE_OBJECTS = ("app", "model", "optimizer", "judge", "reference_model", "metric")
_CAPS = ("max_calls", "max_tokens", "max_cost")
_MERGED = ("settings", "model_options", "optimizer_options")


class RunResult(Result):
    """A result that a notebook displays as the report's summary."""

    def _repr_html_(self) -> str:
        return render_summary(self)


def init(data: Place, output: Place = "task.yaml", encoding: str | None = None) -> Path:
    """Write a commented task file for a file of examples. Never overwrites a file."""
    path = Path(output)
    text = starter_task(Path(data), path, encoding)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path} exists already. Choose another --output.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return path


def optimize(
    task: Place | None = None, *, progress: Reporting = True, **keys: Unpack[TaskKeys]
) -> RunResult:
    """Optimize a prompt in a new run folder.

    `keys` are those of a task file, and override the file's. The models may also be objects, the
    metric a function, the prompt a LangChain template, and the examples a DataFrame or a dataset.
    """
    plain, factory = _with_factory(keys)
    parsed, start = _prepared(task, plain, factory)
    folder = RunFolder.named(parsed.run)
    factory.connect(start.state.setup, factory.defaults)
    with folder.creating(Manifest.of(parsed)) as draft, Run.create(draft, factory) as run:
        start.save_rows(run.record(start.state))
        if parsed.start_from:
            copy_replies(RunFolder(parsed.start_from), run, start.state.setup.run_id)
        run.enter(start.state)
    return _carry_on(folder, factory, progress)


def plan(task: Place | None = None, **keys: Unpack[TaskKeys]) -> Plan:
    """What `optimize` would do and spend. Needs no key, and calls no model."""
    return Plan.of(_prepared(task, *_with_factory(keys))[1].state)


def resume(
    run: Place,
    decision: Decision | Mapping[str, str] | None = None,
    *,
    progress: Reporting = True,
    **keys: Unpack[ResumeKeys],
) -> RunResult:
    """Carry a run on. `keys` can change its cap, and supply its objects again."""
    plain, factory = _with_factory(keys)
    if fixed := [key for key in plain if key not in _CAPS]:
        raise InputError(f"A run keeps its '{fixed[0]}'. To change that, fork the run.")
    answer = None if decision is None else Decision.parse(dict(decision))
    return _carry_on(RunFolder(run), factory, progress, answer, make_task(plain))


def fork(
    source: Place, step: int, *, progress: Reporting = True, **keys: Unpack[ForkKeys]
) -> RunResult:
    """Branch from a step into a new run, which reuses every reply that is already paid for."""
    plain, factory = _with_factory(keys)
    parent, folder = RunFolder(source), RunFolder.named(plain.pop("run", None))
    # A fork decides for itself which of the run's settings outlive a change of recipe.
    changes = _merged(plain, over=parent.manifest.task | {"settings": {}})
    fork_run(parent, step, folder, changes, factory)
    return _carry_on(folder, factory, progress)


def inspect(run: Place, step: int | None = None) -> History:
    """A run's timeline, with its state at one step: by default, the latest."""
    with Run.open(RunFolder(run)) as opened:
        return read_history(opened, step)


def write_report(run: Place) -> Path:
    return RunFolder(run).write(REPORT, render_report(inspect(run)))


def export(run: Place, format: str = "text") -> str:
    """A finished run's prompt in one of the formats of `burnish export`."""
    _, result = _finished(RunFolder(run))
    return export_prompts(result.returned, result.baseline, format)


def evaluate(
    source: Any = None,
    *,
    min_score: float | None = None,
    max_rows: int = DEFAULT_ROWS,
    on_progress: Callable[[Progress], None] | None = None,
    **keys: Unpack[EvaluateKeys],
) -> Evaluation:
    """Score a run folder's prompt, a prompt file, text or a template. `keys` name the data.

    With `app`, the source is a run, a dict or JSON file of prompts, or None for the app's own.
    With `min_score` or `pinned` it is a gate, and the result's `passed` says how that went.
    """
    plain, factory = _with_factory(keys)
    context = factory.defaults.but(on_progress=on_progress)
    read = read_source(source, for_app=keys.get("app") is not None)
    return evaluate_source(read, plain, context, max_rows=max_rows, min_score=min_score)


def compare(
    a: Any,
    b: Any = None,
    *,
    model_b: Model | None = None,
    price_b: str | tuple[float, float] | None = None,
    margin: float = DEFAULT_MARGIN,
    fail_if_worse: bool = False,
    max_rows: int = DEFAULT_ROWS,
    html: Place | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    **keys: Unpack[EvaluateKeys],
) -> Comparison:
    """Compare B with A on the same rows. Each is what `evaluate` takes, and B defaults to A.

    A run alone is compared with its starting prompt.
    With `app` and one source, that source is compared with the app's own prompts.
    With `fail_if_worse` or `pinned` it is a gate, and the result's `passed` says how that went.
    """
    has_app = keys.get("app") is not None
    if html:
        require_page_path(Path(html))
    plain, factory = _with_factory(keys)
    context = factory.defaults.but(on_progress=on_progress)
    if b is None and model_b is None and not has_app:
        sources = read_before_and_after(a)
    else:
        given = [a, b] if b is not None else [None, a] if has_app else [a]
        sources = [read_source(each, for_app=has_app) for each in given]
    pair = load_pair(sources, plain, context, model_b, price_b)
    comparison = compare_pair(pair, max_rows=max_rows, margin=margin, fail_if_worse=fail_if_worse)
    if html:
        write_comparison(comparison, Path(html))
    return comparison


def grade(
    replies: Place, metric: str | Callable[..., Any] = "auto", *, fields: str | Sequence[str] = ()
) -> Evaluation:
    """Try a metric on a file of rows with `reply` and `gold`. Calls no model."""
    named = make_task({"fields": fields}).fields
    return grade_replies(read_records(Path(replies)), metric, named)


def _with_factory(keys: Mapping[str, Any]) -> tuple[dict[str, Any], RuntimeFactory]:
    """Separate the plain keys, which a run stores, from the objects, which it never does."""
    given = {key: value for key, value in keys.items() if value is not None}
    objects = {
        key: given.pop(key) for key in _MAY_BE_OBJECTS if not isinstance(given.get(key, ""), str)
    }
    objects["embeddings"] = given.pop("embeddings", None)
    return given, RuntimeFactory(Context.parse(objects))


def _merged(keys: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """`keys`, in which a change to one setting or option leaves the stored others standing."""
    return dict(keys) | {
        key: over[key] | keys[key]
        for key in _MERGED
        if isinstance(over.get(key), dict) and isinstance(keys.get(key), dict)
    }


def _prepared(
    path: Place | None, keys: dict[str, Any], factory: RuntimeFactory
) -> tuple[Task, Start]:
    keys = with_prompt_file(keys)
    stored, notes = read_task_file(Path(path)) if path else ({}, [])
    for alternatives in ({"data", "examples"}, {"prompt", "prompt_file"}):
        if keys.keys() & alternatives:
            stored = {key: each for key, each in stored.items() if key not in alternatives}
    merged, earlier = stored | _merged(keys, over=stored), None
    if source := merged.get("start_from"):
        if keys.keys() & {"prompt", "prompt_file", "prompts"}:
            raise InputError("Give either --from or a prompt, not both.")
        earlier = read_earlier(RunFolder(source))
        merged = with_defaults(merged, earlier, has_model_object=bool(factory.defaults.model))
    task = make_task(merged)
    start = prepare(task, factory.defaults, earlier=earlier)
    setup = start.state.setup.but(notes=(*notes, *start.state.setup.notes))
    return task, replace(start, state=start.state.but(setup=setup))


def _carry_on(
    folder: RunFolder,
    factory: RuntimeFactory,
    progress: Reporting,
    decision: Decision | None = None,
    changes: Task | None = None,
) -> RunResult:
    watcher = PlainLines() if progress is True else progress or None
    with Run.open_locked(folder, factory) as run:
        if embeddings := factory.defaults.embeddings:
            supply(run.state.setup.embeddings, embeddings)
        if changes and changes.cap:
            run.change_cap(changes.cap)
        if watcher:
            watcher.planned(Plan.of(run.state, str(folder.path)))
        try:
            with folder.recording_stop():
                result = run.carry_on(decision, watcher.progressed if watcher else None)
        finally:
            folder.write(REPORT, render_report(read_history(run)))
    return RunResult(**dict(result))


def _finished(folder: RunFolder) -> tuple[Search, Result]:
    with Run.open(folder) as run:
        return run.finished()
