"""One row of a task, and how a reply to it was graded."""

from collections.abc import Iterable
from hashlib import sha256

from burnish.state.template import captioned
from burnish.state.value import Value

RowId = str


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
    def text(self) -> str:
        """The inputs as a reader sees them."""
        if len(self.inputs) == 1:
            return next(iter(self.inputs.values()))
        return captioned(list(self.inputs)).format_map(self.inputs)

    @property
    def key(self) -> str:
        return input_key(self.inputs.values())

    @property
    def id(self) -> RowId:
        """Names the row by its inputs, wherever it stands in its file."""
        return sha256(self.key.encode(errors="replace")).hexdigest()[:16]


class Rows(Value):
    pool: tuple[Example, ...]
    """The rows that the search may use."""
    test: tuple[Example, ...]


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
