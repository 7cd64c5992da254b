"""A compiled graph that needs no settings from its caller."""

from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any, Self

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config
from langgraph.graph.state import CompiledStateGraph

from burnish.data.task_file import make_task
from burnish.state.task import Task

# The budget ends a search. Inside a chain, a batch or a tool, the caller's limit of 25 steps would.
RECURSION_LIMIT = 100_000


class BurnishGraph(CompiledStateGraph[Any, Any, Any, Any]):
    @classmethod
    def of(cls, graph: CompiledStateGraph[Any, Any, Any, Any]) -> Self:
        return cls(**{key: each for key, each in vars(graph).items() if key != "__orig_class__"})

    def stream(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> Iterator[Any]:
        return super().stream(*self._settled(input, config, options), **options)

    def astream(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> AsyncIterator[Any]:
        return super().astream(*self._settled(input, config, options), **options)

    def _settled(
        self, input: Any, config: RunnableConfig | None, options: dict[str, Any]
    ) -> tuple[Any, RunnableConfig]:
        """Lift the step limit, checkpoint before each step, and make the input plain data."""
        config = ensure_config(config)
        inherited = config["configurable"].get("__pregel_checkpointer")
        if options.get("durability") is None and (self.checkpointer or inherited):
            options["durability"] = "sync"
        if isinstance(input, Mapping | Task):
            keys = dict(input)
            if "__pregel_task_id" in config["configurable"]:
                # As a subgraph, this is handed the whole of its parent's state.
                keys = {key: each for key, each in keys.items() if key in Task.model_fields}
            # Every key is written, so that none is left over from the thread's last run.
            input = make_task(keys).model_dump(mode="json")
        return input, config | {"recursion_limit": RECURSION_LIMIT}
