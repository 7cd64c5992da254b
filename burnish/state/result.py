"""What a run returns."""

from typing import Any, Literal

from burnish.state.example import Example
from burnish.state.formula import FormulaStudy
from burnish.state.migration import Migration
from burnish.state.pinned import PinnedCase
from burnish.state.prompt import Prompt
from burnish.state.recipe import Goal
from burnish.state.results import RowResult
from burnish.state.review import Proposal
from burnish.state.usage import Usage
from burnish.state.value import Value

Verdict = Literal["improved", "unproven", "unchanged", "unmeasured", "cheaper"]
Recommendation = Literal["ship", "keep", "test_more"]
StopReason = Literal["stages done", "no gain", "no failures", "no rows", "budget"]


class Pair(Value):
    """One test row under the starting prompt and under the finalist."""

    example: Example
    before: RowResult
    after: RowResult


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
    """What a thousand such calls cost in production, with the prefix at any cached price."""


class Result(Value):
    status: Literal["finished", "awaiting_review"] = "finished"
    goal: Goal = "accuracy"
    verdict: Verdict | None = None
    recommendation: Recommendation | None = None
    reason: str = ""
    """Why the verdict is not what the scores alone suggest."""
    returned: dict[str, Prompt]
    """The prompts to use: the finalist's or, if the verdict is `unchanged`, the starting ones."""
    baseline: dict[str, Prompt]
    """The starting prompts."""
    finalist: int = 0
    """The candidate that was compared with the starting prompt."""
    seed_score: float | None = None
    """The starting prompt's test score."""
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
    cost_ratio: float | None = None
    """The cost of one call with the finalist, over that of one with the starting prompt."""
    rows_shown: int = 0
    """How many of the user's rows the returned prompts hold as examples."""
    removed: tuple[str, ...] = ()
    """With the goal `cost`: the starting prompt's passages that were dropped or reworded."""
    migration: Migration | None = None
    """Set if the starting prompt was tested on another model than the finalist."""
    stop_reason: StopReason | None = None
    usage: Usage = Usage()
    before: Measurement | None = None
    after: Measurement | None = None
    pairs: tuple[Pair, ...] = ()
    pinned: tuple[PinnedCase, ...] = ()
    """Each pinned case, under the starting prompts and under the returned ones."""
    formula: FormulaStudy | None = None
    notes: tuple[str, ...] = ()
    proposal: Proposal | None = None
    run: str | None = None
    """The run folder, if there is one."""

    @property
    def prompt(self) -> Prompt:
        """The prompt to use or, of several, the first."""
        return next(iter(self.returned.values()))

    @property
    def seed_prompt(self) -> Prompt:
        """The starting prompt or, of several, the first."""
        return next(iter(self.baseline.values()))

    @property
    def prompts(self) -> dict[str, Any]:
        """Each prompt to use by its name, as the type that came in."""
        return {name: prompt.to_source() for name, prompt in self.returned.items()}

    @property
    def sources(self) -> dict[str, Any]:
        """The same as plain data: text, or a list of messages."""
        return {name: prompt.source_json() for name, prompt in self.returned.items()}

    @property
    def messages(self) -> list[dict[str, Any]]:
        return [message.as_dict() for message in self.prompt.messages]

    @property
    def summary(self) -> str:
        """The verdict in a plain sentence or two."""
        if self.proposal:
            return "The run is waiting for a review."
        if self.verdict is None:
            return "Nothing has been tested on held-out examples yet."
        if self.score is None or self.seed_score is None:
            return "This prompt is unmeasured: there were no held-out answers to test it on."
        if self.migration:
            return self.migration.summary(self)
        tested = f"on {self.test_examples:,} held-out examples"
        subject, it, whose = "The new prompt is", "it", "prompt's"
        if len(self.returned) > 1:
            subject, it, whose = "The new prompts are", "they", "prompts'"
        scores = f"{self.score:.1%} against the starting {whose} {self.seed_score:.1%} {tested}"
        if self.verdict == "improved":
            return f"{subject} better: {it} scored {scores}."
        if self.verdict == "cheaper":
            return f"{subject} cheaper, and as good: {it} scored {scores}."
        if self.verdict == "unchanged" and not self.finalist:
            return f"No candidate beat the starting prompt, which scored {self.score:.1%} {tested}."
        return f"The best candidate scored {scores}. {self._doubt}".strip()

    @property
    def _doubt(self) -> str:
        """Why the finalist is not advised, and how many test examples would settle that."""
        if not self.examples_needed:
            return self.reason
        is_higher = (self.score or 0) > (self.seed_score or 0)
        doubt = "It is cheaper, but not yet shown to be as good."
        if is_higher and not self.removed:
            doubt = "That could be chance."
        return f"{self.reason or doubt} About {self.examples_needed:,} test examples would tell."

    def as_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        keys = self.model_dump(mode="json", exclude={"returned", "baseline", "pairs"})
        return keys | {"prompts": self.sources, "messages": self.messages, "summary": self.summary}
