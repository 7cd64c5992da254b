"""Ordering a race's rows so that a good prompt's few failures come early, and weighing them back.

A prompt that is right 85% of the time fails 3 or 4 of 24 random rows, which is too few to show
what a challenger mends. Failures are therefore drawn more often, and count for less.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from burnish.selection.selector import Contest
from burnish.state.example import RowId

FAILURE_SHARE = 0.4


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


def stratum_weights(rows: Sequence[RowId], known: Mapping[RowId, float]) -> list[float]:
    """A weight for each row that gives failures and successes their true shares."""
    population = Counter(score < 1 for score in known.values())
    sample = Counter(known[row] < 1 for row in rows if row in known)
    if len(sample) < 2:
        return [1.0] * len(rows)
    weights = {
        failed: (population[failed] / population.total()) / (count / sample.total())
        for failed, count in sample.items()
    }
    return [weights[known[row] < 1] if row in known else 1.0 for row in rows]
