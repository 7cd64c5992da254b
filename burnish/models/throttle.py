"""How many calls a provider is given at once, and when it is left alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition
from time import monotonic

from burnish.models.faults import Fault

LONGEST_WAIT = 300
# With the waits below, that is half a minute of an outage, or three minutes of a rate limit.
STRIKES = {"outage": 8, "rate limit": 22}


class Throttle:
    """Halves its width at a fault and widens again with each success, as TCP does."""

    def __init__(self, width: int) -> None:
        self.widest = width
        self._width = float(width)
        self._active = 0
        self._strikes = 0
        self._struck_at = self._open_at = 0.0
        self._changed = Condition()

    @contextmanager
    def slot(self) -> Iterator[float]:
        """Wait for a turn, and give the time at which it began."""
        with self._changed:
            while (pause := self._open_at - monotonic()) > 0 or self._active >= int(self._width):
                self._changed.wait(pause if pause > 0 else None)
            self._active += 1
        try:
            yield monotonic()
        finally:
            with self._changed:
                self._active -= 1
                self._changed.notify_all()

    def succeed(self) -> None:
        with self._changed:
            self._strikes = 0
            self._width = min(self.widest, self._width + 1 / self._width)

    def back_off(self, fault: Fault, began: float) -> bool:
        """Slow down, and say whether another attempt is worth making."""
        with self._changed:
            # Calls that were in flight together fail together, and count as one strike.
            if began > self._struck_at:
                self._struck_at = monotonic()
                self._strikes += 1
                self._width = max(1, self._width / 2) if self._strikes == 1 else 1
            wait = fault.retry_after
            if wait is None:
                wait = min(10, 0.1 * 3 ** (self._strikes - 1))
            if self._strikes >= STRIKES[fault.kind] or wait > LONGEST_WAIT:
                self.reopen()
                return False
            self._open_at = max(self._open_at, monotonic() + wait)
            return True

    def reopen(self) -> None:
        """End the pause, so that waiting calls can see that they are no longer wanted."""
        with self._changed:
            self._open_at = 0
            self._changed.notify_all()
