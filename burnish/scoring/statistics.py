"""Paired comparisons of two prompts on the same rows."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, isfinite, sqrt
from statistics import NormalDist, fmean

import numpy as np

from burnish.state.example import Example, Grade

SIGNIFICANCE = 0.05
CONFIDENCE = 0.90
POWER = 0.80
SUBSETS = 10


@dataclass(frozen=True)
class Comparison:
    gain: float
    interval: tuple[float, float]
    p_value: float
    examples_needed: int | None


def weighted_scores(metric: str, graded: Sequence[tuple[Example, Grade]]) -> list[float]:
    """Scores whose mean is the metric's: for balanced accuracy, each class weighs the same."""
    if metric != "balanced_accuracy":
        return [grade.score for _, grade in graded]
    sizes = Counter(row.answer for row, _ in graded)
    return [grade.score * len(graded) / (len(sizes) * sizes[row.answer]) for row, grade in graded]


def compare(before: Sequence[float], after: Sequence[float], seed: int) -> Comparison:
    # SciPy takes most of a second to import, and only the last node needs it.
    from scipy import stats

    changes = np.subtract(after, before)
    gain = float(changes.mean())
    moved = changes[changes != 0]
    if len(moved) and np.ptp(np.abs(moved)) == 0:
        # Flipping the signs of equal changes gives a binomial, so this is the test made exact.
        p_value = stats.binomtest(int((moved > 0).sum()), len(moved), alternative="greater").pvalue
    elif len(moved):
        rng = np.random.default_rng(abs(seed))
        p_value = stats.permutation_test(
            (moved,), np.sum, permutation_type="samples", alternative="greater", rng=rng, batch=500
        ).pvalue
    else:
        p_value = 1.0
    # One made-up win and one loss keep the interval honest when few rows differ (Bonett and Price).
    padded = np.append(changes, [1, -1])
    low, high = stats.t.interval(CONFIDENCE, len(padded) - 1, padded.mean(), stats.sem(padded))
    interval = max(-1, min(float(low), gain)), min(1, max(float(high), gain))
    return Comparison(gain, interval, float(p_value), _rows_to_settle(changes.tolist()))


def subset_t_test(before: Sequence[float], after: Sequence[float]) -> float | None:
    """Student's test between the mean scores of ten subsets, as in the prompt-formula paper."""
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


def _rows_to_settle(changes: Sequence[float]) -> int | None:
    gain = fmean(changes)
    if gain <= 0:
        return None
    z = NormalDist().inv_cdf(1 - SIGNIFICANCE) + NormalDist().inv_cdf(POWER)
    spread = sqrt(fmean(change**2 for change in changes))
    return max(len(changes) + 1, ceil((z * spread / gain) ** 2))
