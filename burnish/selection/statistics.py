"""Intervals for a prompt's score, and paired comparisons of two prompts on the same rows."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, isfinite, log, sqrt
from statistics import NormalDist, fmean

import numpy as np

from burnish.selection.aggregate import (
    CLASS_WEIGHTED_METRICS,
    Graded,
    aggregate,
    class_of,
    class_weights,
    row_changes,
)
from burnish.selection.bootstrap import Bootstrap
from burnish.state.example import Example, Grade

SIGNIFICANCE = 0.05
"""One-sided, so an interval has 90% confidence."""
POWER = 0.80
SUBSETS = 10

_DIGITS = 12
"""Rounding to this many digits keeps floating-point error from breaking a tie."""


@dataclass(frozen=True)
class Comparison:
    before: float
    after: float
    gain: float
    interval: tuple[float, float]
    """90% confidence. It lies above zero exactly when `p_value` is at most 0.05."""
    p_value: float
    """One-sided, for a gain."""
    examples_needed: int | None
    """About how many rows would prove a gain of this size. None if it is proven, or is no gain."""


def compare(
    metric: str,
    rows: Sequence[Example],
    before: Sequence[Grade],
    after: Sequence[Grade],
    *,
    alpha: float = SIGNIFICANCE,
) -> Comparison:
    """Compare two prompts' grades on the same rows.

    `alpha` is the part of the 5% error rate that this comparison may use, when it is one of
    several. The interval widens and the p-value grows to match.
    """
    if not rows:
        return Comparison(0.0, 0.0, 0.0, (-1.0, 1.0), 1.0, None)
    old = aggregate(metric, list(zip(rows, before, strict=True)))
    new = aggregate(metric, list(zip(rows, after, strict=True)))
    gain = round(new - old, _DIGITS) or 0.0
    changes = [round(change, _DIGITS) for change in row_changes(metric, rows, before, after)]
    largest = _largest_change(metric, rows)
    typical = _typical_change(changes) if any(changes) else largest

    p_value = Bootstrap(Counter(changes), -typical).p_value() * SIGNIFICANCE / alpha
    low, high = _gain_interval(changes, typical, alpha)
    if low <= 0 <= high and largest > typical:
        # "As good" rests on this interval, so it allows for a rare, large change not yet seen.
        wide_low, wide_high = _gain_interval(changes, largest, alpha)
        low, high = min(low, wide_low), max(high, wide_high)
    is_open = gain > 0 and p_value > SIGNIFICANCE
    return Comparison(
        before=old,
        after=new,
        gain=gain,
        interval=(max(-1.0, min(low, gain)), min(1.0, max(high, gain))),
        p_value=min(1.0, p_value),
        examples_needed=_rows_needed(changes, gain, typical, alpha) if is_open else None,
    )


def examples_for_margin(
    metric: str,
    rows: Sequence[Example],
    before: Sequence[Grade],
    after: Sequence[Grade],
    margin: float,
    *,
    alpha: float = SIGNIFICANCE,
) -> int | None:
    """About how many rows would show that `after` is within the margin. None if it seems not."""
    if not rows:
        return None
    changes = row_changes(metric, rows, before, after)
    distance = round(fmean(changes) + margin, _DIGITS)
    if distance <= 0:
        return None
    return _rows_needed(changes, distance, _largest_change(metric, rows), alpha)


def score_interval(metric: str, graded: Graded) -> tuple[float, float]:
    """A 90% confidence interval for one prompt's score."""
    if not graded:
        return 0.0, 1.0
    score = aggregate(metric, graded)
    counts: dict[float, float]
    if metric in CLASS_WEIGHTED_METRICS:
        # Uneven classes are worth fewer rows: Kish's effective sample size.
        weights = class_weights([row for row, _ in graded])
        size = len(weights) ** 2 / sum(weight**2 for weight in weights)
        counts = {1.0: size * score, 0.0: size * (1 - score)}
    else:
        counts = dict(Counter(grade.score for _, grade in graded))
    low = Bootstrap(counts, 0).lower_bound(SIGNIFICANCE)
    negated = {-value: count for value, count in counts.items()}
    high = -Bootstrap(negated, -1).lower_bound(SIGNIFICANCE)
    return min(low, score), max(high, score)


def subset_t_test(before: Sequence[float], after: Sequence[float]) -> float | None:
    """Student's test between the mean scores of ten subsets, as in the prompt-formula paper."""
    # SciPy takes most of a second to import, and only the formula recipe needs it.
    from scipy import stats

    if len(before) < 2 * SUBSETS:
        return None
    new, old = (
        np.array([part.mean() for part in np.array_split(np.array(scores), SUBSETS)])
        for scores in (after, before)
    )
    # Subsets that all score alike make SciPy warn, and have no test.
    with warnings.catch_warnings(action="ignore"):
        p_value = float(stats.ttest_ind(new, old).pvalue)
    return p_value if isfinite(p_value) else None


def _gain_interval(changes: Sequence[float], unseen: float, alpha: float) -> tuple[float, float]:
    """Each end allows for one more row that changes by `unseen` in its direction."""
    gains = Bootstrap(Counter(changes), -unseen)
    losses = Bootstrap(Counter(-change for change in changes), -unseen)
    return gains.lower_bound(alpha), -losses.lower_bound(alpha)


def _typical_change(changes: Sequence[float]) -> float:
    """The size of the changes that make up most of the variance."""
    squares = [change**2 for change in changes]
    return sqrt(fmean(squares, weights=squares))


def _largest_change(metric: str, rows: Sequence[Example]) -> float:
    """The most that one more row could change: under class weights, a row of the rarest class."""
    if metric not in CLASS_WEIGHTED_METRICS:
        return 1.0
    sizes = Counter(class_of(row.answer) for row in rows)
    return (len(rows) + 1) / (len(sizes) * (min(sizes.values()) + 1))


def _rows_needed(changes: Sequence[float], distance: float, unseen: float, alpha: float) -> int:
    """The rows that would put the lower bound within `distance` of the gain, at 80% power."""
    z = NormalDist().inv_cdf(1 - alpha) + NormalDist().inv_cdf(POWER)
    for_noise = (z * float(np.std(changes)) / distance) ** 2 + unseen / distance
    for_unseen_change = -log(alpha) * unseen / distance
    return max(len(changes) + 1, ceil(for_noise), ceil(for_unseen_change))
