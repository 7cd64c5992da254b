"""Successive halving: all meet the same rows, and the better half goes on to twice as many."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, copysign, log2, sqrt
from typing import NamedTuple

from burnish.selection.selector import (
    FEWEST_ROWS,
    Contest,
    Entrant,
    Trial,
    affordable_trials,
    cost_of,
    trials_on,
)
from burnish.selection.strata import failures_first, standard_error, stratum_weights
from burnish.state.candidate import CandidateId
from burnish.state.example import RowId
from burnish.state.results import Results
from burnish.state.usage import Limits, Usage

MOST_ROWS = 240
TYPICAL_ROWS = 64
ENOUGH_FAILURES = 48
# In standard errors. Dropping a good challenger costs little, so that takes less evidence.
BEHIND, AHEAD = 1.0, 2.0
# A standard error so small that more rows could change nothing that matters.
PRECISE = 0.02


class Lead(NamedTuple):
    entrant: Entrant
    net_gain: float
    """Its estimated gain over the best candidate, less the price of its length."""
    error: float


@dataclass(frozen=True)
class SuccessiveHalving:
    first_round: int
    length_price: float
    """The gain that is asked for doubling a call's cost. Sixteen times the cost asks twice it."""
    scores_every_proposal = True

    def dev_size(self, rows: int, affordable: float) -> int:
        return min(rows, MOST_ROWS)

    def typical_cost(self, row: Usage, dev_size: int) -> Usage:
        return row * min(dev_size, TYPICAL_ROWS)

    def entry_cost(self, contest: Contest, results: Results) -> Usage:
        rows = failures_first(contest)[:FEWEST_ROWS]
        return cost_of(trials_on(rows, contest.entrants, results), contest)

    def next_trials(self, contest: Contest, results: Results, affordable: Limits) -> list[Trial]:
        if not contest.challengers:
            rows = self._next_block(contest, results)
            return affordable_trials(rows, [contest.best], contest, results, affordable)
        running, rows = self._current_round(contest, results)
        return affordable_trials(rows, [contest.best, *running], contest, results, affordable)

    def best(self, contest: Contest, results: Results) -> CandidateId:
        running, rows = self._current_round(contest, results)
        leads = self._leads(running, rows, contest, results)
        if leads and leads[0].net_gain > 0:
            return leads[0].entrant.id
        return contest.best.id

    def _next_block(self, contest: Contest, results: Results) -> list[RowId]:
        """Alone, a candidate meets rows until it has enough failures to learn from and race on."""
        if len(results.failures(contest.best.id)) >= ENOUGH_FAILURES:
            return []
        rows = contest.open_rows[: contest.most_rows]
        return results.untried(contest.best.id, rows)[: self.first_round]

    def _current_round(
        self, contest: Contest, results: Results
    ) -> tuple[Sequence[Entrant], list[RowId]]:
        """Replay the race up to its first unfinished round, and give who is in it and its rows."""
        order = failures_first(contest)
        running: Sequence[Entrant] = contest.challengers
        size = self.first_round
        while True:
            rows = order[:size]
            if size >= len(order) or trials_on(rows, [contest.best, *running], results):
                return running, rows
            leads = self._leads(running, rows, contest, results)
            hopeful = [each for each in leads if each.net_gain > -BEHIND * each.error]
            hopeful = hopeful[: ceil(len(running) / 2)]
            running = [each.entrant for each in hopeful]
            if _is_decided(hopeful):
                return running, rows
            size *= 2

    def _leads(
        self, running: Sequence[Entrant], rows: Sequence[RowId], contest: Contest, results: Results
    ) -> list[Lead]:
        """The challengers that may win, on the rows that all have met, with the best first."""
        objective, best = contest.objective, contest.best
        admitted = [
            each for each in running if results.of(each.id) and objective.admits(results, each.id)
        ]
        # The final test would turn such a winner down, and the search would have been wasted.
        admitted = [
            each for each in admitted if not objective.loses_a_class(results, each.id, best.id)
        ]
        shared = set(results.shared(best.id, *(each.id for each in admitted)))
        met = [row for row in rows if row in shared]
        if not met:
            return []
        weights = stratum_weights(met, contest.known, contest.stands_for)
        to_beat = objective.score(results, best.id, met, weights)
        leads = []
        for each in admitted:
            gain = objective.score(results, each.id, met, weights) - to_beat
            error = standard_error(results, each.id, best.id, met, weights)
            leads.append(Lead(each, round(gain - self._price(each, best), 9), error))
        return sorted(leads, key=lambda lead: -lead.net_gain)

    def _price(self, challenger: Entrant, best: Entrant) -> float:
        """The gain asked for its cost. The root makes even a small addition earn its review."""
        doublings = log2(challenger.call_cost / best.call_cost)
        return self.length_price * copysign(sqrt(abs(doublings)), doublings)


def _is_decided(hopeful: Sequence[Lead]) -> bool:
    if len(hopeful) != 1:
        return not hopeful
    [last] = hopeful
    return last.net_gain > AHEAD * last.error or last.error <= PRECISE
