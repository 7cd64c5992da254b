"""Choosing the shortest candidate that scores as well as the starting prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot

from burnish.selection.lost_classes import lost_classes
from burnish.selection.selector import (
    FEWEST_ROWS,
    Contest,
    Entrant,
    Trial,
    affordable_trials,
    cost_of,
    trials_on,
)
from burnish.state.candidate import CandidateId
from burnish.state.example import RowId
from burnish.state.results import Results
from burnish.state.usage import Limits, Usage, total

BASELINE: CandidateId = 0
MOST_ROWS = 120
BEHIND = 1.5
"""A challenger is given up when it is this many standard errors short."""
TYPICAL_SHARE = 0.25
"""A challenger is short or is given up early, so it costs about this share of a full scoring."""
OUTPUT_WEIGHT = 4
"""About how many input tokens cost as much as an output token."""


@dataclass(frozen=True)
class Cheapest:
    """Judges every challenger against the starting prompt, so that small losses cannot add up."""

    first_round: int
    tolerance: float
    """How far below the starting prompt a challenger may score."""
    scores_every_proposal = True

    def dev_size(self, rows: int, affordable: float) -> int:
        return int(min(rows, MOST_ROWS, max(FEWEST_ROWS, affordable / TYPICAL_SHARE)))

    def typical_cost(self, row: Usage, dev_size: int) -> Usage:
        return (row * (dev_size * TYPICAL_SHARE)).but(calls=row.calls * dev_size // 2)

    def entry_cost(self, contest: Contest, results: Results) -> Usage:
        return cost_of(trials_on(_rows(contest, results), contest.challengers, results), contest)

    def next_trials(self, contest: Contest, results: Results, affordable: Limits) -> list[Trial]:
        if not contest.challengers:
            rows = contest.open_rows[: contest.most_rows]
            return affordable_trials(rows, [contest.best], contest, results, affordable)
        rows, size = _rows(contest, results), self.first_round
        running: Sequence[Entrant] = contest.challengers
        while size < len(rows) and not trials_on(rows[:size], running, results):
            running = [each for each in running if self._may_pass(each, size, contest, results)]
            size *= 2
        return affordable_trials(rows[:size], running, contest, results, affordable)

    def best(self, contest: Contest, results: Results) -> CandidateId:
        passed = [each for each in contest.challengers if self._passes(each, contest, results)]
        return min([contest.best, *passed], key=lambda each: each.row_cost.input_tokens).id

    def _may_pass(self, entrant: Entrant, size: int, contest: Contest, results: Results) -> bool:
        rows = [row for row in _rows(contest, results)[:size] if row in results.of(entrant.id)]
        if not rows:
            return False
        loss, error = _loss(entrant, BASELINE, rows, contest, results)
        return loss <= self.tolerance + BEHIND * error

    def _passes(self, entrant: Entrant, contest: Contest, results: Results) -> bool:
        mine, theirs = results.of(entrant.id), results.of(BASELINE)
        wanted = _rows(contest, results)
        rows = [row for row in wanted if row in mine]
        if not rows or results.untried(entrant.id, wanted):
            return False
        examples = [contest.objective.rows[row] for row in rows]
        loss, _ = _loss(entrant, BASELINE, rows, contest, results)
        return (
            loss <= self.tolerance
            and not self._trails_the_highest(entrant, rows, contest, results)
            and contest.objective.admits(results, entrant.id)
            and not lost_classes(examples, [theirs[at] for at in rows], [mine[at] for at in rows])
            and not _replies_undo_the_saving(entrant, contest.best, results)
        )

    def _trails_the_highest(
        self, entrant: Entrant, rows: Sequence[RowId], contest: Contest, results: Results
    ) -> bool:
        """Whether it is clearly below the highest scorer, whose lucky gain must not hide a loss."""
        scored = sorted({entry.candidate for entry in results.entries})
        rivals = [each for each in scored if results.of(each).keys() >= set(rows)]
        loss, error = max(_loss(entrant, each, rows, contest, results) for each in rivals)
        return loss > max(self.tolerance, BEHIND * error)


def _rows(contest: Contest, results: Results) -> list[RowId]:
    """The rows that the starting prompt has been graded on."""
    graded = results.of(BASELINE)
    return [row for row in contest.open_rows if row in graded][: contest.most_rows]


def _loss(
    entrant: Entrant, rival: CandidateId, rows: Sequence[RowId], contest: Contest, results: Results
) -> tuple[float, float]:
    """How far it scores below the rival on these rows, and the standard error of that."""
    before, after = (contest.objective.score(results, at, rows) for at in (rival, entrant.id))
    mine, theirs = results.of(entrant.id), results.of(rival)
    error = hypot(1, *(mine[row].score - theirs[row].score for row in rows)) / len(rows)
    return round(before - after, 9), error


def _replies_undo_the_saving(entrant: Entrant, best: Entrant, results: Results) -> bool:
    """Whether its replies are so much longer that the shorter prompt costs more."""
    rows = results.shared(entrant.id, best.id)
    new, old = ([results.of(each.id)[row].usage for row in rows] for each in (entrant, best))
    change = total(new, less=old)
    return change.input_tokens + OUTPUT_WEIGHT * change.output_tokens > 0
