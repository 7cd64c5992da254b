"""A prompt under consideration: where it came from, and how it has done."""

from typing import Literal

from burnish.state.example import Mark
from burnish.state.prompt import Prompt
from burnish.state.usage import Usage
from burnish.state.value import Value

Status = Literal["proposed", "approved", "adopted", "passed over", "rejected"]


class Candidate(Value):
    id: int
    """Its place in the list of candidates. The seed is 0."""
    prompt: Prompt
    parent: int | None = None
    stage: str = "seed"
    origin: str = "the starting prompt"
    """What was changed, in a few words."""
    critique: str = ""
    """The feedback that it was written from."""
    status: Status = "proposed"
    objection: str = ""
    """Why a guard or a reviewer rejected it."""
    marks: dict[int, Mark] = {}
    """Its result on each development row that it has met, by the row's place in the pool."""
    usage: Usage = Usage()
    """What those results cost."""
    gain: float | None = None
    """Its lead over the best prompt of the time, on the rows that both met."""
    tokens_spent: int = 0
    """The run's spending when it was judged."""

    @property
    def score(self) -> float | None:
        """The plain mean of its marks. Candidates are compared on shared rows, never by this."""
        scores = [mark.score for mark in self.marks.values()]
        return sum(scores) / len(scores) if scores else None

    @property
    def pending(self) -> bool:
        return self.status in ("proposed", "approved")

    @property
    def failures(self) -> list[int]:
        return sorted(row for row, mark in self.marks.items() if mark.score < 1)
