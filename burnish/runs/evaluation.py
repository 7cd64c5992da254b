"""Scoring outside a search: a saved prompt on new rows, or a metric on recorded replies."""

import json
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any

from burnish.data.load import load_dataset
from burnish.models.specs import is_chain
from burnish.nodes.prepare import prepare
from burnish.runtime.factory import Persistence, RuntimeFactory
from burnish.scoring.metrics import (
    choose_metric,
    find_fields,
    find_labels,
    load_metric,
    user_metric,
)
from burnish.selection.aggregate import aggregate
from burnish.state.errors import InputError
from burnish.state.evaluation import Evaluation, GradedRow
from burnish.state.example import Example, Grade
from burnish.state.progress import Progress
from burnish.state.task import Task
from burnish.state.usage import Usage

DEFAULT_ROWS = 1000


def evaluate_prompt(
    task: Task, factory: RuntimeFactory, max_rows: int, known_labels: Sequence[str]
) -> Evaluation:
    context = factory.defaults
    dataset = load_dataset(task, supplied_variables=is_chain(context.model))
    # The number of rows and the output limit bound the bill, so no run is too large or too small.
    unbounded = task.but(max_calls=None, max_tokens=10**15, max_cost=None)
    state = prepare(unbounded, context, dataset).state
    if state.needs_answers:
        raise InputError("To evaluate a prompt, give --data with answers, or a rubric.")
    setup = state.setup.but(own_cap=False, test_size=0).with_cap(task.cap)
    if known_labels:
        classes = {label.casefold(): label for label in (*known_labels, *(setup.labels or ()))}
        setup = setup.but(labels=tuple(classes.values()))
    notes, places = list(dataset.notes), range(len(dataset.rows))
    chosen = sorted(Random(task.seed).sample(places, min(max_rows, len(places))))
    if len(chosen) < len(places):
        notes.append(f"A sample of {len(chosen):,} of {len(places):,} rows (--max-rows).")
    rows = [dataset.example(dataset.rows[at]) for at in chosen]

    def report(usage: Usage) -> None:
        if context.on_progress:
            context.on_progress(Progress.of("evaluate", state, usage))

    state = state.but(setup=setup, pool=factory.record(setup, Persistence()).save_rows(()))
    runtime = factory.runtime(state, context, Persistence(), report)
    results = runtime.evaluator.run([(state.baseline.prompts, row) for row in rows])
    graded = [(row, result) for row, result in zip(rows, results, strict=True) if result]
    if len(graded) < len(rows):
        notes.append(f"{len(rows) - len(graded):,} rows could not be paid for or graded.")
    usage = runtime.gateway.ledger.account.paid
    return _summed_up(setup.metric, graded).but(usage=usage, notes=notes)


def grade_replies(
    records: Sequence[Mapping[str, Any]], metric: str | Callable[..., Any]
) -> Evaluation:
    if metric == "judge":
        raise InputError("`grade` calls no model, so it cannot use the judge. Use `evaluate`.")
    rows = [_recorded(record, number) for number, record in enumerate(records, 1)]
    if callable(metric):
        name, grade = metric.__name__, user_metric(metric)
    else:
        answers = [row.answers for _, row in rows]
        name = choose_metric(answers) if metric == "auto" else metric
        grade = load_metric(name, find_labels(answers, name), find_fields(answers))
    return _summed_up(name, [(row, grade(reply, row)) for reply, row in rows])


def _recorded(record: Mapping[str, Any], number: int) -> tuple[str, Example]:
    fields = {str(key).strip().casefold(): value for key, value in record.items()}
    if "reply" not in fields or fields.get("gold") in (None, "", []):
        raise InputError(f"Row {number} needs a `reply` and a `gold`.")
    reply, gold = fields.pop("reply"), fields.pop("gold")
    answers = tuple(map(_as_text, gold if isinstance(gold, list) else [gold]))
    inputs = {key: value for key, value in fields.items() if isinstance(value, str)}
    return _as_text(reply), Example(inputs=inputs, answers=answers)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _summed_up(metric: str, graded: Sequence[tuple[Example, Grade]]) -> Evaluation:
    if not graded:
        raise InputError("There is no row to score. Check the file, and any cap.")
    rows = [
        GradedRow(gold=row.answer, **grade.model_dump(include=set(Grade.model_fields)))
        for row, grade in graded
    ]
    return Evaluation(score=aggregate(metric, graded), metric=metric, rows=rows)
