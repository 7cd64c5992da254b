"""What the search tries to raise."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from burnish.selection.aggregate import aggregate
from burnish.selection.lost_classes import lost_classes
from burnish.state.candidate import CandidateId
from burnish.state.example import Example, RowId
from burnish.state.results import Results, RowResult


def _no_objection(replies: Iterable[RowResult]) -> str:
    return ""


@dataclass(frozen=True)
class Objective:
    metric: str
    rows: Mapping[RowId, Example]
    objection: Callable[[Iterable[RowResult]], str] = _no_objection
    """Why a candidate with these replies cannot win, whatever its score."""
    has_classes: bool = False

    def score(
        self,
        results: Results,
        candidate: CandidateId,
        rows: Sequence[RowId] | None = None,
        weights: Sequence[float] | None = None,
    ) -> float:
        """The metric on these rows or, by default, on every row that the candidate has met."""
        own = results.of(candidate)
        graded = [(self.rows[row], own[row]) for row in (own if rows is None else rows)]
        return aggregate(self.metric, graded, weights)

    def gain(
        self,
        results: Results,
        candidate: CandidateId,
        rival: CandidateId,
        weights: Sequence[float] | None = None,
    ) -> float | None:
        """A candidate's lead over a rival on the rows that both have met, if there are any."""
        rows = results.shared(candidate, rival)
        if not rows:
            return None
        mine, theirs = (self.score(results, each, rows, weights) for each in (candidate, rival))
        return round(mine - theirs, 9)

    def admits(self, results: Results, candidate: CandidateId) -> bool:
        return not self.objection(results.of(candidate).values())

    def loses_a_class(self, results: Results, candidate: CandidateId, rival: CandidateId) -> bool:
        """Whether it has stopped finding a class that the rival finds, on their shared rows."""
        if not self.has_classes:
            return False
        rows = results.shared(candidate, rival)
        before, after = ([results.of(each)[row] for row in rows] for each in (rival, candidate))
        return bool(lost_classes([self.rows[row] for row in rows], before, after))
