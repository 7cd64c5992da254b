"""What a run is given but never stores: model objects, functions and hooks."""

from collections.abc import Callable
from typing import Any

from langchain_core.embeddings import Embeddings
from pydantic import InstanceOf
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
    reference_model: Any = None
    """The model that runs the starting prompt today: a spec or a chat model."""
    app: SkipJsonSchema[Any] = None
    """A compiled graph, a Runnable, or a function from a dict of prompts to one."""
    metric: SkipJsonSchema[Callable[..., Any] | None] = None
    embeddings: SkipJsonSchema[InstanceOf[Embeddings] | None] = None
    """LangChain embeddings that retrieve examples, in place of BM25."""
    cap: Limits | None = None
    """A new cap for a run that is under way."""
    on_progress: SkipJsonSchema[Callable[[Progress], None] | None] = None

    @classmethod
    def of(cls, given: object) -> Context:
        """Read a call's context. One that a parent graph passes down is not for Burnish."""
        return given if isinstance(given, Context) else Context()

    @property
    def objects(self) -> Context:
        """The part that outlasts the call that brought it."""
        return self.but(cap=None, on_progress=None)

    def overridden_by(self, other: Context) -> Context:
        return self.but(**{key: each for key, each in other if each is not None})
