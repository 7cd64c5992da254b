"""Turns a component into a LangGraph node: gives it a lab, and records what it spent."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event
from typing import Any, Protocol

from langchain_core.runnables import Runnable
from langgraph._internal._runnable import RunnableCallable
from langgraph.runtime import DEFAULT_RUNTIME, Runtime
from langgraph.store.base import BaseStore
from pydantic_core import to_jsonable_python

from burnish.graphs.logbook import Logbook
from burnish.graphs.sessions import Sessions
from burnish.models.gateway import Gateway
from burnish.models.ledger import Ledger
from burnish.nodes.context import Context
from burnish.nodes.lab import Lab
from burnish.nodes.prepare import OWN_METRIC, prepare
from burnish.scoring.metrics import Metric, load_metric, user_metric
from burnish.state.errors import BurnishError, InputError
from burnish.state.progress import Progress
from burnish.state.search import Search, Update
from burnish.state.setup import Setup
from burnish.state.task import Task

Component = Callable[[Search, Lab], Update]


class Policy(Protocol):
    """An operator's limits on what callers may ask for. Both methods raise InputError."""

    def admit(self, task: Task, context: Context) -> Task:
        """The task as it may run."""

    def check(self, setup: Setup) -> Setup:
        """The setup as it may run. Asked at every step: a caller can edit the state in between."""


@dataclass
class Workshop:
    defaults: Context
    policy: Policy | None = None
    _sessions: Sessions = field(default_factory=Sessions)

    def prepare(self, task: Task, runtime: Runtime[Any]) -> Update:
        """Start afresh, and clear the input, so that a thread can be used again."""
        given = Context.of(runtime.context)
        context = self.defaults.overridden_by(given)
        if self.policy:
            task = self.policy.admit(task, context)
        state = prepare(task, context)
        self.connect(state.setup, context)
        self._sessions.of(state.setup).context = given.objects
        return plain(dict(Task()) | dict(state))

    def connect(self, setup: Setup, context: Context) -> None:
        """Set up a run's clients, so that a missing key or object shows before any call."""
        for role in setup.endpoints:
            self._sessions.of(setup).client(setup, role, context)

    def node(self, name: str, component: Component) -> Runnable[Search, Update]:
        def run(state: Search, runtime: Runtime[Any]) -> Update:
            return self._run(name, component, state, runtime)

        async def arun(state: Search, runtime: Runtime[Any]) -> Update:
            # Cancelling a task does not stop its thread, which would go on spending.
            cancelled = Event()
            try:
                return await asyncio.to_thread(
                    self._run, name, component, state, runtime, cancelled
                )
            finally:
                cancelled.set()

        return RunnableCallable(run, arun, name=name, trace=False)

    def lab(
        self,
        name: str,
        state: Search,
        context: Context,
        runtime: Runtime[Any] = DEFAULT_RUNTIME,
        cancelled: Event | None = None,
    ) -> Lab:
        setup, session = state.setup, self._sessions.of(state.setup)
        ledger = Ledger(self._store(setup, runtime), setup.run_id, setup.budget.cap)
        ledger.catch_up(state.spent)

        def report() -> None:
            if cancelled and cancelled.is_set():
                raise BurnishError("The run was cancelled.")
            event = Progress.of(name, state, ledger.account.paid)
            runtime.stream_writer(event)
            if context.on_progress:
                context.on_progress(event)

        report()
        gateway = Gateway(
            setup.endpoints, lambda role: session.client(setup, role, context), ledger, report
        )
        lab = Lab(state, gateway, metric_for(setup, context))
        if name not in ("verify", "evaluate"):
            # Even a wrong estimate then cannot spend what the final comparison needs.
            ledger.cap = ledger.cap.less(lab.purse.verification(state.best))
        return lab

    def _run(
        self,
        name: str,
        component: Component,
        state: Search,
        runtime: Runtime[Any],
        cancelled: Event | None = None,
    ) -> Update:
        session = self._sessions.of(state.setup)
        given = session.context.overridden_by(Context.of(runtime.context))
        session.context = given.objects
        context = self.defaults.overridden_by(given)
        setup = state.setup.with_cap(context.cap) if context.cap else state.setup
        if self.policy:
            setup = self.policy.check(setup)
        changes: Update = {} if setup == state.setup else {"setup": setup}
        state = state.but(**changes)

        logbook = Logbook(self._store(setup, runtime), setup.run_id)
        if name == "verify":
            state = logbook.entering_test(state)
        lab = self.lab(name, state, context, runtime, cancelled)
        try:
            changes |= component(state, lab)
        except BurnishError:
            # Whoever resumes may bring a new key.
            session.disconnect()
            raise
        lab.gateway.ledger.record(lab.purse.spent)
        return plain(changes | {"spent": lab.purse.spent, "skipped": lab.skipped, "node": name})

    def _store(self, setup: Setup, runtime: Runtime[Any]) -> BaseStore:
        return runtime.store or self._sessions.of(setup).spare_store


def plain(update: Update) -> Update:
    """Checkpoints hold plain data, which no renamed class can break."""
    return {key: to_jsonable_python(value) for key, value in update.items()}


def metric_for(setup: Setup, context: Context) -> Metric | None:
    if setup.metric == OWN_METRIC:
        if context.metric is None:
            raise InputError("This run has a metric function. Resume it from Python, with metric=.")
        return user_metric(context.metric)
    if setup.metric == "judge":
        return None
    # Until a model has written the answers there is no telling what kind they are.
    return load_metric("f1" if setup.metric == "auto" else setup.metric, setup.labels)
