"""A task's rows, with its prompt bound to their columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pydantic import JsonValue

from burnish.state.example import Example, input_key
from burnish.state.prompt import Prompt


class Row(NamedTuple):
    """Lighter than an Example, because a file can hold a million."""

    inputs: tuple[JsonValue, ...]
    answers: tuple[str, ...]
    reasoning: str = ""


class Distinct(NamedTuple):
    """One row for each input, with the answer that its copies give most often."""

    rows: dict[int, Row]
    """By the hash of the input's key, which is far smaller than the key, in the file's order."""
    conflicts: list[Row]
    """Those whose copies disagree."""

    @classmethod
    def among(cls, rows: Sequence[Row]) -> "Distinct":
        chosen: dict[int, Row] = {}
        copies: dict[int, list[Row]] = {}
        for row in rows:
            key = hash(input_key(row.inputs))
            if key in chosen:
                copies.setdefault(key, [chosen[key]]).append(row)
            else:
                chosen[key] = row
        conflicts = []
        for key, group in copies.items():
            if any(row.answers != group[0].answers for row in group):
                [(usual, _)] = Counter(row.answers for row in group).most_common(1)
                chosen[key] = next(row for row in group if row.answers == usual)
                conflicts.append(chosen[key])
        return cls(chosen, conflicts)


@dataclass(frozen=True)
class Dataset:
    prompt: Prompt
    """The starting prompt, which has a variable for every input."""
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

    @cached_property
    def distinct(self) -> Distinct:
        return Distinct.among(self.rows)

    @cached_property
    def distinct_test(self) -> Distinct:
        return Distinct.among(self.test_rows or ())

    @cached_property
    def available(self) -> list[Row]:
        """One row for each input that is not in the user's own test set."""
        tested = self.distinct_test.rows
        return [row for key, row in self.distinct.rows.items() if key not in tested]

    def example(self, row: Row) -> Example:
        inputs = dict(zip(self.inputs, row.inputs, strict=True))
        return Example(inputs=inputs, answers=row.answers, reasoning=row.reasoning)
