"""One row of a task, and how a reply to it was graded."""

from collections.abc import Iterable

from burnish.state.template import captioned
from burnish.state.value import Value


class Example(Value):
    inputs: dict[str, str]
    """The text for each of the prompt's variables."""
    answers: tuple[str, ...] = ()
    """Every acceptable answer, the preferred one first. Empty for an unlabelled row."""
    reasoning: str = ""
    synthetic: bool = False
    """Whether a model wrote the row."""

    @property
    def answer(self) -> str:
        return self.answers[0] if self.answers else ""

    @property
    def texts(self) -> dict[str, str]:
        """Each input as text."""
        return self.inputs

    @property
    def text(self) -> str:
        """The inputs as a reader sees them."""
        if len(self.inputs) == 1:
            return next(iter(self.inputs.values()))
        return captioned(list(self.inputs)).format_map(self.inputs)

    @property
    def key(self) -> str:
        return input_key(self.inputs.values())


def input_key(inputs: Iterable[str]) -> str:
    """Equal for inputs that differ only in letter case or spacing."""
    return "\n".join(" ".join(text.casefold().split()) for text in inputs)


class Grade(Value):
    score: float
    """From 0 to 1."""
    answer: str
    """What was extracted from the reply."""
    legal: bool = True
    """False when the reply holds no answer of the kind that the task allows."""
    reason: str = ""
    """Why the score falls short."""


class Mark(Grade):
    """A grade as the search remembers it."""

    reply: str = ""
    """The reply, shortened. The journal has it in full."""
    verbatim: bool = False
    """Whether the reply is a gold answer to the letter, with no normalization."""
    cut_off: bool = False
    refused: bool = False
    """The provider or the model turned the request down, and `reason` says why."""
