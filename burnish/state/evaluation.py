"""What `evaluate` and `grade` return."""

from typing import Any

from burnish.state.usage import Usage
from burnish.state.value import Value


class GradedRow(Value):
    answer: str
    """As extracted from the reply."""
    score: float
    gold: str
    legal: bool
    reason: str


class Evaluation(Value):
    score: float
    metric: str
    rows: list[GradedRow]
    usage: Usage = Usage()
    notes: list[str] = []

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")
