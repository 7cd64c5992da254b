"""Dividing the rows between the search and the final test."""

from collections.abc import Callable, Sequence
from itertools import islice
from random import Random

import numpy as np
from numpy.typing import NDArray

from burnish.data.dataset import Dataset, Grouped, Row
from burnish.data.duplicates import near_duplicates_of, shown_in
from burnish.state.example import Example, Rows

__all__ = ["count_distinct", "near_duplicates_of", "shown_in", "split"]

Indices = NDArray[np.intp]


def count_distinct(dataset: Dataset) -> tuple[int, int | None]:
    """The independent rows of the data, and of the user's own test set if there is one."""
    own_test = None if dataset.test_rows is None else len(dataset.groups.test.rows)
    return len(dataset.available), own_test


def split(
    dataset: Dataset,
    *,
    test_size: int,
    pool_size: int,
    seed: int,
    classes: bool,
    balanced: bool,
    never_test: Callable[[Example], bool] | None = None,
) -> Rows:
    """Draw the test rows and the search's pool, with one row for each group of near-duplicates.

    No group is tested that has a row for which `never_test` is true. The test rows do not depend
    on `pool_size`, and a smaller test is a prefix of a larger.
    """
    groups = dataset.groups
    stratified = classes or balanced
    data = _Sampler(_one_of_each(groups.data, seed), seed, stratified, balanced)
    if dataset.test_rows is None:
        tested, source, order = groups.data, data, data.test_order()
    else:
        tested = groups.test
        source = _Sampler(_one_of_each(tested, seed), seed, stratified, balanced)
        order = source.interleaved(source.everything)

    def may_test(place: np.intp) -> bool:
        at = source.index(place)
        members = [*tested.members(at), *groups.withheld.get(at, ())]
        return never_test is None or not any(never_test(dataset.example(row)) for row in members)

    testable = (place for place in order if may_test(place))
    chosen = np.fromiter(islice(testable, test_size), np.intp)
    held_out = chosen if source is data else chosen[:0]
    pool, test = data.rows(data.pool(pool_size, held_out)), source.rows(chosen)
    return Rows(pool=tuple(map(dataset.example, pool)), test=tuple(map(dataset.example, test)))


def _one_of_each(grouped: Grouped, seed: int) -> list[Row]:
    """Draw a random row from each group, since the first may always be of one class."""
    rows, random = list(grouped.rows), Random(seed)
    for at in grouped.others:
        rows[at] = random.choice(grouped.members(at))
    return rows


class _Sampler:
    """Draws samples that keep the classes even. A row's place is its position in a shuffle."""

    def __init__(self, rows: Sequence[Row], seed: int, stratified: bool, balanced: bool) -> None:
        self._rows = rows
        self._balanced = balanced
        self._shuffle = np.random.default_rng(seed % 2**64).permutation(len(rows))
        self._classes = np.zeros(len(rows), np.intp)
        if stratified:
            codes: dict[tuple[str, ...], int] = {}
            classes = [codes.setdefault(row.answers[:1], len(codes)) for row in rows]
            self._classes = np.array(classes, np.intp)[self._shuffle]
        self.everything = np.arange(len(rows))

    def index(self, place: np.intp) -> int:
        return int(self._shuffle[place])

    def rows(self, places: Indices) -> list[Row]:
        return [self._rows[at] for at in self._shuffle[places]]

    def interleaved(self, places: Indices) -> Indices:
        """Ordered so that classes take turns, or so that any stretch has them in proportion."""
        rank, size = self._ranks(places)
        order: Indices = np.argsort(rank if self._balanced else (rank + 0.5) / size, kind="stable")
        return places[order]

    def test_order(self) -> Indices:
        """The order in which rows are held out. The last row of each class stays for the search."""
        rank, size = self._ranks(self.everything)
        turn = (rank + 0.5) / size
        if self._balanced:
            # Taking turns would drain a rare class, so it stops at half of its rows.
            turn = np.where(turn < 0.5, rank, len(rank) + turn)
        order = np.argsort(turn, kind="stable")
        return order[(rank < size - 1)[order]]

    def pool(self, count: int, held_out: Indices) -> Indices:
        rest = self.interleaved(np.delete(self.everything, held_out))
        rank, _ = self._ranks(rest)
        # However small the sample, it starts with one row of each class that will be tested.
        needed = (rank == 0) & np.isin(self._classes[rest], self._classes[held_out])
        return self.interleaved(np.sort(np.concatenate([rest[needed], rest[~needed]])[:count]))

    def _ranks(self, places: Indices) -> tuple[Indices, Indices]:
        """For each place, how many of its class come before it, and how many there are in all."""
        classes = self._classes[places]
        sizes = np.bincount(classes)
        starts = np.cumsum(sizes) - sizes
        rank = np.empty_like(places)
        rank[np.argsort(classes, kind="stable")] = np.arange(len(places)) - np.repeat(starts, sizes)
        return rank, sizes[classes]
