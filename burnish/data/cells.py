"""A cell's value as the text that a model reads."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from math import isnan
from string import ascii_uppercase
from typing import Any
from unicodedata import normalize

from pydantic_core import from_json

_LETTERED = re.compile(r"\(?([A-Za-z])[).:]\s*(.*)", re.DOTALL)
_PYTHON_OPENINGS = ("['", "{'", "[{'", "[('", "[['")
_LONGEST_PYTHON_LITERAL = 1_000_000


class WrittenNumber(float):
    """A JSON number that remembers its spelling, because 3.10 and 3.1 can be different labels."""

    def __init__(self, text: str) -> None:
        self.text = text


def parsed(cell: object) -> Any:
    """The list or record that a text cell holds, in JSON or as pandas saves it, or the cell."""
    if not isinstance(cell, str) or not (text := cell.lstrip()).startswith(("{", "[")):
        return cell
    try:
        if not text.startswith(_PYTHON_OPENINGS) or len(text) > _LONGEST_PYTHON_LITERAL:
            return from_json(text)
        with warnings.catch_warnings(action="ignore"):
            return json.loads(json.dumps(ast.literal_eval(text)))
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        return cell


def leaves(value: object) -> Iterator[object]:
    """Every value inside a list or a record, at any depth."""
    if not isinstance(value, dict | list):
        yield value
        return
    for item in value.values() if isinstance(value, dict) else value:
        yield from leaves(item)


def valid_unicode(value: Any) -> Any:
    """The value with each surrogate pair joined, and each lone surrogate replaced by U+FFFD."""
    if isinstance(value, str) and not value.isascii():
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, list):
        return [valid_unicode(item) for item in value]
    if isinstance(value, dict):
        return {valid_unicode(key): valid_unicode(item) for key, item in value.items()}
    return value


def as_text(cell: object) -> str:
    if isinstance(cell, str):
        cell = normalize("NFC", cell)
        # Web pages swap every space for a no-break one, and fixed-width exports pad with NULs.
        if " " not in cell:
            cell = cell.replace("\N{NO-BREAK SPACE}", " ")
        if "\n" not in cell:
            return cell.rstrip("\0").strip()
        # The indentation of a first line matters when more lines follow, as in code.
        return cell.replace("\r\n", "\n").rstrip().lstrip("\n")
    if cell is None or (isinstance(cell, float) and isnan(cell)):
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    if isinstance(cell, WrittenNumber):
        return cell.text
    if isinstance(cell, bool | dict | list):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return str(cell)


def as_input(cell: object, *, options: bool) -> str:
    """A cell as an input. With `options`, a plain list holds choices and not passages."""
    if options and isinstance(listed := parsed(cell), list):
        cell = listed
    if not isinstance(cell, dict | list):
        return as_text(cell)
    if labelled := _labelled(cell):
        return _listed(labelled)
    if not is_flat_list(cell):
        return as_text(cell)
    texts = [as_text(item) for item in cell]
    return lettered(texts) if options else "\n".join(texts)


def lettered(options: Sequence[str]) -> str:
    fits = len(options) <= len(ascii_uppercase)
    labels = ascii_uppercase if fits else map(str, range(1, len(options) + 1))
    return _listed(dict(zip(labels, options, strict=False)))


def is_flat_list(cell: object) -> bool:
    return isinstance(cell, list) and not any(isinstance(item, dict | list) for item in cell)


def _listed(options: Mapping[str, object]) -> str:
    texts = {label: as_text(option) for label, option in options.items()}
    return "\n".join(f"{label}. {text}" for label, text in texts.items() if text)


def _labelled(cell: dict[str, Any] | list[Any]) -> dict[str, object]:
    """Options that bring their own labels, in any of the customary shapes."""
    match cell:
        case {"label": list(labels), "text": list(texts)}:
            return dict(zip(map(as_text, labels), texts, strict=False))
        case dict():
            return dict(sorted(cell.items())) if _run_from_a(sorted(cell)) else {}
    if all(isinstance(item, dict) and {"label", "text"} <= item.keys() for item in cell):
        options = {as_text(item["label"]): item["text"] for item in cell}
        in_order = _run_from_a(sorted(options)) or all(map(str.isdecimal, options))
        return options if in_order and len(options) == len(cell) else {}
    found = [match for item in cell if (match := _LETTERED.fullmatch(as_text(item)))]
    complete = len(found) == len(cell) and _run_from_a([match[1] for match in found])
    return {match[1]: match[2] for match in found} if complete else {}


def _run_from_a(labels: Sequence[str]) -> bool:
    return len(labels) > 1 and [*map(str.upper, labels)] == [*ascii_uppercase[: len(labels)]]
