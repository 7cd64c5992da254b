"""Turns a component into a LangGraph node: hands it a runtime, and records what it did."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event
from typing import Any, Protocol

from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.config import get_config
from langgraph.runtime import Runtime, get_runtime
from pydantic_core import to_jsonable_python

from burnish.langgraph_private import checkpointer_in
from burnish.nodes.prepare import Start, prepare
from burnish.runtime.context import Context
from burnish.runtime.factory import Persistence, RuntimeFactory
from burnish.runtime.node_runtime import NodeRuntime
from burnish.state.errors import BurnishError
from burnish.state.progress import Progress
from burnish.state.search import Search, Update
from burnish.state.setup import Setup
from burnish.state.task import Task
from burnish.state.usage import Usage

Component = Callable[[Search, NodeRuntime], Update]


class Policy(Protocol):
    """An operator's limits on what callers may ask for. Both methods raise InputError."""

    def prepare(self, task: Task, context: Context) -> Start:
        """The start of the task, as it may run."""

    def check(self, state: Search, context: Context) -> Setup:
        """The setup as it may run. Asked at every step: a caller can edit the state in between."""


@dataclass(frozen=True)
class NodeAdapter:
    factory: RuntimeFactory
    policy: Policy | None = None

    def prepare(self, task: Task, runtime: Runtime[Any]) -> Update:
        """Start afresh, and clear the input, so that a thread can be used again."""
        given = Context.of(runtime.context)
        context = self.factory.defaults.overridden_by(given)
        start = self.policy.prepare(task, context) if self.policy else prepare(task, context)
        setup = start.state.setup
        self.factory.connect(setup, self.factory.context(setup, given))
        start.save_rows(self.factory.record(setup, _persistence(runtime)))
        return as_plain_data(dict(Task()) | dict(start.state))

    def node(self, component: Component) -> Runnable[Search, Update]:
        def run(state: Search) -> Update:
            return self._run(component, state, Event())

        async def arun(state: Search) -> Update:
            # Cancelling a task does not stop its thread, which would go on spending.
            cancelled = Event()
            try:
                return await asyncio.to_thread(self._run, component, state, cancelled)
            finally:
                cancelled.set()

        return _Node(run, arun, name=component.__name__)

    def _run(self, component: Component, state: Search, cancelled: Event) -> Update:
        runtime: Runtime[Any] = get_runtime()
        context = self.factory.context(state.setup, Context.of(runtime.context))
        setup = state.setup.with_cap(context.cap) if context.cap else state.setup
        if self.policy:
            setup = self.policy.check(state.but(setup=setup), context)
        update: Update = {} if setup == state.setup else {"setup": setup}
        state = state.but(setup=setup)

        def report(usage: Usage) -> None:
            if cancelled.is_set():
                raise BurnishError("The run was cancelled.")
            event = Progress.of(component.__name__, state, usage)
            runtime.stream_writer(event)
            if context.on_progress:
                context.on_progress(event)

        node_runtime = self.factory.runtime(state, context, _persistence(runtime), report)
        try:
            update |= component(state, node_runtime)
        except BurnishError:
            # Whoever resumes may bring a new key.
            self.factory.sessions.of(setup).disconnect()
            raise
        return as_plain_data(node_runtime.recorded(update) | {"node": component.__name__})


class _Node(RunnableLambda[Search, Update]):
    """Has no runnables inside it, which spares LangChain reading its source to look for some."""

    deps: list[Runnable[Any, Any]] = []

    def __repr__(self) -> str:
        return str(self.name)


def as_plain_data(update: Update) -> Update:
    """Convert an update to plain data, which no renamed class can break."""
    return {key: to_jsonable_python(value) for key, value in update.items()}


def _persistence(runtime: Runtime[Any]) -> Persistence:
    return Persistence(runtime.store, checkpointer_in(get_config()))
