"""`grade`: a metric on recorded replies, with no model."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from burnish.scoring.metrics import (
    choose_metric,
    find_fields,
    find_labels,
    load_metric,
    user_metric,
)
from burnish.scoring.tool_calls import read_gold
from burnish.selection.aggregate import aggregate
from burnish.selection.statistics import score_interval
from burnish.state.errors import InputError
from burnish.state.evaluation import Evaluation, GradedRow
from burnish.state.example import Example


def grade_replies(
    records: Sequence[Mapping[str, Any]], metric: str | Callable[..., Any], fields: Sequence[str]
) -> Evaluation:
    if metric == "judge":
        raise InputError("`grade` calls no model, so it cannot use the judge. Use `evaluate`.")
    recorded = [_recorded(record, number, metric) for number, record in enumerate(records, 1)]
    if callable(metric):
        name, grade = metric.__name__, user_metric(metric)
    else:
        answers = [row.answers for row, _ in recorded]
        name = choose_metric(answers) if metric == "auto" else metric
        grade = load_metric(name, find_labels(answers, name), find_fields(answers, fields))
    graded = [(row, reply, grade(reply, row)) for row, reply in recorded]
    grades = [(row, each) for row, _, each in graded]
    return Evaluation(
        metric=name,
        score=aggregate(name, grades),
        score_interval=score_interval(name, grades),
        rows=[GradedRow.of(*each) for each in graded],
    )


def _recorded(record: Mapping[str, Any], number: int, metric: object) -> tuple[Example, str]:
    cells = {str(key).strip().casefold(): value for key, value in record.items()}
    if "reply" not in cells or cells.get("gold") in (None, ""):
        raise InputError(f"Row {number} needs a `reply` and a `gold`.")
    reply, gold = cells.pop("reply"), cells.pop("gold")
    answers = gold if _are_alternatives(gold, metric) else [gold]
    inputs = {key: value for key, value in cells.items() if isinstance(value, str)}
    return Example(inputs=inputs, answers=tuple(map(_as_text, answers))), _as_text(reply)


def _are_alternatives(gold: object, metric: object) -> bool:
    """A list is one answer if it is empty, a set of labels, or a list of tool calls."""
    if not isinstance(gold, list) or not gold or metric == "set":
        return False
    return not (metric in ("auto", "tool_calls") and read_gold(_as_text(gold)))


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)
