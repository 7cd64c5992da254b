"""Metrics by name. Each grades one reply to one row, from 0 to 1, and says why."""

from collections.abc import Sequence

from burnish.scoring.auto_metric import choose_metric, find_labels
from burnish.scoring.choice import CHOICE_METRICS, Choice
from burnish.scoring.custom_metric import import_function, user_metric
from burnish.scoring.graders import GRADERS, Metric, best_over_answers
from burnish.state.errors import InputError
from burnish.state.value import suggest

__all__ = ["METRIC_NAMES", "Metric", "choose_metric", "find_labels", "load_metric", "user_metric"]

METRIC_NAMES = ("auto", *CHOICE_METRICS, *GRADERS, "judge")


def load_metric(name: str, labels: Sequence[str] | None = None) -> Metric:
    """A built-in metric, or the user's function at `file.py:function`."""
    if name in CHOICE_METRICS:
        return Choice(labels)
    if name in GRADERS:
        return best_over_answers(GRADERS[name])
    if ":" in name or name.endswith(".py"):
        return user_metric(import_function(name))
    if name in METRIC_NAMES:
        raise InputError(f"The metric '{name}' cannot grade a reply by itself. Name another.")
    raise InputError(
        f"Unknown metric '{name}'. {suggest(name.casefold(), METRIC_NAMES)} "
        "For a function of your own, write file.py:function."
    )
