"""A move from one model to another, and how its verdict is put into words."""

from typing import TYPE_CHECKING

from burnish.state.value import Value

if TYPE_CHECKING:
    from burnish.state.result import Result


class Migration(Value):
    reference_model: str
    """Today's model, which ran the starting prompt in the test."""
    model: str
    """The model that ran the finalist."""
    margin: float
    model_labelled: bool = False
    """Whether the answers are the reference model's own, so that a score is agreement with it."""

    def summary(self, result: Result) -> str:
        """What was measured, and what follows from it."""
        parts = [self._measured(result), self._advice(result), result.reason]
        return " ".join(filter(None, parts))

    def _measured(self, result: Result) -> str:
        prompt = "the new prompt" if result.recommendation == "ship" else "the best candidate"
        if not result.finalist:
            prompt = "the starting prompt"
        rows = f"{result.test_examples} held-out examples"
        if self.model_labelled:
            return (
                f"On {self.model}, {prompt} scored {result.score:.1%} for agreement with "
                f"{self.reference_model} on {rows}, which says nothing of which model is right."
            )
        return (
            f"On {self.model}, {prompt} scored {result.score:.1%} on {rows}, against "
            f"{result.seed_score:.1%} for the starting prompt on {self.reference_model}."
        )

    def _advice(self, result: Result) -> str:
        margin = f"within {100 * self.margin:g} points"
        low, high = result.gain_interval or (-1, 1)
        if result.verdict == "improved":
            return "The move is an improvement."
        if result.verdict == "cheaper":
            return f"The move is cheaper, and the score is shown to be {margin}."
        if (needed := result.examples_needed) and high >= 0:
            claim = "that it is better" if low > -self.margin else f"that it is {margin}"
            return f"It is not yet shown {claim}. About {needed:,} test examples would tell."
        if result.reason or low <= -self.margin:
            return f"Keep the starting prompt on {self.reference_model}."
        return f"The score is shown to be {margin}, but no saving is shown."
