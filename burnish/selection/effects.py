"""What each of a candidate's edits did, told from the right answers that it was written for."""

from collections.abc import Mapping
from typing import NamedTuple

from burnish.scoring.extract import normalize
from burnish.state.candidate import Candidate, Change
from burnish.state.example import Example, RowId
from burnish.state.results import Results

ENOUGH_CHANCES = 2


class Effect(NamedTuple):
    mended: int
    """Rows with one of those answers that the parent failed, and that now score higher."""
    unmended: int
    broken: int
    """Other rows that now score lower because they are given one of those answers."""

    @property
    def earns_its_place(self) -> bool:
        """Whether to keep the edit. One that had no chance to mend anything is kept."""
        was_tested = self.broken > 0 or self.unmended >= ENOUGH_CHANCES
        return self.mended > self.broken or not was_tested


def effect_of(
    change: Change, candidate: Candidate, results: Results, pool: Mapping[RowId, Example]
) -> Effect:
    answers = set(map(normalize, change.answers))
    parent = candidate.parent or 0
    mended = unmended = broken = 0
    for row in results.shared(candidate.id, parent):
        before, after = results.of(parent)[row], results.of(candidate.id)[row]
        if after.score < before.score:
            broken += normalize(after.answer) in answers
        elif before.score < 1 and normalize(pool[row].answer) in answers:
            mended += after.score > before.score
            unmended += after.score == before.score
    return Effect(mended, unmended, broken)
