"""Progress as plain lines on standard error."""

import sys
from typing import Protocol

from burnish.state.plan import Plan
from burnish.state.progress import Progress


class Watcher(Protocol):
    def planned(self, plan: Plan) -> None:
        """Called once, before the first model call."""

    def progressed(self, event: Progress) -> None: ...


class PlainLines:
    def __init__(self) -> None:
        self._stage: str | None = None

    def planned(self, plan: Plan) -> None:
        print(f"Cap: {plan.cap}. Run folder: {plan.run}", file=sys.stderr)

    def progressed(self, event: Progress) -> None:
        if event.stage != self._stage:
            self._stage = event.stage
            print(f"{event.stage or 'verify'}: {event.usage.calls} calls", file=sys.stderr)
