"""What model calls cost, and how much a run may spend."""

from collections.abc import Iterable
from math import ceil, inf

from pydantic import NonNegativeFloat

from burnish.state.counts import count
from burnish.state.value import Value


class Usage(Value):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    """The part of `input_tokens` that the provider read from its prompt cache."""
    cost: float | None = 0.0
    """In dollars. None once any call's price is unknown."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Usage) -> Usage:
        return total([self, other])

    def __mul__(self, times: float) -> Usage:
        if not times:
            return Usage()
        return Usage(
            calls=ceil(round(self.calls * times, 6)),
            input_tokens=ceil(round(self.input_tokens * times, 6)),
            output_tokens=ceil(round(self.output_tokens * times, 6)),
            cached_tokens=ceil(round(self.cached_tokens * times, 6)),
            cost=None if self.cost is None else self.cost * times,
        )


def total(usages: Iterable[Usage], less: Iterable[Usage] = ()) -> Usage:
    """Add usages up. This builds one object in all, because the ledger does it at every call."""
    calls = read = written = cached = 0
    cost: float | None = 0.0
    for sign, group in ((1, usages), (-1, less)):
        for each in group:
            calls += sign * each.calls
            read += sign * each.input_tokens
            written += sign * each.output_tokens
            cached += sign * each.cached_tokens
            cost = None if cost is None or each.cost is None else cost + sign * each.cost
    return Usage(
        calls=calls, input_tokens=read, output_tokens=written, cached_tokens=cached, cost=cost
    )


class Price(Value):
    """Dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None
    """For input that is read from the provider's prompt cache. None where there is no discount."""
    cache_write: NonNegativeFloat | None = None
    """For input that is written to that cache. None where there is no surcharge."""
    hour_cache_write: NonNegativeFloat | None = None
    """For input that is written to be kept for an hour."""

    def surcharge(self, written: int, written_for_an_hour: int) -> float:
        """The dollars that writing these tokens to the cache adds to their price as input."""
        usual = self.cache_write or self.input
        for_an_hour = self.hour_cache_write or usual
        extra = written * (usual - self.input) + written_for_an_hour * (for_an_hour - self.input)
        return max(0, extra) / 1e6


class Limits(Value):
    """A ceiling on each measure of spending. None leaves that measure free."""

    calls: int | None = None
    tokens: int | None = None
    cost: float | None = None

    def times(self, usage: Usage) -> float:
        """How many times over these limits pay for `usage`."""
        pairs = [(self.calls, usage.calls), (self.tokens, usage.tokens), (self.cost, usage.cost)]
        ratios = [limit / used for limit, used in pairs if limit is not None and used]
        return min(ratios, default=inf)

    def allow(self, usage: Usage) -> bool:
        return self.times(usage) >= 1

    def less(self, usage: Usage) -> Limits:
        return Limits(
            calls=None if self.calls is None else self.calls - usage.calls,
            tokens=None if self.tokens is None else self.tokens - usage.tokens,
            cost=None if self.cost is None else self.cost - (usage.cost or 0),
        )

    def scaled(self, factor: float) -> Limits:
        return Limits(
            calls=None if self.calls is None else int(self.calls * factor),
            tokens=None if self.tokens is None else int(self.tokens * factor),
            cost=None if self.cost is None else self.cost * factor,
        )

    def lowered_to(self, other: Limits) -> Limits:
        """The lower of the two limits on each measure."""
        lowest = {
            measure: min((each for each in (mine, theirs) if each is not None), default=None)
            for (measure, mine), (_, theirs) in zip(self, other, strict=True)
        }
        return Limits.model_validate(lowest)

    def __bool__(self) -> bool:
        return (self.calls, self.tokens, self.cost) != (None, None, None)

    def __str__(self) -> str:
        dollars = "${:,.2f}" if self.cost == round(self.cost or 0, 2) else "${:g}"
        nouns = [(self.calls, "call"), (self.tokens, "token")]
        parts = [count(limit, noun) for limit, noun in nouns if limit is not None]
        return ", ".join(parts if self.cost is None else [*parts, dollars.format(self.cost)])
