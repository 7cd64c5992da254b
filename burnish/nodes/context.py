"""What a run is given but never stores: model objects, functions and hooks."""

from collections.abc import Callable
from typing import Any

from pydantic.json_schema import SkipJsonSchema

from burnish.state.progress import Progress
from burnish.state.usage import Limits
from burnish.state.value import Value


class Context(Value):
    model: Any = None
    """The model that the prompt is for: a spec, a chat model, or a chain."""
    optimizer: Any = None
    """The model that writes candidates: a spec or a chat model."""
    judge: Any = None
    """The model that applies a rubric: a spec or a chat model."""
    metric: SkipJsonSchema[Callable[..., Any] | None] = None
    cap: Limits | None = None
    """A new cap for a run that is under way."""
    on_progress: SkipJsonSchema[Callable[[Progress], None] | None] = None

    def overridden_by(self, other: Any) -> "Context":
        given = dict(other or {})
        return Context.parse(
            dict(self) | {key: each for key, each in given.items() if each is not None}
        )
