"""Metrics by name. Each grades one reply to one row, from 0 to 1, and says why."""

from collections.abc import Sequence

from burnish.scoring import graders
from burnish.scoring.auto_metric import choose_metric, find_labels
from burnish.scoring.choice import CHOICE_METRICS, Choice
from burnish.scoring.custom_metric import import_function, user_metric
from burnish.scoring.graders import Grader, Metric, best_over_answers
from burnish.scoring.records import RecordGrader, find_fields, reply_fields
from burnish.scoring.tool_calls import gold_calls, same_calls
from burnish.state.errors import InputError
from burnish.state.value import suggest

__all__ = [
    "METRIC_NAMES",
    "Metric",
    "choose_metric",
    "find_fields",
    "find_labels",
    "gold_calls",
    "load_metric",
    "reply_fields",
    "user_metric",
]

_GRADERS: dict[str, Grader] = {
    "exact": graders.exact,
    "number": graders.number,
    "contains": graders.contains,
    "f1": graders.f1,
    "set": graders.same_set,
    "tool_calls": same_calls,
}

METRIC_NAMES = ("auto", *CHOICE_METRICS, *_GRADERS, "json", "judge")


def load_metric(
    name: str, labels: Sequence[str] | None = None, fields: Sequence[str] = ()
) -> Metric:
    """Return a built-in metric, or the user's function at `file.py:function`.

    `labels` are the task's classes, from `find_labels`. `fields` are those that `json` grades,
    from `find_fields`.
    """
    if name in CHOICE_METRICS:
        return Choice(labels)
    if name == "json":
        return best_over_answers(RecordGrader(fields))
    if name in _GRADERS:
        return best_over_answers(_GRADERS[name])
    if ":" in name or name.endswith(".py"):
        return user_metric(import_function(name))
    if name in METRIC_NAMES:
        raise InputError(f"The metric '{name}' cannot grade a reply by itself. Name another.")
    raise InputError(
        f"Unknown metric '{name}'. {suggest(name.casefold(), METRIC_NAMES)} "
        "For a function of your own, write file.py:function."
    )
