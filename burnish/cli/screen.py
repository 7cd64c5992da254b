"""The one way to an output stream. What passes through is text, never markup or a control code."""

import os
from collections.abc import Iterable, Sequence
from typing import TextIO

from rich.console import Console, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from burnish.report.figures import percent
from burnish.report.wording import LABEL_WIDTH, Fact, printable
from burnish.report.wording import command as command

Cell = str | Text

LABEL = "cyan"
_UNWRAPPED = 100_000


def styled(text: Cell, style: str = "") -> Text:
    return text if isinstance(text, Text) else Text(printable(text), style)


def score_cell(score: float | None) -> str:
    return "" if score is None else percent(score)


def fact_grid(facts: Iterable[tuple[Cell, Cell]], margin: int = LABEL_WIDTH) -> Table:
    grid = Table.grid()
    grid.add_column(style=LABEL, min_width=margin, no_wrap=True)
    grid.add_column(overflow="fold")
    for label, text in facts:
        grid.add_row(styled(label), styled(text))
    return grid


class Screen:
    """An output stream: styled and wrapped at a terminal, and plain lines anywhere else."""

    def __init__(self, stream: TextIO) -> None:
        self.is_terminal = stream.isatty()
        self.console = Console(
            file=stream,
            force_terminal=self.is_terminal,
            width=None if self.is_terminal else _UNWRAPPED,
            markup=False,
            emoji=False,
            highlight=False,
        )
        self._stream = stream
        self._in_paragraph = False

    def say(self, text: Cell, style: str = "") -> None:
        self._show(styled(text, style))

    def gap(self) -> None:
        """A blank line, unless there is one already or nothing stands above it."""
        if self._in_paragraph:
            self._write("\n")
        self._in_paragraph = False

    def heading(self, title: str, aside: str = "") -> None:
        self.gap()
        self.say(styled(title, "bold") + styled(aside and f"  {aside}", "not bold dim"))

    def rule(self) -> None:
        if self.is_terminal:
            self._show(Rule(style="dim"))

    def facts(self, facts: Sequence[tuple[Cell, Cell]], margin: int = LABEL_WIDTH) -> None:
        """Each text with its label in the margin."""
        if facts:
            self._show(fact_grid(facts, margin))

    def table(self, rows: Iterable[Sequence[Cell]], header: Sequence[str], align: str) -> None:
        """`align` has a `<` or a `>` for each column. The last `<` column gives way when narrow."""
        table = Table(box=None, pad_edge=False, header_style=LABEL)
        for at, (title, side) in enumerate(zip(header, align, strict=True)):
            table.add_column(
                styled(title),
                justify="left" if side == "<" else "right",
                no_wrap=side == ">" or (at != align.rfind("<") and align.count("<") != len(align)),
                overflow="fold",
            )
        for row in rows:
            table.add_row(*map(styled, row))
        self._show(table)

    def verbatim(self, text: str, style: str = "") -> None:
        """Text to be copied. The terminal wraps it, so that it gains no line break."""
        self._write(self._painted(text, style) + "\n")

    def to_copy(self, facts: Iterable[Fact]) -> None:
        """Labelled commands and paths, each on one line however long."""
        for label, text in facts:
            self._write(self._painted(label.ljust(LABEL_WIDTH), LABEL))
            self.verbatim(text)

    def ask(self, question: Cell) -> str:
        self._write(self._rendered(styled(question)).rstrip("\n"))
        return input().strip()

    def export(self, text: str) -> None:
        """Write text byte for byte, unless a terminal would act on it."""
        if self.is_terminal:
            self.verbatim(text)
        else:
            self._send(text.encode())

    def _painted(self, text: str, style: str) -> str:
        return self._rendered(styled(text, style)).removesuffix("\n") if style else printable(text)

    def _rendered(self, text: Text) -> str:
        with self.console.capture() as capture:
            self.console.print(text, soft_wrap=True)
        return capture.get()

    def _show(self, renderable: RenderableType) -> None:
        with self.console.capture() as capture:
            self.console.print(renderable)
        self._write("\n".join(line.rstrip() for line in capture.get().split("\n")))

    def _write(self, text: str) -> None:
        self._in_paragraph = True
        self._send(text.encode(self.console.encoding, "backslashreplace"))

    def _send(self, data: bytes) -> None:
        try:
            self._stream.flush()
            self._stream.buffer.write(data)
            self._stream.flush()
        except BrokenPipeError:
            # A reader that has seen enough neither stops a paid run nor changes its exit status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
