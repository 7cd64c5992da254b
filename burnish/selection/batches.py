"""PromptWizard's selection: several questions share one call."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random

from burnish.selection.selector import Contest, Trial, cost_of
from burnish.state.candidate import CandidateId
from burnish.state.example import RowId
from burnish.state.results import Results
from burnish.state.usage import Limits, Usage


@dataclass(frozen=True)
class BatchScoring:
    """The challenger with the most right answers goes on, and a lone one goes on unscored.

    The paper first filters at a score of 0.5. The best either passes that filter or, since none
    does, goes on all the same.
    """

    batch_size: int
    batches: int
    """A challenger meets another batch for as long as it is flawless, up to this many."""
    scores_every_proposal = False

    def dev_size(self, rows: int, affordable: float) -> int:
        return rows

    def typical_cost(self, row: Usage, dev_size: int) -> Usage:
        return (row * self.batch_size).but(calls=1)

    def entry_cost(self, contest: Contest, results: Results) -> Usage:
        return Usage()

    def next_trials(self, contest: Contest, results: Results, affordable: Limits) -> list[Trial]:
        if len(contest.challengers) < 2:
            return []
        flawless = [each.id for each in contest.challengers]
        for batch in self._batches(contest):
            trials = [Trial(each, batch, True) for each in flawless if results.untried(each, batch)]
            if trials:
                bills = accumulate(cost_of([trial], contest) for trial in trials)
                return trials[: sum(map(affordable.allow, bills))]
            flawless = [each for each in flawless if _points(each, batch, results) == len(batch)]
        return []

    def best(self, contest: Contest, results: Results) -> CandidateId:
        challengers = [each.id for each in contest.challengers]
        if len(challengers) == 1:
            return challengers[0]
        rows = [row for batch in self._batches(contest) for row in batch]
        scored = [each for each in challengers if results.of(each)]
        return max(scored, key=lambda each: _points(each, rows, results), default=contest.best.id)

    def _batches(self, contest: Contest) -> list[Sequence[RowId]]:
        rows = contest.open_rows
        Random(contest.seed).shuffle(rows)
        return in_batches(rows, self.batch_size)[: self.batches]


def in_batches(rows: Sequence[RowId], size: int) -> list[Sequence[RowId]]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _points(candidate: CandidateId, rows: Iterable[RowId], results: Results) -> float:
    own = results.of(candidate)
    return sum(own[row].score for row in rows if row in own)
