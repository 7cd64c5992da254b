"""What every way of choosing among candidates has in common."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol, Self

from burnish.selection.objective import Objective
from burnish.state.candidate import CandidateId
from burnish.state.example import RowId
from burnish.state.results import Results
from burnish.state.usage import Limits, Usage, total

FEWEST_ROWS = 16
"""The fewest rows on which a comparison can show anything."""


@dataclass(frozen=True)
class Entrant:
    """A candidate as a selector sees it."""

    id: CandidateId
    row_cost: Usage
    """What scoring it on one row costs."""
    call_cost: float
    """What one call will cost in production. Only ratios of these are used."""
    learned_from: frozenset[RowId] = frozenset()
    group: str = ""


@dataclass(frozen=True)
class Contest:
    """The best candidate so far and its challengers. With none, the best is scored alone."""

    best: Entrant
    challengers: tuple[Entrant, ...]
    objective: Objective
    most_rows: int
    seed: str = ""
    known: Mapping[RowId, float] = field(default_factory=dict)
    """The best candidate's scores from before the contest."""
    stands_for: Mapping[RowId, float] = field(default_factory=dict)
    """How many rows each row counts as, where rows like it are closed to the best candidate."""

    @property
    def entrants(self) -> tuple[Entrant, ...]:
        return self.best, *self.challengers

    @property
    def open_rows(self) -> list[RowId]:
        """The rows that no entrant has learned from, in the pool's order."""
        closed = frozenset().union(*(each.learned_from for each in self.entrants))
        return [row for row in self.objective.rows if row not in closed]

    def joined_by(self, challenger: Entrant) -> Self:
        return replace(self, challengers=(*self.challengers, challenger))


class Trial(NamedTuple):
    """Some rows to score one candidate on."""

    candidate: CandidateId
    rows: Sequence[RowId]
    in_one_call: bool = False


class Selector(Protocol):
    """Decides what to score next, and who has won.

    A selector calls no model and keeps no state, so recorded results can replay it.
    """

    @property
    def scores_every_proposal(self) -> bool:
        """Whether a proposal is worthless unless the budget can also score it."""

    def dev_size(self, rows: int, affordable: float) -> int:
        """The most rows to compare on, given the pool and how many each candidate can afford."""

    def typical_cost(self, row: Usage, dev_size: int) -> Usage:
        """About what judging one candidate costs, for the plan's estimate."""

    def entry_cost(self, contest: Contest, results: Results) -> Usage:
        """The least that must be spent to judge all of the contest's challengers."""

    def next_trials(self, contest: Contest, results: Results, affordable: Limits) -> list[Trial]:
        """What to score next. Empty once the contest is decided or the money has run out."""

    def best(self, contest: Contest, results: Results) -> CandidateId:
        """The winner, going by the results so far."""


def trials_on(rows: Sequence[RowId], entrants: Iterable[Entrant], results: Results) -> list[Trial]:
    """The trials that would give every one of the entrants a result on these rows."""
    trials = [Trial(each.id, results.untried(each.id, rows)) for each in entrants]
    return [trial for trial in trials if trial.rows]


def cost_of(trials: Iterable[Trial], contest: Contest) -> Usage:
    row_costs = {each.id: each.row_cost for each in contest.entrants}
    costs = []
    for trial in trials:
        cost = row_costs[trial.candidate] * len(trial.rows)
        costs.append(cost.but(calls=1) if trial.in_one_call else cost)
    return total(costs)


def affordable_trials(
    rows: Sequence[RowId],
    entrants: Sequence[Entrant],
    contest: Contest,
    results: Results,
    affordable: Limits,
) -> list[Trial]:
    """The trials for as many of the rows, from the first, as can be paid for."""
    for size in range(len(rows), 0, -1):
        trials = trials_on(rows[:size], entrants, results)
        if affordable.allow(cost_of(trials, contest)):
            return trials
    return []
