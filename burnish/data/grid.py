"""Finding the table in a grid of cells: below any title, with or without a header."""

import re
from array import array
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from statistics import mode

from burnish.data.names import by_position, fold, suggests_answer, suggests_input
from burnish.data.table import SAMPLE_ROWS, Table, require_shape
from burnish.state.errors import InputError

Line = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

_MAX_TITLE_ROWS = 10
_CHUNK_ROWS = 500
_NUMBER = re.compile(r"[-+$€£]?\d[\d.,:/ -]*%?")
_COUNT = re.compile(r"[0-9]{1,18}")
_SENTENCE = re.compile(r"(\S+\s+){5}|.*\s.*[.?!]$")
_TOTAL = re.compile(
    r"((grand|sub|overall)[ -]?)?(totals?|sum)( général| general)?:?|summe|gesamt\w*|totale|totaal"
    r"|итого|合计|总计|合計",
    re.IGNORECASE,
)
_RULE = re.compile(r"\s*(:?[-=]{3,}:?\s*)?")


def from_grid(source: str, lines: Iterable[Line], header: bool | None, unit: str = "line") -> Table:
    filled = (line for line in lines if "".join(line[1]).strip())
    head = [line for line in islice(filled, SAMPLE_ROWS) if not _is_rule(line[1])]
    if not head:
        raise InputError(f"{source} is empty.")
    start = _first_row(head)
    place, first = head[start]
    require_shape(source, columns=len(first))
    if header is None:
        header = _is_header(first, [cells for _, cells in head[start + 1 :]])
    titles = first if header else [""] * len(first)
    width = max(at + 1 for at, cell in enumerate(first) if cell.strip())

    columns: list[list[str]] = [[] for _ in first]
    places = array("L")
    body = chain(head[start + header :], filled)
    while chunk := list(islice(body, _CHUNK_ROWS)):
        rows = []
        for at, cells in chunk:
            # Files that were joined end to end repeat their header.
            if cells != titles:
                if len(cells) != len(first):
                    cells = _fitted(cells, width, len(first), f"{source}, {unit} {at}")
                rows.append(cells)
                places.append(at)
        for column, more in zip(columns, zip(*rows, strict=True), strict=False):
            column.extend(more)
        require_shape(source, rows=len(places))

    total = places.pop() if _ends_in_total(columns) else None
    for column in columns:
        del column[len(places) :]
    table = Table(source, _by_name(source, titles, columns), places, unit, named=header)
    if total:
        table.notes.append(f"Skipped {unit} {total} of {source}, as a row of totals.")
    if start:
        table.notes.append(f"Skipped what stands above {unit} {place} of {source}, as a title.")
    if not header:
        table.notes.append(f"Found no header row in {source}, so its columns go by number.")
    return table


def _ends_in_total(columns: Sequence[list[str]]) -> bool:
    """Whether the last row says "Total", and otherwise holds only sums."""
    filled = [column for column in columns if len(column) > 1 and column[-1].strip()]
    figures = [column for column in filled if not _TOTAL.fullmatch(column[-1].strip())]
    return len(figures) == len(filled) - 1 and all(map(_ends_in_sum, figures))


def _ends_in_sum(column: list[str]) -> bool:
    """Whether the column ends in a total. A number that other rows have too must add up."""
    *above, last = map(str.strip, column)
    if not _NUMBER.fullmatch(last.strip("()")):
        return False
    return last not in above or str(sum(map(int, filter(_COUNT.fullmatch, above)))) == last


def _is_rule(cells: Sequence[str]) -> bool:
    return all(map(_RULE.fullmatch, cells))


def _first_row(head: Sequence[Line]) -> int:
    """Where the table starts, below a title or the details of an export."""
    top = [cells for _, cells in head[:_MAX_TITLE_ROWS]]
    counts = [sum(bool(cell.strip()) for cell in cells) for _, cells in head]
    usual = mode(counts)
    fullest = max(counts[:_MAX_TITLE_ROWS])
    start = next(
        (
            at
            for at, cells in enumerate(top)
            if counts[at] >= min(fullest, max(2, usual / 2)) and len(cells) >= usual
        ),
        0,
    )
    body = [cells for _, cells in head[start + 1 :]]
    if _has_known_name(top[start], body):
        return start
    # A short row right on top of the data is no title, but a header over unquoted separators.
    adjoins = start > 0 and head[start][0] == head[start - 1][0] + 1
    if adjoins and len(top[start - 1]) < usual and not _is_header(top[start], body):
        return start - 1
    # Details such as "Exported,Monday" can be as wide as the table. Its header stands out by a
    # gap above it and a customary name, or by having nothing but customary names.
    for at in range(start + 1, len(top)):
        set_apart = head[at][0] > head[at - 1][0] + 1 or all(map(_is_known_name, top[at]))
        if set_apart and _has_known_name(top[at], [cells for _, cells in head[at + 1 :]]):
            return at
    return start


def _is_known_name(cell: str) -> bool:
    return suggests_input(cell) or suggests_answer(cell)


def _has_known_name(first: Sequence[str], body: Sequence[list[str]]) -> bool:
    return any(
        _is_known_name(cell) and fold(cell) not in below
        for cell, below in _tops_and_columns(first, body)
    )


def _is_header(first: Sequence[str], body: Sequence[list[str]]) -> bool:
    """Whether the first row differs in kind from the cells below it."""
    counted = [str(at) for at in range(len(first))]
    if _has_known_name(first, body) or first in (counted, ["", *counted[:-1]]):
        return True
    stands_out = False
    for cell, below in _tops_and_columns(first, body):
        numeric = all(map(_NUMBER.fullmatch, below))
        if numeric and not _NUMBER.fullmatch(fold(cell)):
            return True
        if numeric or fold(cell) in below:
            return False
        stands_out |= len(set(below)) <= len(below) / 10
    return stands_out or not any(_SENTENCE.match(cell.strip()) for cell in first)


def _tops_and_columns(
    first: Sequence[str], body: Sequence[list[str]]
) -> list[tuple[str, list[str]]]:
    rows = [cells for cells in body if cells != first]
    columns = [
        (top, [fold(cells[at]) for cells in rows if at < len(cells) and cells[at].strip()])
        for at, top in enumerate(first)
    ]
    return [(top, below) for top, below in columns if top.strip() and below]


def _fitted(cells: list[str], needed: int, width: int, where: str) -> list[str]:
    """The row, give or take separators at its end."""
    if len(cells) < needed or "".join(cells[width:]).strip():
        raise InputError(
            f"{where}: expected {needed} cells and found {len(cells)}. "
            "A cell that holds the separator or a line break needs double quotes around it."
        )
    return (cells + [""] * width)[:width]


def _by_name(source: str, titles: Sequence[str], columns: list[list[str]]) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for at, (title, cells) in enumerate(zip(titles, columns, strict=True)):
        name = " ".join(title.split())
        if name in named:
            raise InputError(f"{source} has two columns called '{name}'. Rename one.")
        if name or (any(map(str.strip, cells)) and not _counts_rows(at, titles, cells)):
            named[name or by_position(at)] = cells
    return named


def _counts_rows(at: int, titles: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether this is the untitled index that a data frame writes before its columns."""
    return at == 0 and any(titles) and all(map(str.isdecimal, cells))
