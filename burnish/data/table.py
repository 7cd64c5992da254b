"""What every reader returns: cells, column by column."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from burnish.data.cells import parsed
from burnish.data.names import by_position, fold
from burnish.state.errors import InputError
from burnish.state.value import suggest

MAX_ROWS = 5_000_000
MAX_COLUMNS = 1_000
SAMPLE_ROWS = 200
"""How many rows are looked at to judge a table's layout."""


@dataclass
class Table:
    source: str
    """What messages call it."""
    columns: dict[str, list[Any]]
    places: Sequence[int]
    """Where each row stands in the source."""
    unit: str = "line"
    named: bool = True
    """False when the names of the columns are ours, and so a prompt cannot be expected to know."""
    system_prompt: str = ""
    """The system message that every conversation of a chat file shares."""
    history: str | None = None
    """The column of earlier turns, which are sent as turns before the last user message."""
    conversation: str | None = None
    """The column that `history` was taken from. A prompt that uses it needs no `history`."""
    hidden: frozenset[str] = frozenset()
    """Columns and fields that are used only when they are named."""
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.places)

    def where(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.places[row]}"

    def find(self, name: str) -> str | None:
        """The column or nested path that `name` means, spelled as the data spells it."""
        if column := _match(name, self.columns):
            return column
        head, *steps = name.split(".")
        path = _match(head, self.columns)
        for step in steps:
            key = path and _match(step, _keys(self.cells(path)))
            path = key and f"{path}.{key}"
        return path

    def require(self, name: str) -> str:
        """Like `find`, but a number also means the column in that place, and a miss is an error."""
        found = self.find(name) or (name.isdecimal() and self.find(by_position(int(name) - 1)))
        if found:
            return found
        if name.isdecimal() and 0 < int(name) <= len(self.columns):
            return list(self.columns)[int(name) - 1]
        raise InputError(f"{self.source} has no column '{name}'. {self.hint(name)}")

    def hint(self, name: str) -> str:
        nested = [
            f"{column}.{key}"
            for column, cells in self.columns.items()
            for key in _keys(cells[:SAMPLE_ROWS])
            if not key.isdecimal()
        ]
        hint = suggest(name, [*self.columns, *nested])
        if by_position(0) in self.columns and not self.named:
            return f"{hint} If its first row is a header, say `header: true` in the task file."
        return hint

    def cells(self, path: str, limit: int | None = None) -> list[Any]:
        """The cells of a column or of a nested field, or the first `limit` of them."""
        if path in self.columns:
            return self.columns[path] if limit is None else self.columns[path][:limit]
        parent, _, key = path.rpartition(".")
        return [_fields(cell).get(key) for cell in self.cells(parent, limit)]

    def field_paths(self, column: str) -> list[str]:
        """The path of each field, if the column holds records."""
        cells = map(parsed, self.cells(column, SAMPLE_ROWS))
        keys = _keys(cell for cell in cells if isinstance(cell, dict))
        return [f"{column}.{key}" for key in keys if "." not in key]

    def with_cells(self, path: str, cells: list[Any]) -> Table:
        """A copy in which a column or a nested field has other cells."""
        if path in self.columns:
            return replace(self, columns=self.columns | {path: cells})
        parent, _, key = path.rpartition(".")
        pairs = zip(self.cells(parent), cells, strict=True)
        return self.with_cells(parent, [{**_fields(old), key: cell} for old, cell in pairs])


def require_shape(source: str, *, rows: int = 0, columns: int = 0) -> None:
    for count, limit, what in [(rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")]:
        if count > limit:
            raise InputError(f"{source} has more than the limit of {limit:,} {what}. Cut it down.")


def _match(name: str, known: Iterable[str]) -> str | None:
    names, folded = list(known), fold(name)
    if name in names:
        return name
    return next((each for each in names if fold(each) == folded), None)


def _fields(cell: object) -> Mapping[str, Any]:
    cell = parsed(cell)
    if isinstance(cell, list):
        return {str(index): item for index, item in enumerate(cell)}
    return cell if isinstance(cell, dict) else {}


def _keys(cells: Iterable[object]) -> list[str]:
    return list(dict.fromkeys(key for cell in cells for key in _fields(cell)))
