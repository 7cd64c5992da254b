"""A command's streams: answers on standard output, and all else on standard error."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from rich.live import Live

from burnish.cli.live import LiveView
from burnish.cli.screen import Screen, command, styled
from burnish.report.lines import PlainLines
from burnish.report.wording import plan_facts

if TYPE_CHECKING:
    from burnish.state.plan import Plan
    from burnish.state.progress import Progress


class Status(IntEnum):
    FINISHED = 0
    GATE_FAILED = 1
    BAD_INPUT = 2
    AWAITING_REVIEW = 3
    RESUMABLE_FAILURE = 4
    INTERRUPTED = 130


class Terminal:
    """A command's two streams. It also watches a run, to learn the folder to resume."""

    def __init__(self) -> None:
        self.out, self.err = Screen(sys.stdout), Screen(sys.stderr)
        self.plan: Plan | None = None
        self._lines = PlainLines(self.err.verbatim)
        self._view = LiveView()
        self._live: Live | None = None

    @property
    def can_ask(self) -> bool:
        return self.out.is_terminal and sys.stdin is not None and sys.stdin.isatty()

    def json(self, keys: dict[str, Any]) -> None:
        self.out.verbatim(json.dumps(keys, indent=2))

    def complain(self, title: str, message: str, *, resumable: bool = False) -> None:
        self.err.gap()
        self.err.say(styled(title, "bold red") + styled(f" {message}", "not bold default"))
        if resumable and self.plan:
            self.err.say("The run is saved, with every reply that has arrived.")
            self.err.to_copy([("Carry on", command("resume", self.plan.run))])

    @contextmanager
    def working(self) -> Iterator[None]:
        """Surrounds a call to the API. What a user's metric prints stays out of the answer."""
        self._view = LiveView()
        with redirect_stdout(sys.stderr):
            try:
                yield
            finally:
                if self._live:
                    self._live.stop()
                self._live = None

    def planned(self, plan: Plan) -> None:
        first, self.plan = self.plan is None, plan
        if first:
            self.err.facts(plan_facts(plan))
            self.err.gap()

    def progressed(self, event: Progress) -> None:
        if not self.err.console.is_interactive:
            self._lines.progressed(event)
            return
        self._view.progressed(event)
        if self._live is None:
            self._live = Live(self._view, console=self.err.console, transient=True)
            self._live.start(refresh=True)
