"""The inputs that a template needs as lists, records, numbers or booleans, not as text."""

import json
import re
from collections.abc import Sequence
from typing import Any

from burnish.data.cells import as_text, parsed
from burnish.state.prompt import Prompt

_TRUTH = {"true": True, "false": False}


def tags_of(prompt: Prompt) -> list[str]:
    messages = [message for message in prompt.source if message.role != "placeholder"]
    return [tag.text for each in messages for tag in prompt.syntax(each).tags(each.content)]


def needs_structure(prompt: Prompt, variable: str) -> bool:
    """Whether the template does more with the variable than print it."""
    name = re.escape(variable)
    used = re.compile(rf"\{{{name}[!:]|\{{[{{%].*(?<![\w.]){name}\b", re.DOTALL)
    printed = re.compile(rf"\{{+[-&]?\s*{name}\s*-?\}}+")
    return any(used.match(tag) and not printed.fullmatch(tag) for tag in tags_of(prompt))


def typed_cells(cells: Sequence[Any], prompt: Prompt) -> list[Any]:
    """A column of a file that holds only text, as the values that its cells spell.

    Otherwise `{% if vip %}` would be true of "false". The column stays text if any cell is just
    text, or if the template compares it with text.
    """
    texts = [as_text(cell) for cell in cells]
    quoted = set(re.findall(r"[\"']([^\"']+)[\"']", " ".join(tags_of(prompt))))
    if quoted.intersection(texts):
        return texts
    try:
        return [_spelled(text) for text in texts]
    except ValueError, RecursionError:
        return texts


def without_field(cell: Any, path: Sequence[str]) -> Any:
    """A record less one nested field."""
    if not (path and isinstance(cell, dict) and path[0] in cell):
        return cell
    others = {key: value for key, value in cell.items() if key != path[0]}
    return cell | {path[0]: without_field(cell[path[0]], path[1:])} if path[1:] else others


def _spelled(text: str) -> Any:
    if not text:
        return text
    if text.lower() in _TRUTH:
        return _TRUTH[text.lower()]
    if isinstance(value := parsed(text), dict | list):
        return value
    value = json.loads(text, parse_constant=int)
    if str(value) != text:
        raise ValueError("It would not be printed as it is written.")
    return value
