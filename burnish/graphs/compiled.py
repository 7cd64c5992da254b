"""A compiled graph that needs no settings from its caller."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import aclosing
from dataclasses import is_dataclass
from typing import Any, Self

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config
from langchain_core.tools import BaseTool
from langgraph.channels import LastValue
from langgraph.graph.state import CompiledStateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command
from pydantic import BaseModel

from burnish.data.task_file import make_task
from burnish.graphs.tool import DESCRIPTION, for_an_agent
from burnish.langgraph_private import checkpointer_in, is_in_parent_state, store_in, with_store
from burnish.state.result import Result
from burnish.state.task import Task

# The budget ends a search. Inside a chain, a batch or a tool, the caller's limit of 25 steps would.
RECURSION_LIMIT = 100_000


class TypedValue(LastValue[Any]):
    """Checkpointed as plain data, and read as a Pydantic model."""

    def get(self) -> Any:
        value = super().get()
        return value and self.typ.model_validate(value)


class BurnishGraph(CompiledStateGraph[Any, Any, Any, Any]):
    @classmethod
    def of(
        cls, graph: CompiledStateGraph[Any, Any, Any, Any], result: type[Result] = Result
    ) -> Self:
        parts = {key: each for key, each in vars(graph).items() if key != "__orig_class__"}
        parts["channels"] = graph.channels | {"result": TypedValue(result, "result")}
        return cls(**parts)

    def as_tool(
        self,
        args_schema: type[BaseModel] | None = None,
        *,
        name: str | None = None,
        description: str | None = None,
        arg_types: dict[str, type] | None = None,
        task: Mapping[str, Any] | None = None,
    ) -> BaseTool:
        """Make a tool whose caller can name no file, code or model, and can only lower the cap.

        `task` has the keys that you fix, such as `data`, `metric` and `max_cost`.
        """
        return for_an_agent(self, task or {}).as_tool(
            args_schema,
            name=name or self.name,
            description=description or DESCRIPTION,
            arg_types=arg_types,
        )

    def stream(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> Iterator[Any]:
        return super().stream(*self._settled(input, config, options), **options)

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> AsyncIterator[Any]:
        # Many inline rows take long enough to check that they would hold up an event loop.
        settled = await asyncio.to_thread(self._settled, input, config, options)
        async with aclosing(super().astream(*settled, **options)) as chunks:  # type: ignore[type-var]
            async for chunk in chunks:
                yield chunk

    def _settled(
        self, input: Any, config: RunnableConfig | None, options: dict[str, Any]
    ) -> tuple[Any, RunnableConfig]:
        """Lift the step limit, checkpoint before each step, and make the input plain data."""
        config = ensure_config(config)
        checkpointer = self.checkpointer or checkpointer_in(config)
        if options.get("durability") is None and checkpointer:
            options["durability"] = "sync"
        if self.store:
            # LangGraph would use the parent's store, even where the parent has none.
            config = with_store(config, self.store)
        elif not checkpointer and not store_in(config):
            # Such a run cannot be resumed, so its rows need last only as long as this call.
            config = with_store(config, InMemoryStore())
        if (keys := _keys_of(input)) is not None:
            # A subgraph is handed all of its parent's state. Any other unknown key is a mistake.
            keys = {
                key: each
                for key, each in keys.items()
                if key in Task.model_fields or not is_in_parent_state(key, config)
            }
            # Every key is written, so that none is left over from the thread's last run.
            input = make_task(keys).model_dump(mode="json")
        return input, config | {"recursion_limit": RECURSION_LIMIT}


def _keys_of(input: Any) -> dict[str, Any] | None:
    """A new task's keys, from any form of state. None for an input that resumes."""
    if isinstance(input, Mapping | BaseModel):
        return dict(input)
    return vars(input) if is_dataclass(input) and not isinstance(input, Command) else None
