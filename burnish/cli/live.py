"""The view of a run in progress, redrawn in place."""

from time import monotonic
from typing import TYPE_CHECKING

from rich.console import Group
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table

from burnish.cli.screen import LABEL, fact_grid, styled
from burnish.report.figures import percent
from burnish.report.wording import Fact, activity, spending
from burnish.state.counts import count

if TYPE_CHECKING:
    from burnish.state.progress import Progress

_BAR_WIDTH = 24
_ENOUGH_TO_FORECAST = 0.03


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def time_left(elapsed: float, done_before: float, done: float) -> float | None:
    """Forecast the seconds left from this process's pace. A resumed run starts part way."""
    advance = done - done_before
    return elapsed * (1 - done) / advance if advance >= _ENOUGH_TO_FORECAST else None


class LiveView:
    def __init__(self) -> None:
        self._spinner = Spinner("dots", style=LABEL)
        self._first: Progress | None = None
        self._activity = "Starting"

    def progressed(self, event: Progress) -> None:
        if self._first is None:
            self._first, self._began = event, monotonic()
        self._activity = activity(event) or self._activity
        self._left = time_left(monotonic() - self._began, self._first.done, event.done)
        self._event = event

    def __rich__(self) -> Group:
        event = self._event
        facts: list[Fact] = [("Spent", spending(event.usage, event.cap))]
        elapsed = f"{duration(monotonic() - self._began)} so far"
        top = Table.grid(padding=(0, 1))
        title = self._spinner, styled(f"{self._activity:<33}", "bold")
        if event.node == "evaluate":
            top.add_row(*title)
            return Group(top, fact_grid([*facts, ("Time", elapsed)]))
        top.add_row(*title, ProgressBar(1, event.done, _BAR_WIDTH), f"{event.done:.0%}")
        return Group(top, fact_grid([self._best(), *facts, ("Time", elapsed + self._ahead())]))

    def _best(self) -> Fact:
        event = self._event
        if event.best_score is None:
            return "Best", "not scored yet"
        among = count(event.candidates, "candidate")
        return "Best", f"{percent(event.best_score)} on search rows, among {among}"

    def _ahead(self) -> str:
        if self._event.done >= 1:
            return ", past the estimate"
        return "" if self._left is None else f", about {duration(max(1, self._left))} left"
