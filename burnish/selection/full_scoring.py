"""The prompt-formula paper's selection: every candidate meets every development row."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from statistics import fmean

from burnish.selection.objective import Objective
from burnish.selection.selector import (
    FEWEST_ROWS,
    Contest,
    Trial,
    affordable_trials,
    cost_of,
    trials_on,
)
from burnish.state.candidate import CandidateId
from burnish.state.results import Results
from burnish.state.usage import Limits, Usage

MOST_ROWS = 100
# The other rows supply the examples.
SHARE_OF_POOL = 0.7


class FullScoring:
    scores_every_proposal = False

    def dev_size(self, rows: int, affordable: float) -> int:
        wanted = max(FEWEST_ROWS, min(MOST_ROWS, affordable))
        return int(min(ceil(rows * SHARE_OF_POOL), wanted))

    def typical_cost(self, row: Usage, dev_size: int) -> Usage:
        return row * dev_size

    def entry_cost(self, contest: Contest, results: Results) -> Usage:
        rows = contest.open_rows[: contest.most_rows]
        return cost_of(trials_on(rows, contest.entrants, results), contest)

    def next_trials(self, contest: Contest, results: Results, affordable: Limits) -> list[Trial]:
        rows = contest.open_rows[: contest.most_rows]
        return affordable_trials(rows, contest.entrants, contest, results, affordable)

    def best(self, contest: Contest, results: Results) -> CandidateId:
        """The best member of the group with the highest mean, if that mean is a gain."""
        objective, best = contest.objective, contest.best.id
        members = defaultdict(list)
        gains = defaultdict(list)
        for each in sorted(contest.challengers, key=lambda entrant: entrant.call_cost):
            gain = objective.gain(results, each.id, best)
            if gain is not None and objective.admits(results, each.id):
                members[each.group or each.id].append(each.id)
                gains[each.group or each.id].append(gain)
        means = {group: round(fmean(each), 9) for group, each in gains.items()}
        if not means or max(means.values()) <= 0:
            return best
        return highest(members[max(means, key=means.__getitem__)], best, objective, results)


def highest(
    candidates: Sequence[CandidateId], rival: CandidateId, objective: Objective, results: Results
) -> CandidateId:
    """The first of the candidates that beat the rival by the most, or else the rival."""
    gains = {rival: 0.0}
    for each in candidates:
        if objective.admits(results, each):
            gains[each] = objective.gain(results, each, rival) or 0.0
    return max(gains, key=gains.__getitem__)
