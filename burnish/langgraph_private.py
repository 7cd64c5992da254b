"""Every use of a name that LangGraph does not publish.

pyproject.toml holds LangGraph to the minor version that these were tested on.
"""

from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore

_CHECKPOINTER, _READ, _RUNTIME = "__pregel_checkpointer", "__pregel_read", "__pregel_runtime"

NO_CHECKPOINTER = {_CHECKPOINTER: None}
"""Put in `configurable`, this makes a graph ignore the checkpointer that it was compiled with."""
NO_NODE_CACHE = {"__pregel_cache": None}
"""The same for its cache of nodes' results, whose keys leave out the context."""


def checkpointer_in(config: RunnableConfig) -> BaseCheckpointSaver[Any] | None:
    """The checkpointer of the graph that is running, or of its parent."""
    saver: BaseCheckpointSaver[Any] | None = config["configurable"].get(_CHECKPOINTER)
    return saver


def store_in(config: RunnableConfig) -> BaseStore | None:
    """The store of the parent graph, if there is one."""
    runtime: Runtime[Any] | None = config["configurable"].get(_RUNTIME)
    return runtime.store if runtime else None


def with_store(config: RunnableConfig, store: BaseStore) -> RunnableConfig:
    """A config under which a graph uses this store, whatever its parent has."""
    runtime = config["configurable"].get(_RUNTIME) or Runtime()
    configurable = config["configurable"] | {_RUNTIME: runtime.override(store=store)}
    return {**config, "configurable": configurable}


def is_in_parent_state(key: str, config: RunnableConfig) -> bool:
    try:
        config["configurable"][_READ]([key])
    except KeyError:
        return False
    return True
