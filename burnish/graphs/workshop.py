"""Turns a component into a LangGraph node: gives it a lab, and records what it spent."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, Protocol

from langgraph.runtime import DEFAULT_RUNTIME, Runtime
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore
from pydantic_core import to_jsonable_python

from burnish.models.client import Client
from burnish.models.gateway import Gateway
from burnish.models.ledger import Ledger
from burnish.models.specs import connect, name_of
from burnish.nodes.context import Context
from burnish.nodes.lab import Lab
from burnish.nodes.prepare import OWN_METRIC, prepare
from burnish.scoring.metrics import Metric, load_metric, user_metric
from burnish.state.errors import InputError
from burnish.state.progress import Progress
from burnish.state.search import Search, Update
from burnish.state.setup import Role, Setup
from burnish.state.task import Task

Component = Callable[[Search, Lab], Update]

RUNS_KEPT_CONNECTED = 32


class Policy(Protocol):
    """An operator's limits on what callers may ask for."""

    def admit(self, task: Task, context: Context) -> Task:
        """The task as it may run. Raises InputError if it may not."""

    def check(self, setup: Setup) -> None:
        """Asked at every step, because a caller can edit the state in between."""


@dataclass
class Workshop:
    defaults: Context
    policy: Policy | None = None
    _spare_store: BaseStore = field(default_factory=InMemoryStore)
    _clients: OrderedDict[str, dict[Role, Client]] = field(default_factory=OrderedDict)
    _lock: Lock = field(default_factory=Lock)

    def prepare(self, task: Task, runtime: Runtime[Any]) -> Update:
        """Start afresh, and clear the input, so that a thread can be used again."""
        context = self.defaults.overridden_by(runtime.context)
        if self.policy:
            task = self.policy.admit(task, context)
        state = prepare(task, context)
        self.connect(state.setup, context)
        return plain(dict(Task()) | dict(state))

    def connect(self, setup: Setup, context: Context) -> dict[Role, Client]:
        """A run's clients. They last from step to step, with what they learnt of the provider."""
        with self._lock:
            if setup.run_id not in self._clients:
                self._clients[setup.run_id] = {
                    role: connect(endpoint, _supplied(setup, role, context), setup.concurrency)
                    for role, endpoint in setup.endpoints.items()
                }
            self._clients.move_to_end(setup.run_id)
            if len(self._clients) > RUNS_KEPT_CONNECTED:
                self._clients.popitem(last=False)
            return self._clients[setup.run_id]

    def node(self, name: str, component: Component) -> Callable[[Search, Runtime[Any]], Update]:
        def run(state: Search, runtime: Runtime[Any]) -> Update:
            try:
                return self._run(name, component, state, runtime)
            except Exception:
                # Whoever resumes may bring a new key, or a new model object.
                self._clients.pop(state.setup.run_id, None)
                raise

        run.__doc__ = component.__doc__
        return run

    def lab(
        self, name: str, state: Search, context: Context, runtime: Runtime[Any] = DEFAULT_RUNTIME
    ) -> Lab:
        setup = state.setup
        ledger = Ledger(runtime.store or self._spare_store, setup.run_id, setup.budget.cap)

        def report() -> None:
            event = Progress.of(name, state, ledger.account.paid)
            runtime.stream_writer(event)
            if context.on_progress:
                context.on_progress(event)

        report()
        gateway = Gateway(
            setup.endpoints, lambda role: self.connect(setup, context)[role], ledger, report
        )
        lab = Lab(state, gateway, metric_for(setup, context))
        if name not in ("verify", "evaluate"):
            # Even a wrong estimate then cannot spend what the final comparison needs.
            ledger.cap = ledger.cap.less(lab.purse.verification(state.best))
        return lab

    def _run(self, name: str, component: Component, state: Search, runtime: Runtime[Any]) -> Update:
        context = self.defaults.overridden_by(runtime.context)
        changes = {"setup": state.setup.with_cap(context.cap)} if context.cap else {}
        state = state.but(**changes)
        if self.policy:
            self.policy.check(state.setup)
        lab = self.lab(name, state, context, runtime)
        return plain(changes | component(state, lab) | {"spent": lab.purse.spent})


def plain(update: Update) -> Update:
    """Checkpoints hold plain data, which no renamed class can break. Callers get the result."""
    return {
        key: value if key == "result" else to_jsonable_python(value)
        for key, value in update.items()
    }


def metric_for(setup: Setup, context: Context) -> Metric | None:
    if setup.metric == OWN_METRIC:
        if context.metric is None:
            raise InputError("This run has a metric function. Resume it from Python, with metric=.")
        return user_metric(context.metric)
    if setup.metric == "judge":
        return None
    # Until a model has written the answers there is no telling what kind they are.
    return load_metric("f1" if setup.metric == "auto" else setup.metric, setup.labels)


def _supplied(setup: Setup, role: Role, context: Context) -> Any:
    """The object for a role, which may be the one given for the role that it defaults to."""
    endpoint = setup.endpoints[role]
    if not endpoint.supplied:
        return None
    offers = {"judge": context.judge, "optimizer": context.optimizer, "model": context.model}
    for offer in list(offers.values())[list(offers).index(role) :]:
        if offer is not None and name_of(offer) == endpoint.name:
            return offer
    raise InputError(
        f"This run was given {endpoint.name} as an object. Resume it from Python, with {role}=."
    )
