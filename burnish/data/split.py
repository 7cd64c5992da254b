"""Dividing the rows between the search and the final test."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from burnish.data.dataset import Dataset, Row
from burnish.state.example import Rows

Indices = NDArray[np.intp]


def count_distinct(dataset: Dataset) -> tuple[int, int | None]:
    """Distinct inputs to divide, and distinct rows in the user's own test set if there is one."""
    own_test = None if dataset.test_rows is None else len(dataset.distinct_test.rows)
    return len(dataset.available), own_test


def split(
    dataset: Dataset, *, test_size: int, pool_size: int, seed: int, classes: bool, balanced: bool
) -> Rows:
    """The test rows do not depend on `pool_size`, and a smaller test is a prefix of a larger."""
    stratified = classes or balanced
    deck = _Deck(dataset.available, seed, stratified, balanced)
    if dataset.test_rows is None:
        held_out = deck.hold_out(test_size)
        test = deck.rows(held_out)
    else:
        held_out = deck.everything[:0]
        own = _Deck(list(dataset.distinct_test.rows.values()), seed, stratified, balanced)
        test = own.rows(own.interleaved(own.everything)[:test_size])
    pool = deck.rows(deck.pool(pool_size, held_out))
    return Rows(pool=tuple(map(dataset.example, pool)), test=tuple(map(dataset.example, test)))


class _Deck:
    """Shuffled rows, known by their places in the shuffle, from which even samples are dealt."""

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

    def rows(self, places: Indices) -> list[Row]:
        return [self._rows[at] for at in self._shuffle[places]]

    def interleaved(self, places: Indices) -> Indices:
        """Ordered so that classes take turns, or so that any stretch has them in proportion."""
        rank, size = self._ranks(places)
        return places[np.argsort(rank if self._balanced else (rank + 0.5) / size, kind="stable")]

    def hold_out(self, count: int) -> Indices:
        """The last row of each class is never held out, so the search can meet every class."""
        rank, size = self._ranks(self.everything)
        turn = (rank + 0.5) / size
        if self._balanced:
            # Taking turns would drain a rare class, so it stops at half of its rows.
            turn = np.where(turn < 0.5, rank, len(rank) + turn)
        order = np.argsort(turn, kind="stable")
        return order[(rank < size - 1)[order]][:count]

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
