"""The `json` metric, which grades a record field by field."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from burnish.scoring import extract
from burnish.scoring.graders import illegal, quote, quote_some
from burnish.state.errors import InputError
from burnish.state.example import Example, Grade
from burnish.state.value import suggest

Path = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""

_EMPTY: tuple[object, ...] = (None, "", [], {})
_DECIMAL = re.compile(r"\d+\.\d+")


def find_fields(answers: Sequence[tuple[str, ...]], named: Sequence[str] = ()) -> tuple[str, ...]:
    """Return the fields to grade: those `named`, or else every field of any gold answer.

    A nested field has a dotted name, such as `address.city`. A name that no gold has is an error.
    """
    records = filter(None, map(_gold_record, dict.fromkeys(chain.from_iterable(answers))))
    fields = dict.fromkeys(_field(path) for record in records for path, _ in _leaves(record))
    parents = {parent for field in fields for parent in _parents(field)}
    for name in named:
        if name not in fields and name not in parents:
            hint = suggest(name, list(fields)) if fields else ""
            raise InputError(f"No answer has the field '{name}'. {hint}".strip())
    return tuple(named or (field for field in fields if field and field not in parents))


def reply_fields(text: str) -> frozenset[str]:
    """Return the top-level keys of the reply's JSON object, if it has one."""
    return frozenset(extract.extract_json(extract.without_thinking(text)) or ())


class RecordGrader:
    """Scores the share of `fields` that match. Without any, it takes the gold answer's own."""

    def __init__(self, fields: Sequence[str]) -> None:
        self._fields = frozenset(fields)

    def __call__(self, reply: str, gold: str, example: Example) -> Grade:
        expected = _gold_record(gold)
        if expected is None:
            raise InputError(f"The json metric needs JSON answers, and {quote(gold)} is not JSON.")
        record = extract.extract_json(extract.without_thinking(reply), type(expected))
        if record is None:
            return illegal(reply, "JSON array" if isinstance(expected, list) else "JSON object")
        fields = self._fields or frozenset(find_fields([(gold,)]))
        found, wanted = _graded_values(record, fields), _graded_values(expected, fields)
        paths = list(wanted | found)
        faults = [_shown(path) for path in paths if not _same(found.get(path), wanted.get(path))]
        return Grade(
            score=1 - len(faults) / max(len(paths), 1),
            answer=json.dumps(record, ensure_ascii=False),
            reason=f"These fields are wrong or missing: {quote_some(faults)}." if faults else "",
        )


def _gold_record(gold: str) -> Any:
    return extract.extract_json(gold, list if gold.lstrip().startswith("[") else dict)


def _graded_values(record: Any, fields: frozenset[str]) -> dict[Path, Any]:
    """Return the values that count. Empty ones do not, or `{}` would do well on sparse records."""
    # A plain value that stands where a nested record belongs is graded too.
    graded = fields | {"", *chain.from_iterable(map(_parents, fields))}
    return {
        path: value
        for path, value in _leaves(record)
        if value not in _EMPTY
        if not fields or _field(path) in graded or not fields.isdisjoint(_parents(_field(path)))
    }


def _leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yield each value with its path. A list of plain values is one value."""
    if isinstance(value, dict) and value:
        for key, each in value.items():
            yield from _leaves(each, (*path, key))
    elif isinstance(value, list) and any(isinstance(each, dict) for each in value):
        for position, each in enumerate(value):
            yield from _leaves(each, (*path, position))
    else:
        yield path, value


def _field(path: Path) -> str:
    return ".".join(step for step in path if isinstance(step, str))


def _parents(field: str) -> list[str]:
    # Keys come from replies too, so their length is bounded here.
    return [field[: dot.start()] for dot in re.finditer(r"\.", field[:500])]


def _shown(path: Path) -> str:
    steps = (f".{step}" if isinstance(step, str) else f"[{step}]" for step in path)
    return "".join(steps).removeprefix(".") or "[]"


def _same(found: Any, wanted: Any) -> bool:
    if found is None or wanted is None:
        return found is wanted
    # Two texts such as "3.1" and "3.10" may well be versions, not amounts.
    if all(isinstance(each, str) and _DECIMAL.fullmatch(each) for each in (found, wanted)):
        return extract.normalize(found) == extract.normalize(wanted)
    return _comparable(found) == _comparable(wanted)


def _comparable(value: Any) -> object:
    if isinstance(value, list):
        if all(isinstance(each, str) and extract.parse_number(each) is None for each in value):
            return set(map(extract.normalize, value))
        return [_comparable(each) for each in value]
    text = str(value)
    is_code = len(text) > 1 and text[0] == "0" and text[1].isdigit()
    amount = None if is_code else extract.parse_number(text)
    return extract.normalize(text) if amount is None else amount
