"""One row of a task, and how a reply to it was graded."""

import json
from collections.abc import Iterable
from hashlib import sha256

from pydantic import JsonValue

from burnish.state.template import caption
from burnish.state.value import Value

RowId = str
_TURN_KEYS = {"role", "content"}


class Example(Value):
    inputs: dict[str, JsonValue]
    """The value of each of the prompt's variables: text, unless the template needs structure."""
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
        return {name: input_text(value) for name, value in self.inputs.items()}

    @property
    def text(self) -> str:
        """The inputs as a reader sees them."""
        texts = {name: text for name, text in self.texts.items() if self.inputs[name] != []}
        if len(texts) == 1:
            return next(iter(texts.values()))
        return "\n".join(f"{caption(name)}: {text}" for name, text in texts.items())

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
    pinned: tuple[Example, ...] = ()


def input_text(value: JsonValue) -> str:
    """An input as text: a conversation turn by turn, and any other structure as JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        turns = [each for each in value if isinstance(each, dict) and each.keys() == _TURN_KEYS]
        if len(turns) == len(value):
            return "\n".join(f"{turn['role']}: {turn['content']}" for turn in turns)
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def input_key(inputs: Iterable[JsonValue]) -> str:
    """Equal for inputs that differ only in letter case or spacing."""
    return "\n".join(map(_folded, inputs))


def _folded(value: JsonValue) -> str:
    text = input_text(value).casefold()
    # Most text is spaced evenly already, and splitting it is the slow part.
    is_even = text.isprintable() and "  " not in text
    return text.strip() if is_even else " ".join(text.split())


class Grade(Value):
    score: float
    """From 0 to 1."""
    answer: str
    """What was extracted from the reply."""
    legal: bool = True
    """False when the reply holds no answer of the kind that the task allows."""
    reason: str = ""
    """Why the score falls short."""
