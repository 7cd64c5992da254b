"""A model as the state knows it: a name, its options and its price, but no client and no key."""

from collections.abc import Iterable
from math import ceil

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, field_validator

from burnish.state.errors import InputError
from burnish.state.usage import Limits, Price, Usage
from burnish.state.value import Value


class ModelOptions(Value):
    """Set these as they are set in production."""

    temperature: NonNegativeFloat | None = None
    max_tokens: PositiveInt | None = None
    """The limit on the length of one reply."""
    top_p: PositiveFloat | None = None
    stop: tuple[str, ...] | None = None
    json_mode: bool = False
    reasoning_effort: str | None = None
    timeout: PositiveFloat | None = None
    """Seconds to wait for one reply."""

    @field_validator("stop", mode="before")
    @classmethod
    def _one_or_several(cls, stop: object) -> object:
        return [stop] if isinstance(stop, str) else stop


class Endpoint(Value):
    name: str
    """A model spec, or the description of an object that the caller supplies."""
    supplied: bool = False
    """Whether the caller has to supply the object again in order to resume."""
    options: ModelOptions = ModelOptions()
    output_limit: int
    """The limit on one reply's tokens: the user's, or else the one that Burnish starts from."""
    highest_limit: int | None = None
    """How far the limit is raised for a reply that is cut off. None for a limit that stands."""
    thinks: bool = False
    edition: str = ""
    """Tells apart two chains or deployments with one name, whose replies must not be mixed up."""
    price: Price | None = None
    context_window: int | None = None
    """The most input tokens that the model takes, where that is known."""
    min_cached_tokens: int = 1024
    """The shortest prefix that the provider caches."""

    def usage(self, input_tokens: float, output_tokens: float, cached_tokens: float = 0) -> Usage:
        """One call of this size. `cached_tokens` is a part of `input_tokens`."""
        read, written = ceil(input_tokens), ceil(output_tokens)
        cached = min(int(cached_tokens), max(0, read))
        cost = None
        if price := self.price:
            cached_price = price.input if price.cached_input is None else price.cached_input
            input_cost = (read - cached) * price.input + cached * cached_price
            cost = (input_cost + written * price.output) / 1e6
        return Usage(
            calls=1, input_tokens=read, output_tokens=written, cached_tokens=cached, cost=cost
        )

    def repriced(self, usage: Usage) -> Usage:
        """The same calls and tokens at this model's price."""
        return self.usage(usage.input_tokens, usage.output_tokens).but(calls=usage.calls)

    def cached_part(self, shared_prefix_tokens: float) -> float:
        """How much of a prefix is billed at the cached price: all, if it is long enough."""
        has_discount = self.price is not None and self.price.cached_input is not None
        is_cached = has_discount and shared_prefix_tokens >= self.min_cached_tokens
        return shared_prefix_tokens if is_cached else 0


def require_prices(cap: Limits, endpoints: Iterable[Endpoint]) -> None:
    for endpoint in endpoints:
        if cap.cost is not None and endpoint.price is None:
            raise InputError(
                f"--max-cost needs a price, and that of {endpoint.name} is unknown. "
                "Give --price IN,OUT in dollars for a million tokens."
            )
