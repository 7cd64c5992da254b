"""Finding the passage that an edit quotes, and cutting one out."""

import re
from itertools import pairwise
from typing import NamedTuple

from burnish.state.errors import EditError, PassageNotFound
from burnish.state.prompt import Prompt

_QUOTES = "\"'`\u2018\u2019“”„«»"
_ROLE_HEADING = re.compile(r"\A\[(system|user|assistant)\]\n")
_LIST_MARKER = re.compile(r"\s*([-*+•]|\d+[.)])?\s*")
_BLANK_LINE = re.compile(r"[ \t]*\r?\n")


class Match(NamedTuple):
    message: int
    start: int
    end: int


def find_passage(prompt: Prompt, find: str) -> Match:
    """The one place that has the text: exactly, or else but for spacing, quotes and braces."""
    shown = repr(find if len(find) <= 60 else f"{find[:60]}…")
    for pattern in (re.escape(find), _loose_pattern(_ROLE_HEADING.sub("", find))):
        found = [
            Match(at, *each.span())
            for at, message in enumerate(prompt.source)
            if message.role != "placeholder"
            for each in re.finditer(pattern, message.content)
        ]
        whole = [
            _with_whole_escapes(prompt, each) for each in found if not _cuts_a_tag(prompt, each)
        ]
        if len(whole) > 1:
            raise EditError(f"The prompt has {shown} in {len(whole)} places. Quote more of it.")
        if whole:
            return whole[0]
    if found:
        raise EditError(f"{shown} is part of the template syntax.")
    raise PassageNotFound(f"The prompt does not have {shown}.")


def tag_pattern(tag: str) -> str:
    """Matches the tag, however it is spaced."""
    return r"\s*".join(map(re.escape, re.findall(r"\w+|\S", tag)))


def without(source: str, start: int, end: int) -> str:
    """The source less a passage, and less any line or space that only the passage needed."""
    head, tail = source[:start], source[end:]
    if source[start:end].endswith("\n") and head[-1:] in ("", "\n"):
        return _without_lines(head, tail)
    line_start = head.rfind("\n") + 1
    rest_of_line, newline, later = tail.partition("\n")
    if _LIST_MARKER.fullmatch(head[line_start:]) and not rest_of_line.strip():
        head = head[:line_start]
        return _without_lines(head, later) if newline else head.rstrip()
    if not rest_of_line.strip():
        return head.rstrip(" ") + tail
    return head + tail.lstrip(" ") if head[-1:] in ("", " ", "\n") else head + tail


def _without_lines(head: str, tail: str) -> str:
    """Join two runs of whole lines, with no more blank lines than either side had."""
    if not re.search(r"(\A|\n[ \t]*\r?\n)\Z", head):
        return head + tail
    if blank := _BLANK_LINE.match(tail):
        return head + tail[blank.end() :]
    return head + tail if tail else re.sub(r"[ \t]*\r?\n\Z", "", head)


def _loose_pattern(find: str) -> str:
    parts = []
    for token in re.findall(r"\s+|\{+|\}+|.", find.strip()):
        if token.isspace():
            parts.append(r"\s*")
        elif token in _QUOTES:
            parts.append(f"[{_QUOTES}]")
        elif token[0] in "{}":
            parts.append(rf"\{token[0]}{{1,{2 * len(token)}}}")
        else:
            parts.append(re.escape(token))
    # Next to punctuation, the prompt may have a space that the quotation lacks.
    pattern = parts[:1]
    for before, part in pairwise(parts):
        is_tight = r"\s*" in (before, part) or (before.isalnum() and part.isalnum())
        pattern.append(part if is_tight else rf"\s*{part}")
    return "".join(pattern) or "(?!)"


def _cuts_a_tag(prompt: Prompt, match: Match) -> bool:
    message = prompt.source[match.message]
    tags = prompt.syntax(message).tags(message.content)
    return any(tag.start < edge < tag.end for tag in tags for edge in (match.start, match.end))


def _with_whole_escapes(prompt: Prompt, match: Match) -> Match:
    message = prompt.source[match.message]
    at, start, end = match
    for first, last in prompt.syntax(message).escapes(message.content):
        if first < end and start < last:
            start, end = min(start, first), max(end, last)
    return Match(at, start, end)
