"""Prompts and their diffs, laid out for a terminal."""

from collections.abc import Sequence

from rich.text import Text

from burnish.cli.screen import Screen, styled
from burnish.report.diffs import Line, parse_diff
from burnish.state.counts import count

MOST_LINES = 40

_ROLE_HEADINGS = ("[system]", "[user]", "[assistant]")
_SIGNS = {"added": "+", "removed": "-"}
_COLOURS = {"added": "green", "removed": "red"}


def show_prompt(screen: Screen, text: str) -> None:
    for line in text.split("\n"):
        screen.verbatim(line, "dim" if line in _ROLE_HEADINGS else "")


def show_diff(screen: Screen, diff: str) -> None:
    """Show a unified diff, with the changed words in colour."""
    show_lines(screen, parse_diff(diff))


def show_lines(screen: Screen, lines: Sequence[Line], in_full: str | None = None) -> None:
    """Show a diff's lines. At a terminal a long one is cut, if `in_full` is a command for it."""
    shown = lines[:MOST_LINES] if in_full and screen.is_terminal else lines
    screen.facts([(_sign(line), _text(line)) for line in shown], margin=2)
    if left_out := len(lines) - len(shown):
        screen.verbatim(f"... and {count(left_out, 'more line')}: {in_full}", "yellow")


def _sign(line: Line) -> Text:
    return styled(_SIGNS.get(line.kind, ""), _COLOURS.get(line.kind, ""))


def _text(line: Line) -> Text:
    if line.kind == "gap":
        return styled(line.spans[0].text, "bold") if line.spans else styled("...", "dim")
    unchanged = "dim" if line.kind == "kept" else ""
    return Text().join(styled(text, _COLOURS.get(kind, unchanged)) for kind, text in line.spans)
