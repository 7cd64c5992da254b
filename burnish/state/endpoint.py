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
    thinks: bool = False
    edition: str = ""
    """Tells apart two chains with one name, whose replies must not be mixed up."""
    price: Price | None = None

    def usage(self, input_tokens: float, output_tokens: float) -> Usage:
        """One call of this size."""
        read, written = ceil(input_tokens), ceil(output_tokens)
        cost = self.price and (read * self.price.input + written * self.price.output) / 1e6
        return Usage(calls=1, input_tokens=read, output_tokens=written, cost=cost)


def require_prices(cap: Limits, endpoints: Iterable[Endpoint]) -> None:
    for endpoint in endpoints:
        if cap.cost is not None and endpoint.price is None:
            raise InputError(
                f"--max-cost needs a price, and that of {endpoint.name} is unknown. "
                "Give --price IN,OUT in dollars for a million tokens."
            )
