"""Prompts and their differences, laid out for reading."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from rich.text import Text

from burnish.cli.screen import Screen, styled
from burnish.report.changes import word_changes
from burnish.report.figures import count

_ROLE_HEADINGS = ("[system]", "[user]", "[assistant]")
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim", " ": "dim"}
_MOST_LINES, _HEAD, _TAIL = 48, 24, 10
_SIGN = re.compile("^[+-]", re.MULTILINE)


def show_prompt(screen: Screen, text: str, in_full: str | None = None) -> None:
    """At a terminal, a long prompt loses its middle if `in_full` names the command that has it."""
    lines = text.split("\n")
    folds = in_full and screen.is_terminal and len(lines) > _MOST_LINES
    _show_lines(screen, lines[:_HEAD] if folds else lines)
    if folds:
        hidden = count(len(lines) - _HEAD - _TAIL, "line")
        screen.verbatim(f"... {hidden} more. To copy it whole: {in_full}", "yellow")
        _show_lines(screen, lines[-_TAIL:])


def _show_lines(screen: Screen, lines: Sequence[str]) -> None:
    for line in lines:
        screen.verbatim(line, "dim" if line in _ROLE_HEADINGS else "")


def show_diff(screen: Screen, diff: str) -> None:
    """A unified diff, in which a rewritten passage has its changed words picked out."""
    runs = [
        (
            sign,
            styled("\n".join("..." if sign == "@" else line for line in run), _DIFF_STYLES[sign]),
        )
        for sign, run in groupby(diff.split("\n")[1:], lambda line: line[:1] or " ")
    ]
    for (sign, old), (next_sign, new) in pairwise(runs):
        if (sign, next_sign) == ("-", "+"):
            _pick_out_changes(old, new)
    for _, run in runs:
        screen.say(run)


def _pick_out_changes(old: Text, new: Text) -> None:
    """Take the colour off the words that both passages have, and leave it on the signs."""
    at_old = at_new = 0
    for kind, words in word_changes(*(_SIGN.sub("\t", text.plain) for text in (old, new))):
        if kind == "kept":
            old.stylize("default", at_old, at_old + len(words))
            new.stylize("default", at_new, at_new + len(words))
        at_old += len(words) * (kind != "added")
        at_new += len(words) * (kind != "removed")
    for text in (old, new):
        text.highlight_regex(_SIGN, text.style)
