"""Pinned cases: rows that a prompt must get right."""

from typing import Literal, Self

from burnish.state.example import Example, Grade
from burnish.state.results import RowResult
from burnish.state.value import Value

PinnedOutcome = Literal["held", "fixed", "still fails", "broken"]


def passes(grade: Grade | None) -> bool:
    """Whether a pinned case has a full score."""
    return grade is not None and grade.score >= 1


class PinnedCase(Value):
    """One pinned case under the starting prompt and under the returned one, or under A and B."""

    example: Example
    before: RowResult | None
    """None if there was no reply to grade."""
    after: RowResult | None
    outcome: PinnedOutcome

    @classmethod
    def of(cls, example: Example, before: RowResult | None, after: RowResult | None) -> Self:
        outcome: PinnedOutcome
        if passes(before):
            outcome = "held" if passes(after) else "broken"
        else:
            outcome = "fixed" if passes(after) else "still fails"
        return cls(example=example, before=before, after=after, outcome=outcome)

    @property
    def may_be_broken(self) -> bool:
        """Whether it is broken, or a missing reply leaves that open."""
        has_failed_before = self.before is not None and not passes(self.before)
        return not (passes(self.after) or has_failed_before)
