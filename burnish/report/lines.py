"""Progress as plain lines, for logs, pipes and notebooks."""

import sys
from collections.abc import Callable
from time import monotonic
from typing import TYPE_CHECKING, Protocol

from burnish.report.figures import percent
from burnish.report.wording import LABEL_WIDTH, activity, plan_facts, printable, spending

if TYPE_CHECKING:
    from burnish.state.plan import Plan
    from burnish.state.progress import Progress

LONGEST_SILENCE = 30
"""Seconds after which a long stage gets another line, so that a log shows the run to be alive."""


class Watcher(Protocol):
    def planned(self, plan: Plan) -> None:
        """Called once, before the first model call."""

    def progressed(self, event: Progress) -> None: ...


def _to_standard_error(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


class PlainLines:
    def __init__(self, write: Callable[[str], None] = _to_standard_error) -> None:
        self._write = write
        self._activity: str | None = None
        self._written = monotonic()

    def planned(self, plan: Plan) -> None:
        for label, text in plan_facts(plan):
            self._write(f"{label:<{LABEL_WIDTH}}{text}")

    def progressed(self, event: Progress) -> None:
        doing = activity(event)
        overdue = monotonic() - self._written > LONGEST_SILENCE
        # `plan` only leaves a stage, and still bears that stage's name.
        if not doing or event.node == "plan" or (doing == self._activity and not overdue):
            return
        self._activity, self._written = doing, monotonic()
        best = "" if event.best_score is None else f"best {percent(event.best_score)}; "
        self._write(f"{doing} ({best}{spending(event.usage, event.cap)})")
