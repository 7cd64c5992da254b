"""Prompts and their differences, laid out for reading."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from rich.text import Text

from burnish.cli.screen import Screen, styled
from burnish.report.changes import word_changes

_ROLE_HEADINGS = ("[system]", "[user]", "[assistant]")
_DIFF_STYLES = {"+": "green", "-": "red"}
_MOST_LINES, _HEAD, _TAIL = 60, 26, 12
_SLACK = 8
"""How far a cut may move, so that it falls between two examples."""


def show_prompt(screen: Screen, text: str, in_full: str | None = None) -> None:
    """At a terminal, a long prompt loses its middle if `in_full` names the command that has it."""
    lines = text.split("\n")
    if not (in_full and screen.is_terminal and len(lines) > _MOST_LINES):
        _show_lines(screen, lines)
        return
    turns = [at for at, line in enumerate(lines) if line == "[user]"]
    cut = next((at for at in turns if _HEAD - _SLACK <= at <= _HEAD), _HEAD)
    last = len(lines) - _TAIL
    rest = next((at for at in turns if last <= at <= last + _SLACK), last)
    _show_lines(screen, lines[:cut])
    screen.verbatim(
        f"... {rest - cut:,} lines are left out. To copy them all:\n{in_full}\n", "yellow"
    )
    _show_lines(screen, lines[rest:])


def _show_lines(screen: Screen, lines: Sequence[str]) -> None:
    for line in lines:
        screen.verbatim(line, "dim" if line in _ROLE_HEADINGS else "")


def show_diff(screen: Screen, diff: str) -> None:
    """A unified diff, in which a rewritten passage has its changed words picked out."""
    runs = []
    for sign, lines in groupby(diff.split("\n")[1:], lambda line: line[:1]):
        passage = "..." if sign == "@" else "\n".join(line[1:] for line in lines)
        runs.append((sign.strip("@"), styled(passage, _DIFF_STYLES.get(sign, "dim"))))
    for (sign, old), (next_sign, new) in pairwise(runs):
        if (sign, next_sign) == ("-", "+"):
            _uncolour_shared_words(old, new)
    signed = [
        (styled(sign, _DIFF_STYLES.get(sign, "")), line)
        for sign, passage in runs
        for line in passage.split(allow_blank=True)
    ]
    screen.facts(signed, margin=2)


def _uncolour_shared_words(old: Text, new: Text) -> None:
    at_old = at_new = 0
    for kind, words in word_changes(old.plain, new.plain):
        if kind == "kept":
            old.stylize("default", at_old, at_old + len(words))
            new.stylize("default", at_new, at_new + len(words))
        at_old += len(words) * (kind != "added")
        at_new += len(words) * (kind != "removed")
