"""The final test of the finalist against the baseline: when to look, stop and say what."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from burnish.selection.lost_classes import lost_classes
from burnish.selection.statistics import SIGNIFICANCE, Comparison, compare, examples_for_margin
from burnish.state.example import Example, Grade

EARLY_LOOKS = (40, 100, 250)
EARLY_ALPHA = 0.003
"""The error rate that each early look spends. The last look has the rest of the 5%."""
CHEAPER_RATIO = 0.9
"""A finalist counts as cheaper at this share of the baseline's cost, or less."""
BARELY_DEARER_RATIO = 1.1
"""A small edit to a long prompt costs next to nothing, and so needs less evidence."""
DEARER_P_VALUES = (0.075, 0.2, 1.0)
"""The p-value at which an unproven finalist that costs more is returned, if none, one or both of
these hold: it is barely dearer, and it led clearly in the search too."""

_MOST_CLASSES_TO_NAME = 3


@dataclass(frozen=True)
class Conclusion:
    verdict: Literal["improved", "unproven", "unchanged", "cheaper"]
    comparison: Comparison
    """Its interval and p-value are adjusted for the looks."""
    recommendation: Literal["ship", "keep", "test_more"]
    examples_needed: int | None = None
    """About how many test rows would decide, when the recommendation is `test_more`."""
    reason: str = ""
    """One sentence, when a rule overrode the scores."""


def stage_sizes(rows: int) -> list[int]:
    """How many rows have been scored at each look. A look that would save little is left out."""
    return [size for size in EARLY_LOOKS if 1.5 * size <= rows] + [rows]


def settled_gain(
    metric: str, rows: Sequence[Example], before: Sequence[Grade], after: Sequence[Grade]
) -> float | None:
    """The gain, if an early look shows which prompt is better. Ask only at the end of a stage."""
    comparison = compare(metric, rows, before, after, alpha=EARLY_ALPHA)
    low, high = comparison.interval
    return comparison.gain if low > 0 or high < 0 else None


def conclude(
    metric: str,
    rows: Sequence[Example],
    before: Sequence[Grade],
    after: Sequence[Grade],
    *,
    planned: int,
    cost_ratio: float,
    goal: Literal["accuracy", "cost"],
    margin: float,
    classes: bool,
    led_search: bool = False,
) -> Conclusion:
    """The verdict on the rows that were scored, of the `planned` rows that might have been."""
    comparison, alpha = _adjusted_comparison(metric, rows, before, after, planned)
    low, high = comparison.interval
    is_cheaper = cost_ratio <= CHEAPER_RATIO

    if classes and (lost := lost_classes(rows, before, after)):
        return Conclusion("unchanged", comparison, "keep", reason=_lost_reason(lost))
    if goal == "cost" and cost_ratio > 1:
        reason = "The goal is a lower cost, and the best candidate costs more than your prompt."
        return Conclusion("unchanged", comparison, "keep", reason=reason)
    if low > 0:
        return Conclusion("improved", comparison, "ship")
    if is_cheaper and low > -margin:
        return Conclusion("cheaper", comparison, "ship")
    if is_cheaper and (goal == "cost" or comparison.gain == 0):
        needed = examples_for_margin(metric, rows, before, after, margin, alpha=alpha)
        if needed is None:
            return Conclusion("unchanged", comparison, "keep")
        if goal == "cost" and high >= 0:
            return Conclusion("unproven", comparison, "test_more", needed)
        return Conclusion("unchanged", comparison, "test_more", needed)
    if comparison.gain <= 0:
        return Conclusion("unchanged", comparison, "keep")
    if not _is_worth_its_cost(cost_ratio, comparison, before, after, led_search):
        reason = "The best candidate costs more, and its lead could well be chance."
        return Conclusion("unchanged", comparison, "test_more", comparison.examples_needed, reason)
    return Conclusion("unproven", comparison, "test_more", comparison.examples_needed)


def compare_verdict(
    comparison: Comparison, margin: float
) -> Literal["better", "worse", "equivalent", "unclear"]:
    """What the interval shows of the second prompt. A proven difference is named, however small."""
    low, high = comparison.interval
    if low > 0:
        return "better"
    if high < 0:
        return "worse"
    if -margin < low and high < margin:
        return "equivalent"
    return "unclear"


def _adjusted_comparison(
    metric: str,
    rows: Sequence[Example],
    before: Sequence[Grade],
    after: Sequence[Grade],
    planned: int,
) -> tuple[Comparison, float]:
    """The comparison at the error rate of the look that ended the test, and that rate."""
    early_looks = stage_sizes(planned)[:-1]
    was_early = early_looks and len(rows) <= early_looks[-1]
    if was_early and settled_gain(metric, rows, before, after) is not None:
        alpha = EARLY_ALPHA
    else:
        # A test that the budget cut short has had its last look too.
        alpha = SIGNIFICANCE - EARLY_ALPHA * len(early_looks)
    return compare(metric, rows, before, after, alpha=alpha), alpha


def _is_worth_its_cost(
    cost_ratio: float,
    comparison: Comparison,
    before: Sequence[Grade],
    after: Sequence[Grade],
    led_search: bool,
) -> bool:
    """Whether an unproven gain leans clearly enough the finalist's way for what it costs."""
    is_barely_dearer = cost_ratio <= BARELY_DEARER_RATIO
    breaks_nothing = all(new.score >= old.score for old, new in zip(before, after, strict=True))
    if cost_ratio <= 1 or (is_barely_dearer and breaks_nothing):
        return True
    return comparison.p_value <= DEARER_P_VALUES[is_barely_dearer + led_search]


def _lost_reason(lost: Sequence[str]) -> str:
    names = ", ".join(f'"{label}"' for label in lost[:_MOST_CLASSES_TO_NAME])
    if len(lost) > _MOST_CLASSES_TO_NAME:
        names += f" and {len(lost) - _MOST_CLASSES_TO_NAME} more"
    return f"The best candidate has stopped finding {names}, which the starting prompt found."
