"""Ordering a race's rows so that a good prompt's few failures come early, and weighing them back.

A prompt that is right 85% of the time fails 3 or 4 of 24 random rows, which is too few to show
what a challenger mends. Failures are therefore drawn more often, and count for less.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from math import hypot
from statistics import fmean

from burnish.selection.objective import Objective
from burnish.selection.selector import Contest
from burnish.state.candidate import Candidate, CandidateId
from burnish.state.example import RowId
from burnish.state.results import Results

FAILURE_SHARE = 0.4
CLEAR_LEAD = 1.5
"""In standard errors."""


def failures_first(contest: Contest) -> list[RowId]:
    """The contest's rows. Those that the best candidate has met cost less, so they lead."""
    known, rows = contest.known, contest.open_rows
    failed = [row for row in rows if row in known and known[row] < 1]
    passed = [row for row in rows if row in known and known[row] == 1]
    share = max(FAILURE_SHARE, len(failed) / max(1, len(failed) + len(passed)))
    turns = {row: (place + 0.5) / share for place, row in enumerate(failed)}
    turns |= {row: (place + 0.5) / (1 - share) for place, row in enumerate(passed)}
    unmet = [row for row in rows if row not in known]
    return [*sorted(turns, key=turns.__getitem__), *unmet][: contest.most_rows]


def stratum_weights(
    rows: Sequence[RowId], known: Mapping[RowId, float], stands_for: Mapping[RowId, float]
) -> list[float]:
    """Weights, with a mean of 1, that give failures and successes their true shares."""

    def shares(among: Iterable[RowId]) -> dict[bool, float]:
        sizes: dict[bool, float] = defaultdict(float)
        for row in among:
            sizes[known[row] < 1] += stands_for.get(row, 1)
        return {failed: size / sum(sizes.values()) for failed, size in sizes.items()}

    population, sample = shares(known), shares(row for row in rows if row in known)
    weights = [stands_for.get(row, 1) for row in rows]
    for place, row in enumerate(rows):
        if row in known and len(sample) == 2:
            weights[place] *= population[known[row] < 1] / sample[known[row] < 1]
    mean = fmean(weights)
    return [weight / mean for weight in weights]


def rows_stood_for(lineage: Sequence[Candidate], results: Results) -> dict[RowId, float]:
    """How many rows each open row stands for, given a candidate and then its ancestors.

    The failures that a candidate learned from are closed to it. Unless those that were held back
    count in their place, the open rows favour any prompt that is like its parent.
    """
    counts: dict[RowId, float] = defaultdict(lambda: 1.0)
    for parent, child in pairwise(reversed(lineage)):
        met = results.of(parent.id)
        for failed in (True, False):
            stratum = [row for row in met if (met[row].score < 1) == failed]
            held_back = [row for row in stratum if row not in child.learned_from]
            whole, part = (sum(counts[row] for row in each) for each in (stratum, held_back))
            for row in held_back:
                counts[row] *= whole / part
    return dict(counts)


def estimated_gain(
    objective: Objective, results: Results, candidate: CandidateId, rival: Sequence[Candidate]
) -> float | None:
    """A candidate's lead over a rival, given with its ancestors, with the rows weighed back."""
    rows = results.shared(candidate, rival[0].id)
    if not rows:
        return None
    return objective.gain(results, candidate, rival[0].id, _weights(rows, rival, results))


def leads_clearly(
    objective: Objective, results: Results, candidate: CandidateId, baseline: Candidate
) -> bool:
    """Whether the search rows put a candidate well ahead of the starting prompt."""
    rows = results.shared(candidate, baseline.id)
    if not rows:
        return False
    weights = _weights(rows, [baseline], results)
    gain = objective.gain(results, candidate, baseline.id, weights) or 0
    return gain >= CLEAR_LEAD * standard_error(results, candidate, baseline.id, rows, weights)


def standard_error(
    results: Results,
    candidate: CandidateId,
    rival: CandidateId,
    rows: Sequence[RowId],
    weights: Sequence[float],
) -> float:
    """The standard error of a candidate's lead over a rival, on these weighted rows."""
    mine, theirs = results.of(candidate), results.of(rival)
    changes = [
        weight * (mine[row].score - theirs[row].score)
        for row, weight in zip(rows, weights, strict=True)
    ]
    # One imagined change keeps a tie on few rows from looking certain.
    return hypot(1, *changes) / len(rows)


def _weights(rows: Sequence[RowId], rival: Sequence[Candidate], results: Results) -> list[float]:
    known = {row: result.score for row, result in results.of(rival[0].id).items()}
    return stratum_weights(rows, known, rows_stood_for(rival, results))
