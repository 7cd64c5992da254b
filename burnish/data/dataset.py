"""A task's rows, with its prompt bound to their columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from burnish.state.example import Example
from burnish.state.template import Message


class Row(NamedTuple):
    """Lighter than an Example, because a file can hold a million."""

    inputs: tuple[str, ...]
    answers: tuple[str, ...]
    reasoning: str = ""


@dataclass(frozen=True)
class Dataset:
    messages: list[Message]
    """The starting prompt as a template, with a user message and a slot for every input."""
    inputs: dict[str, str]
    """The column behind each variable, in the order of a row's inputs."""
    answer: str | None
    """The gold column, if there is one."""
    rows: Sequence[Row]
    """Every usable row, duplicates included."""
    test_rows: Sequence[Row] | None
    """The user's own test set."""
    notes: list[str]
    """What the user should know: rows left out, conflicting labels and the like."""

    def example(self, row: Row) -> Example:
        inputs = dict(zip(self.inputs, row.inputs, strict=True))
        return Example(inputs=inputs, answers=row.answers, reasoning=row.reasoning)
