"""Runs an app on one row as production would, but on a fresh thread and with nothing kept."""

import asyncio
from collections.abc import Coroutine, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Lock, Thread
from typing import Any
from uuid import uuid4

from langchain_core.callbacks import BaseCallbackHandler, CallbackManager
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config, var_child_runnable_config
from langgraph.store.base import BaseStore, GetOp, Op, PutOp, Result, SearchOp
from langgraph.store.memory import InMemoryStore

from burnish.langgraph_private import NO_CHECKPOINTER, NO_NODE_CACHE, with_store

# Threads start on demand. One that waits for room under the cap must not hold up another's reply.
MOST_THREADS = 4096


@contextmanager
def isolated(
    handler: BaseCallbackHandler, values: Mapping[str, Any], store: BaseStore | None
) -> Iterator[RunnableConfig]:
    """A config that inherits the caller's tracing, but not its step limit or its checkpoints."""
    caller = ensure_config()
    callbacks = CallbackManager.configure(caller.get("callbacks"))
    callbacks.set_handlers([handler, *map(_unstreamed, callbacks.inheritable_handlers)])
    thread = {"thread_id": str(uuid4())}
    config: RunnableConfig = {
        "callbacks": callbacks,
        "tags": caller["tags"],
        "metadata": caller["metadata"] | thread,
        "configurable": {**values, **thread, **NO_CHECKPOINTER, **NO_NODE_CACHE},
    }
    ambient = var_child_runnable_config.set(None)
    try:
        yield with_store(config, ScratchStore(store))
    finally:
        var_child_runnable_config.reset(ambient)


class ScratchStore(BaseStore):
    """Reads through to the app's own store, and keeps what is written for one row only."""

    def __init__(self, own: BaseStore | None) -> None:
        self._own = own or InMemoryStore()
        self._scratch = InMemoryStore()
        self._written: set[tuple[tuple[str, ...], str]] = set()

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._apply(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, ops)

    def _apply(self, op: Op) -> Result:
        if isinstance(op, PutOp):
            self._written.add((op.namespace, op.key))
        if isinstance(op, PutOp | GetOp):
            is_written = (op.namespace, op.key) in self._written
            return (self._scratch if is_written else self._own).batch([op])[0]
        new: Any = self._scratch.batch([op])[0]
        old: Any = self._own.batch([op])[0]
        if isinstance(op, SearchOp):
            old = [item for item in old if (item.namespace, item.key) not in self._written]
        return [*new, *(each for each in old if each not in new)][: op.limit]


class _SharedLoop:
    """One event loop for every app, because a model's async client is tied to its first loop."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._starting = Lock()

    def run(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        with self._starting:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(ThreadPoolExecutor(MOST_THREADS))
                Thread(target=self._loop.run_forever, name="burnish-apps", daemon=True).start()
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()


run_async = _SharedLoop().run


class _Unstreamed:
    """Passes every event on, but does not look like a handler that wants tokens."""

    def __init__(self, handler: BaseCallbackHandler) -> None:
        self._handler = handler

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("tap_output", "__")):
            raise AttributeError(name)
        return getattr(self._handler, name)


def _unstreamed(handler: BaseCallbackHandler) -> Any:
    """Keep models from streaming, since many endpoints then report no usage."""
    return _Unstreamed(handler) if hasattr(handler, "tap_output_iter") else handler
