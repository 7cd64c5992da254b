"""Dividing the rows of a run that starts from an earlier one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from burnish.data.dataset import Dataset, Row
from burnish.data.duplicates import near_duplicates_of
from burnish.state.counts import count
from burnish.state.earlier import EarlierRun
from burnish.state.errors import InputError
from burnish.state.example import Example, Rows

NEW_ROWS_TESTED = 2 / 3
"""The most of the new rows that the test takes. The search needs some, to see what is new."""
SMALLEST_POOL = 16
"""Earlier test rows go to the search only where it would otherwise have fewer rows than this."""

RowTest = Callable[[Example], bool]


class Splitter(Protocol):
    def __call__(
        self, dataset: Dataset, *, test_size: int, pool_size: int, never_test: RowTest
    ) -> Rows: ...


@dataclass(frozen=True)
class LaterSplit:
    dataset: Dataset
    earlier: EarlierRun

    def split(self, draw: Splitter, *, test_size: int, pool_size: int, never_test: RowTest) -> Rows:
        """Divide the rows, new ones first. No row that was searched on is tested."""

        def is_barred(row: Example) -> bool:
            return never_test(row) or self.was_searched(row)

        def drawn(dataset: Dataset, test_size: int) -> Rows:
            return draw(dataset, test_size=test_size, pool_size=pool_size, never_test=is_barred)

        dataset = self.dataset
        new, searched, tested = self._by_past()
        if dataset.test_rows is None:
            share = int(NEW_ROWS_TESTED * len(new)) if searched or tested else test_size
            fresh = drawn(replace(dataset, rows=new), min(test_size, share))
            old = drawn(
                replace(dataset, rows=searched, test_rows=tested), test_size - len(fresh.test)
            )
            pool, test = [*fresh.pool, *old.pool], (*fresh.test, *old.test)
        else:
            test = drawn(dataset, test_size).test
            pool = [
                row
                for rows in (new, searched)
                for row in drawn(replace(dataset, rows=rows), 0).pool
            ]
        if len(pool) < min(SMALLEST_POOL, pool_size):
            return drawn(dataset, test_size)
        return Rows(pool=tuple(pool[:pool_size]), test=test)

    def notes(self, rows: Rows) -> list[str]:
        reused = sum(map(self.was_tested, rows.test))
        new = sum(not self.was_searched(row) and not self.was_tested(row) for row in rows.pool)
        notes = [
            f"Carries on from an earlier run, with {count(new, 'new row')} in the search and "
            f"{len(rows.test) - reused:,} in the test."
        ]
        if reused:
            notes.append(f"An earlier run was tested on {count(reused, 'test row')} of this one.")
        if not rows.test:
            notes.append("No row can be held out. Add rows that no earlier run has searched on.")
        return notes

    @cached_property
    def was_searched(self) -> RowTest:
        return self._is_among(self.earlier.searched)

    @cached_property
    def was_tested(self) -> RowTest:
        return self._is_among(self.earlier.tested)

    def _by_past(self) -> tuple[list[Row], list[Row], list[Row]]:
        """The new rows, those searched on, and those only tested. Near-duplicates stay together."""
        new: list[Row] = []
        searched: list[Row] = []
        tested: list[Row] = []
        groups = self.dataset.groups.data
        for members in map(groups.members, range(len(groups.rows))):
            examples = [self.dataset.example(row) for row in members]
            if any(map(self.was_searched, examples)):
                searched += members
            elif any(map(self.was_tested, examples)):
                tested += members
            else:
                new += members
        return new, searched, tested

    def _is_among(self, rows: Sequence[Example]) -> RowTest:
        """Compares the inputs that every row has, and not one such as a date that is fixed."""
        prompts = [self.dataset.prompt, *self.earlier.prompts.values()]
        constants = {name for prompt in prompts for name in prompt.constants}
        shared = [name for name in self.dataset.inputs if all(name in row.inputs for row in rows)]
        names = [name for name in shared if name not in constants] or shared
        if not names:
            raise InputError("--from needs the inputs of the earlier run, to tell its rows again.")

        def compared(row: Example) -> Example:
            return Example(inputs={name: row.inputs[name] for name in names})

        is_near_duplicate = near_duplicates_of(map(compared, rows))
        return lambda row: is_near_duplicate(compared(row))
