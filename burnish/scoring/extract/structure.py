"""JSON in a reply: bare, fenced, amid prose or broken."""

import json
import re
from collections.abc import Iterator
from typing import Any

import json_repair

# Repair takes more than linear time and parsing recurses, so both have a limit.
_LONGEST_REPAIR = 8_000
_DEEPEST = 50

_OBJECT_START = r"""\{\s*+(?:["'][^"'\n]{1,80}+["']|[^\W\d]\w{0,80}+)\s*+:"""
_START: dict[type, re.Pattern[str]] = {
    dict: re.compile(rf"(?<![\w\\]){_OBJECT_START}|(?<![\w\\])\{{\s*+\}}"),
    list: re.compile(r"""(?<![\w\\])\[\s*+[-\d"'{\[\]]"""),
}
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[\[\]{}]')


def extract_json(text: str, kind: type = dict) -> Any:
    """The last object, or list, that the text holds. None if there is none."""
    spans = list(_spans(text, _START[kind]))
    value = _parse(spans[-1]) if spans else None
    return value if isinstance(value, kind) else None


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _spans(text: str, start: re.Pattern[str]) -> Iterator[str]:
    """Each outermost bracketed span. One that is never closed runs to the end."""
    end = 0
    while opening := start.search(text, end):
        depth, deepest, end = 0, 0, len(text)
        for mark in _STRING_OR_BRACKET.finditer(text, opening.start()):
            depth += (mark[0] in ("[", "{")) - (mark[0] in ("]", "}"))
            deepest = max(deepest, depth)
            if depth == 0:
                end = mark.end()
                break
        if deepest <= _DEEPEST:
            yield text[opening.start() : end].partition("\n```")[0]


def _parse(span: str) -> Any:
    try:
        return json.loads(span, strict=False)
    except ValueError, RecursionError:
        return _repair(span) if len(span) <= _LONGEST_REPAIR else None


def _repair(span: str) -> Any:
    try:
        return json_repair.loads(span, skip_json_loads=True)
    except ValueError, RecursionError:
        return None
