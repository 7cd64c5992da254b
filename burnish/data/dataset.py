"""A task's rows, with its prompt bound to their columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pydantic import JsonValue

from burnish.data.duplicates import group_near_duplicates
from burnish.state.example import Example, input_key
from burnish.state.prompt import Prompt


class Row(NamedTuple):
    """One row's inputs and answers. Lighter than an Example, as a file can hold a million."""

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
    def among(cls, rows: Sequence[Row]) -> Distinct:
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


class Grouped(NamedTuple):
    """One row for each group of near-duplicates, in the file's order."""

    rows: list[Row]
    others: dict[int, list[Row]]
    """The other rows of a group, by the index of its first."""

    def members(self, at: int) -> list[Row]:
        return [self.rows[at], *self.others.get(at, ())]


class Groups(NamedTuple):
    data: Grouped
    test: Grouped
    withheld: dict[int, list[Row]]
    """Rows of the data that belong to a group of the user's test set, by that group's index."""

    @classmethod
    def among(cls, rows: Iterable[Row], test_rows: Iterable[Row]) -> Groups:
        everything = list(test_rows)
        test_count = len(everything)
        everything += rows
        firsts = group_near_duplicates(row.inputs for row in everything)
        groups = cls(Grouped([], {}), Grouped([], {}), {})
        places = [0] * len(everything)
        for at, (row, first) in enumerate(zip(everything, firsts, strict=True)):
            side = groups.test if at < test_count else groups.data
            if first == at:
                places[at] = len(side.rows)
                side.rows.append(row)
            elif first < test_count <= at:
                groups.withheld.setdefault(places[first], []).append(row)
            else:
                side.others.setdefault(places[first], []).append(row)
        return groups

    @property
    def copies(self) -> int:
        """How many rows are near-duplicates of an earlier row of the same file."""
        return sum(map(len, (*self.data.others.values(), *self.test.others.values())))

    @property
    def shared(self) -> int:
        return sum(map(len, self.withheld.values()))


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
    pinned: tuple[Example, ...] = ()
    """The cases that must hold. No row is one of them, or a near-duplicate of one."""

    @cached_property
    def distinct(self) -> Distinct:
        return Distinct.among(self.rows)

    @cached_property
    def distinct_test(self) -> Distinct:
        return Distinct.among(self.test_rows or ())

    @cached_property
    def groups(self) -> Groups:
        return Groups.among(self.distinct.rows.values(), self.distinct_test.rows.values())

    @cached_property
    def available(self) -> list[Row]:
        """One row for each group of near-duplicates that has none in the user's own test set."""
        return self.groups.data.rows

    def example(self, row: Row) -> Example:
        inputs = dict(zip(self.inputs, row.inputs, strict=True))
        return Example(inputs=inputs, answers=row.answers, reasoning=row.reasoning)
