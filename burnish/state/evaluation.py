"""What `evaluate`, `grade` and `compare` return."""

from typing import Any, Literal, Self

from pydantic import JsonValue

from burnish.state.counts import count
from burnish.state.example import Example, Grade
from burnish.state.pinned import PinnedCase
from burnish.state.prompt import Prompt
from burnish.state.usage import Usage
from burnish.state.value import Value

ComparisonVerdict = Literal["better", "worse", "equivalent", "unclear"]


class GradedRow(Value):
    inputs: dict[str, JsonValue]
    gold: str
    reply: str
    """As the model wrote it."""
    answer: str
    """As extracted from the reply."""
    score: float
    legal: bool
    reason: str

    @classmethod
    def of(cls, row: Example, reply: str, grade: Grade) -> Self:
        graded = grade.model_dump(include=set(Grade.model_fields))
        return cls(inputs=row.inputs, gold=row.answer, reply=reply, **graded)

    @property
    def text(self) -> str:
        """The inputs as a reader sees them."""
        return Example(inputs=self.inputs).text


class Scored(Value):
    """What an evaluation and a comparison have in common."""

    metric: str
    failures: list[str] = []
    """Why the gate fails. Empty if it passes, or if none was asked for."""
    usage: Usage = Usage()
    notes: list[str] = []

    @property
    def passed(self) -> bool:
        return not self.failures

    def as_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return self.model_dump(mode="json") | {"passed": self.passed}


class Evaluation(Scored):
    score: float
    score_interval: tuple[float, float]
    """90% confidence."""
    rows: list[GradedRow]
    pinned: list[GradedRow] = []


class Side(Value):
    """A or B."""

    name: str
    model: str
    prompts: dict[str, Prompt]
    tokens_per_call: float
    cost_per_call: float | None
    """In dollars, with a shared prefix at any cached price. None if the price is unknown."""


class ComparedRow(Value):
    a: GradedRow
    b: GradedRow

    @property
    def change(self) -> float:
        return self.b.score - self.a.score


class Comparison(Scored):
    verdict: ComparisonVerdict
    """Of B against A."""
    reason: str = ""
    """Why the verdict is not what the interval alone suggests."""
    scores: tuple[float, float]
    """A's, then B's."""
    difference_interval: tuple[float, float]
    """A 90% interval for B's score less A's."""
    margin: float
    cost_ratio: float
    """The cost of a call with B over that of one with A. In tokens, unless both have a price."""
    sides: tuple[Side, Side]
    rows: list[ComparedRow]
    pinned: list[PinnedCase] = []

    @property
    def difference(self) -> float:
        return self.scores[1] - self.scores[0]

    @property
    def differing(self) -> list[ComparedRow]:
        """The rows that A and B score differently on, with B's worst loss first."""
        return sorted((row for row in self.rows if row.change), key=lambda row: row.change)

    @property
    def summary(self) -> str:
        """The verdict in plain words."""
        finding = {
            "better": "B is better",
            "worse": "B is worse",
            "equivalent": f"B is within {100 * self.margin:g} points of A",
            "unclear": "B could be better or worse",
        }[self.verdict]
        a, b = self.scores
        scores = f"it scored {b:.1%} against A's {a:.1%} on {count(len(self.rows), 'row')}"
        return f"{finding}: {scores}. {self.reason}".strip()

    def as_json(self) -> dict[str, Any]:
        sides = [side.model_dump(exclude={"prompts"}) for side in self.sides]
        return super().as_json() | {"sides": sides, "summary": self.summary}
