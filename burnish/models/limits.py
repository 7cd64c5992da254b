"""Chooses the output limit of each attempt, where the user has not set one."""

from dataclasses import dataclass
from math import inf

from burnish.state.endpoint import Endpoint

GROWTH = 4
LOWEST_LIMIT = 256


@dataclass
class _Bounds:
    cut_off_at: int = 0
    rejected_at: float = inf


class OutputLimits:
    """Raises the limit for a reply that is cut off, and lowers it for a provider that objects."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.adjustable = endpoint.highest_limit is not None
        self._start = self._usual = endpoint.output_limit
        self._highest = endpoint.highest_limit or endpoint.output_limit
        self._bounds: dict[str, _Bounds] = {}

    def choices(self, key: str) -> list[int]:
        """The limits that are worth trying for a request, the best first."""
        bounds = self._bounds.get(key, _Bounds())
        limit = min(max(self._usual, GROWTH * bounds.cut_off_at), self._highest)
        while limit >= bounds.rejected_at:
            limit //= 2
        # The lower ones are for when the cap cannot pay for the best.
        limits = [limit]
        while limits[-1] // 2 >= self._start:
            limits.append(limits[-1] // 2)
        return [each for each in limits if each > bounds.cut_off_at]

    def cut_off_at(self, key: str) -> int:
        """The highest limit that has cut this request's reply off, or 0."""
        return self._bounds.get(key, _Bounds()).cut_off_at

    def cut_off(self, key: str, limit: int) -> None:
        self._bounds.setdefault(key, _Bounds()).cut_off_at = limit
        # Only one step for the others, since this reply may be one that never ends.
        self._usual = max(self._usual, GROWTH * min(limit, self._start))

    def give_up(self, key: str, limit: int) -> None:
        """Try no other limit for a reply that will never end."""
        self._bounds[key] = _Bounds(cut_off_at=limit, rejected_at=limit + 1)

    def lower(self, key: str, rejected: int) -> bool:
        """Avoid a limit that the provider rejected, and say whether there is a lower one."""
        if not self.adjustable or rejected // 2 < LOWEST_LIMIT:
            return False
        self._bounds.setdefault(key, _Bounds()).rejected_at = rejected
        return True

    def finished(self, key: str, limit: int, written: int) -> None:
        bounds = self._bounds.pop(key, _Bounds())
        if bounds.rejected_at < inf:
            self._usual = limit
        elif bounds.cut_off_at:
            self._usual = max(self._usual, min(limit, 2 * written))
