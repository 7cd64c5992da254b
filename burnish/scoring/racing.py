"""Who stays in a race, and who wins it. Every racer has met the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum, hypot, log, sqrt

# In standard errors. Dropping a good challenger costs little, so that takes less evidence.
BEHIND = 1.3
DECISIVE = 2.5
CLEAR_LEAD = 1.05
PROMISING = 0.5
# On fewer rows than this no lead can be clear, so any lead counts.
FEW_ROWS = 12


@dataclass(frozen=True)
class Racer:
    id: int
    scores: Sequence[float]
    length: int

    @property
    def rank(self) -> tuple[float, int, int]:
        """On a tie the shorter prompt wins, and then the older one."""
        return round(fsum(self.scores), 9), -self.length, -self.id

    def lead_over(self, rival: "Racer") -> float:
        """The lead in standard errors of the paired difference."""
        changes = [mine - theirs for mine, theirs in zip(self.scores, rival.scores, strict=True)]
        return round(fsum(changes), 9) / (hypot(*changes) or 1)


def survivors(holder: Racer, challengers: Sequence[Racer], rows_left: int) -> list[Racer]:
    """The challengers that are worth another block."""
    front = max([holder, *challengers], key=lambda racer: racer.rank)
    past_half = rows_left <= len(holder.scores)
    return [
        racer
        for racer in challengers
        if front.lead_over(racer) < BEHIND and not (past_half and holder.lead_over(racer) > 0)
    ]


def decided(holder: Racer, challengers: Sequence[Racer]) -> bool:
    return len(challengers) == 1 and challengers[0].lead_over(holder) >= DECISIVE


def promising(holder: Racer, challengers: Sequence[Racer]) -> bool:
    return any(racer.lead_over(holder) >= PROMISING for racer in challengers)


def winner(holder: Racer, challengers: Sequence[Racer], entered: int, rows_left: int) -> Racer:
    """A longer prompt has to earn its tokens with a clear lead. A shorter one need only tie."""
    # The more that entered, the further ahead the luckiest of them is.
    clear = CLEAR_LEAD * sqrt(1 + log(entered)) if len(holder.scores) >= FEW_ROWS else 1e-9
    # A race that the budget cut short has not shown a tie.
    tie = clear if rows_left else 0
    worthy = [
        racer
        for racer in challengers
        if racer.lead_over(holder) >= (tie if racer.length < holder.length else clear)
    ]
    return max(worthy, key=lambda racer: racer.rank, default=holder)
