"""Scoring outside a search: a saved prompt on new rows, or a metric on recorded replies."""

import json
from collections.abc import Callable, Mapping, Sequence
from random import Random
from statistics import fmean
from typing import Any

from burnish.data.load import load_dataset
from burnish.graphs.workshop import Workshop
from burnish.models.specs import is_chain
from burnish.nodes.prepare import prepare
from burnish.scoring.metrics import choose_metric, find_labels, load_metric, user_metric
from burnish.scoring.statistics import weighted_scores
from burnish.state.errors import InputError
from burnish.state.evaluation import Evaluation, GradedRow
from burnish.state.example import Example, Grade
from burnish.state.task import Task
from burnish.state.usage import Budget

DEFAULT_ROWS = 1000


def evaluate_prompt(
    task: Task, workshop: Workshop, max_rows: int, known_labels: Sequence[str]
) -> Evaluation:
    context = workshop.defaults
    dataset = load_dataset(task, supplied_variables=is_chain(context.model))
    uncapped = task.but(max_calls=None, max_tokens=None, max_cost=None)
    state = prepare(uncapped, context, dataset)
    if state.setup.answers_from in ("model", "synthesis"):
        raise InputError("To evaluate a prompt, give --data with answers, or a rubric.")
    # The number of rows and the output limit bound the bill, so there need be no other cap.
    setup = state.setup.but(budget=Budget.within(task.cap)).with_cap(task.cap)
    if known_labels:
        classes = {label.casefold(): label for label in (*known_labels, *(setup.labels or ()))}
        setup = setup.but(labels=tuple(classes.values()))
    notes, places = list(dataset.notes), range(len(dataset.rows))
    chosen = sorted(Random(task.seed).sample(places, min(max_rows, len(places))))
    if len(chosen) < len(places):
        notes.append(f"A sample of {len(chosen):,} of {len(places):,} rows (--max-rows).")
    rows = [dataset.example(dataset.rows[at]) for at in chosen]

    lab = workshop.lab("evaluate", state.but(setup=setup), context)
    trials = lab.trial([(state.seed.prompt, row) for row in rows])
    graded = [(row, trial.mark) for row, trial in zip(rows, trials, strict=True) if trial]
    if len(graded) < len(rows):
        notes.append(f"{len(rows) - len(graded):,} rows could not be paid for or graded.")
    return _summed_up(setup.metric, graded).but(usage=lab.account.paid, notes=notes)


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
        grade = load_metric(name, find_labels(answers, name))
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
    return Evaluation(score=fmean(weighted_scores(metric, graded)), metric=metric, rows=rows)
