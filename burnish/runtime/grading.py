"""How a task's replies are graded: where its answers come from, its metric and its classes."""

from dataclasses import dataclass

from burnish.data.dataset import Dataset
from burnish.models.specs import is_chain
from burnish.runtime.context import Context
from burnish.scoring.metrics import (
    METRIC_NAMES,
    Metric,
    choose_metric,
    find_fields,
    find_labels,
    gold_calls,
    load_metric,
    user_metric,
)
from burnish.state.errors import InputError
from burnish.state.setup import OWN_METRIC, AnswerSource, Setup
from burnish.state.task import Task

ROWS_CHECKED = 1000


@dataclass(frozen=True)
class Grading:
    metric: str
    answers_from: AnswerSource
    labels: tuple[str, ...] | None = None
    fields: tuple[str, ...] = ()


def stated_metric(task: Task, context: Context) -> str:
    if context.metric:
        return OWN_METRIC
    return "judge" if task.metric == "auto" and task.rubric else task.metric


def choose_grading(task: Task, context: Context, dataset: Dataset) -> Grading:
    metric = task.metric
    grading = Grading(metric, _answer_source(task, metric, dataset), fields=tuple(task.fields))
    if dataset.pinned and grading.answers_from == "model":
        raise InputError("Pinned cases need answers or a rubric, and the data has neither.")
    if grading.answers_from == "data":
        answers = [row.answers for row in (*dataset.rows, *(dataset.test_rows or ()))]
        metric = choose_metric(answers) if metric == "auto" else metric
        answers += [case.answers for case in dataset.pinned]
        fields = find_fields(answers, task.fields) if metric == "json" else ()
        grading = Grading(metric, "data", find_labels(answers, metric), fields)
    _try_metric(grading, dataset)
    is_plain_model = not (task.app or context.app or is_chain(context.model))
    if grading.metric == "tool_calls" and is_plain_model:
        _require_named_tools(dataset)
    return grading


def metric_for(setup: Setup, context: Context) -> Metric | None:
    """A run's metric, or None if its judge grades."""
    if setup.metric == OWN_METRIC:
        if context.metric is None:
            raise InputError("This run has a metric function. Resume it from Python, with metric=.")
        return user_metric(context.metric)
    if setup.metric == "judge":
        return None
    # Until a model has written the answers there is no telling what kind they are.
    return load_metric("f1" if setup.metric == "auto" else setup.metric, setup.labels, setup.fields)


def _answer_source(task: Task, metric: str, dataset: Dataset) -> AnswerSource:
    if not dataset.rows:
        return "synthesis"
    if dataset.answer is not None:
        return "data"
    return "rubric" if task.rubric or metric == OWN_METRIC or ":" in metric else "model"


def _try_metric(grading: Grading, dataset: Dataset) -> None:
    """Raise, before any call, for an unknown metric or an answer that it cannot read."""
    if grading.metric in ("auto", "judge", OWN_METRIC):
        return
    grade = load_metric(grading.metric, grading.labels, grading.fields)
    # A user's own function may be slow or cost money, so it is loaded but not run.
    if grading.metric in METRIC_NAMES and dataset.answer is not None:
        by_answer = {row.answers: row for row in dataset.rows[:ROWS_CHECKED]}
        for row in by_answer.values():
            grade("", dataset.example(row))


def _require_named_tools(dataset: Dataset) -> None:
    """Refuse tool calls as answers if the model has no tools and the prompt names none."""
    rows = [dataset.example(row) for row in dataset.rows[:ROWS_CHECKED]]
    prompt = dataset.prompt.text
    wanted = [(call["name"], row) for row in rows for call in gold_calls(row.answer)]
    if wanted and not any(name in prompt or name in row.text for name, row in wanted):
        raise InputError(
            "The answers are tool calls, but the model has no tools and the prompt names none. "
            "From Python, pass `model=llm.bind_tools([...])`. Or give your agent with --app."
        )
