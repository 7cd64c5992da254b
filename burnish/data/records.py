"""JSON, JSON Lines and rows given in Python."""

import json
import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from burnish.data.cells import WrittenNumber, valid_unicode
from burnish.data.files import open_text
from burnish.data.table import Table, require_shape
from burnish.state.errors import InputError

MAX_NESTING = 200
"""The parser's own limit."""
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_TRAILING_ZERO = re.compile(r"\.\d+0\s*[,}\]]")


def read_json(path: Path, encoding: str) -> Table:
    """Read JSON or JSON Lines, whichever extension the file has."""
    with open_text(path, encoding) as file:
        lines = ((at, line) for at, line in enumerate(file, 1) if not line.isspace())
        head = list(islice(lines, 2))
        if not head:
            raise InputError(f"{path.name} is empty.")
        if _is_json_lines(path, [line for _, line in head]):
            parsed = ((at, _parse(path, line, at)) for at, line in chain(head, lines))
            return from_records(path.name, parsed, unit="line")
        file.seek(0)
        document = _parse(path, file.read())
    return from_records(path.name, enumerate(_records_in(path, document), 1), unit="record")


def from_records(source: str, records: Iterable[tuple[int, object]], unit: str) -> Table:
    columns: dict[str, list[Any]] = {}
    places = array("L")
    for place, record in records:
        if not isinstance(record, dict):
            raise InputError(
                f'{source}, {unit} {place}: expected an object such as {{"input": "..."}}.'
            )
        if record.keys() != columns.keys():
            columns |= {key: [None] * len(places) for key in record if key not in columns}
            require_shape(source, columns=len(columns))
        for key, cells in columns.items():
            cells.append(record.get(key))
        places.append(place)
        if not place % 10_000:
            require_shape(source, rows=len(places))
    return Table(source, columns, places, unit)


def _is_json_lines(path: Path, head: list[str]) -> bool:
    first = head[0].strip()
    if len(head) == 1:
        return path.suffix.lower() != ".json" and first.startswith("{")
    return first.startswith("{") and first.endswith("}") and head[1].lstrip()[0] not in ",}"


def _parse(path: Path, text: str, line: int | None = None) -> Any:
    try:
        return _from_json(text)
    except ValueError as error:
        problem, _, position = str(error).partition(" at line ")
        where = f"{path.name}, line {line or re.sub(' column.*', '', position)}"
        if "recursion" in problem:
            raise InputError(f"{where}: nested past the limit of {MAX_NESTING} levels.") from None
        raise InputError(f"{where}: this is not valid JSON ({problem}).") from None


def _from_json(text: str) -> Any:
    """Parse quickly, and again with the slower parser where the quick one would lose something."""
    try:
        document = from_json(text, cache_strings="keys")
    except ValueError:
        # The quick parser refuses half of a surrogate pair, as a text that was cut short can end.
        from_json(_SURROGATE.sub(r"\\u00", text))
        return valid_unicode(json.loads(text, parse_float=_number))
    return json.loads(text, parse_float=_number) if _TRAILING_ZERO.search(text) else document


def _number(text: str) -> float:
    return WrittenNumber(text) if text.endswith("0") and "e" not in text.lower() else float(text)


def _records_in(path: Path, document: object) -> Iterable[object]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if _is_by_column(document):
        return _transposed(document)
    if _is_keyed_by_id(document):
        return document.values()
    collections = {
        key: value
        for key, value in document.items()
        if _is_keyed_by_id(value) or (isinstance(value, list) and _all_are(dict, value))
    }
    if len(collections) > 1:
        raise InputError(
            f"{path.name} holds records under several keys ({', '.join(collections)}). "
            "Save the ones to use as a file of their own."
        )
    if not collections:
        return [document]
    return _records_in(path, *collections.values())


def _all_are(kind: type, values: Iterable[object]) -> bool:
    return set(map(type, values)) == {kind}


def _is_keyed_by_id(value: object) -> bool:
    if not isinstance(value, dict) or len(value) < 2 or not _all_are(dict, value.values()):
        return False
    first, second = islice(value.values(), 2)
    return bool(first.keys() & second.keys())


def _is_by_column(document: dict[str, Any]) -> bool:
    """Whether each key holds a whole column, as pandas and Hugging Face write them."""
    columns = [
        list(cells.values())
        if isinstance(cells, dict) and all(map(str.isdecimal, cells))
        else cells
        for cells in document.values()
    ]
    return (
        _all_are(list, columns)
        and len(set(map(len, columns))) == 1
        and not any(_all_are(dict, cells) for cells in columns)
    )


def _transposed(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    columns = [cells.values() if isinstance(cells, dict) else cells for cells in document.values()]
    return (dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True))
