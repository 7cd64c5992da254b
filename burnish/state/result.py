"""What a run returns."""

from typing import Any, Literal

from burnish.state.example import Example, Mark
from burnish.state.formula import FormulaStudy
from burnish.state.prompt import Prompt
from burnish.state.review import Proposal
from burnish.state.usage import Usage
from burnish.state.value import Value

Verdict = Literal["improved", "unproven", "unchanged", "unmeasured"]


class Pair(Value):
    """One test row under the seed and under the finalist."""

    example: Example
    before: Mark
    after: Mark


class ErrorAnalysis(Value):
    right: int
    wrong: int
    illegal: int
    raw_score: float
    """The score with no normalization: the share of replies that match to the letter."""
    confusion: dict[str, dict[str, int]] | None
    """For each gold class, how often each answer was given. None for free text."""


class Measurement(Value):
    """One prompt on the test split."""

    errors: ErrorAnalysis
    per_thousand: Usage
    """What a thousand such calls cost."""


class Result(Value):
    status: Literal["finished", "awaiting_review"] = "finished"
    verdict: Verdict | None = None
    prompt: Prompt
    """The prompt to use: the finalist or, if the verdict is `unchanged`, the seed."""
    seed_prompt: Prompt
    finalist: int = 0
    """The candidate that was compared with the seed."""
    seed_score: float | None = None
    score: float | None = None
    """The finalist's test score, whichever prompt is returned."""
    gain_interval: tuple[float, float] | None = None
    """A 90% interval for `score - seed_score`."""
    p_value: float | None = None
    test_examples: int = 0
    test_reused: bool = False
    """Whether this is a fork whose test split an earlier run had already used."""
    examples_needed: int | None = None
    """For `unproven`: about how many test examples would settle a gain of this size."""
    usage: Usage = Usage()
    before: Measurement | None = None
    after: Measurement | None = None
    pairs: tuple[Pair, ...] = ()
    formula: FormulaStudy | None = None
    notes: tuple[str, ...] = ()
    proposal: Proposal | None = None
    run: str | None = None
    """The run folder, if there is one."""

    @property
    def messages(self) -> list[dict[str, str]]:
        return [message.model_dump() for message in self.prompt.messages]

    @property
    def summary(self) -> str:
        """The verdict in one plain sentence."""
        if self.verdict is None:
            return "The run is waiting for a review."
        if self.score is None or self.seed_score is None:
            return "This prompt is unmeasured: there were no held-out answers to test it on."
        scores = (
            f"{self.score:.0%} against the starting prompt's {self.seed_score:.0%} "
            f"on {self.test_examples} held-out examples"
        )
        if self.verdict == "improved":
            return f"The new prompt is better: it scored {scores}."
        if self.verdict == "unproven":
            return (
                f"The new prompt scored {scores}, which could be chance; "
                f"about {self.examples_needed:,} test examples would tell."
            )
        if self.finalist:
            return f"Keep the starting prompt: the best candidate scored {scores}."
        return (
            f"Keep the starting prompt: no candidate beat it, and it scored {self.score:.0%} "
            f"on {self.test_examples} held-out examples."
        )

    def as_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        keys = self.model_dump(mode="json", exclude={"prompt", "seed_prompt", "pairs"})
        return keys | {"messages": self.messages, "summary": self.summary}
