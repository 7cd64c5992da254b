"""The table of how each candidate did on each row."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from burnish.state.candidate import CandidateId
from burnish.state.example import Grade, RowId
from burnish.state.rollout import Step
from burnish.state.usage import Usage


class RowResult(Grade):
    """A graded reply, with what it cost."""

    reply: str = ""
    verbatim: bool = False
    """Whether the reply is a gold answer to the letter, with no normalization."""
    cut_off: bool = False
    refused: bool = False
    """Whether the provider or the model turned the request down. `reason` says why."""
    usage: Usage = Usage()
    """The cost of the reply. Zero where one call answered several rows."""
    judging: Usage = Usage()
    steps: tuple[Step, ...] = ()


class Entry(NamedTuple):
    candidate: CandidateId
    row: RowId
    result: RowResult | None
    """None if the row was tried and gave nothing to grade."""


class Results:
    """Maps a candidate and a row to a result. Entries are added, and never changed."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries: list[Entry] = []
        self._graded: dict[CandidateId, dict[RowId, RowResult]] = {}
        self._tried: set[tuple[CandidateId, RowId]] = set()
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._tried.add((entry.candidate, entry.row))
        if entry.result:
            self._graded.setdefault(entry.candidate, {})[entry.row] = entry.result

    def of(self, candidate: CandidateId) -> Mapping[RowId, RowResult]:
        return self._graded.get(candidate, {})

    def failures(self, candidate: CandidateId) -> list[RowId]:
        return [row for row, result in self.of(candidate).items() if result.score < 1]

    def untried(self, candidate: CandidateId, rows: Iterable[RowId]) -> list[RowId]:
        return [row for row in rows if (candidate, row) not in self._tried]

    def shared(self, first: CandidateId, *others: CandidateId) -> list[RowId]:
        """The rows on which every one of these candidates has a result."""
        return [row for row in self.of(first) if all(row in self.of(each) for each in others)]
