"""Builds each step's runtime from the state, the caller's objects and the graph's storage."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore

from burnish.models.gateway import Gateway
from burnish.models.ledger import Ledger
from burnish.runtime.context import Context
from burnish.runtime.grading import metric_for
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.record import InCheckpointer, InStore, Record
from burnish.runtime.sessions import Sessions, program_for
from burnish.state.embeddings import supply
from burnish.state.search import Search
from burnish.state.setup import Setup
from burnish.state.usage import Usage


@dataclass(frozen=True)
class Persistence:
    """What a graph was compiled with, or inherits."""

    store: BaseStore | None = None
    checkpointer: BaseCheckpointSaver[Any] | None = None


@dataclass
class RuntimeFactory:
    defaults: Context = field(default_factory=Context)
    sessions: Sessions = field(default_factory=Sessions)

    def context(self, setup: Setup, given: Context) -> Context:
        """The defaults, overridden by what this call and the run's earlier calls have brought."""
        session = self.sessions.of(setup)
        brought = session.context.overridden_by(given)
        session.context = brought.objects
        return self.defaults.overridden_by(brought)

    def connect(self, setup: Setup, context: Context) -> None:
        """Set up a run's clients, so that a missing key or object shows before any call."""
        supply(setup.embeddings, context.embeddings)
        for role in setup.endpoints:
            self.sessions.of(setup).client(setup, role, context)

    def record(self, setup: Setup, persistence: Persistence) -> Record:
        cache = self.sessions.of(setup).record_cache
        # The rows must last as long as the checkpoints that name them.
        is_fleeting = persistence.store is None or type(persistence.store) is InMemoryStore
        if persistence.checkpointer and is_fleeting:
            return Record(InCheckpointer(persistence.checkpointer, setup.run_id), cache)
        return Record(InStore(self._store(setup, persistence), setup.run_id), cache)

    def runtime(
        self,
        state: Search,
        context: Context,
        persistence: Persistence,
        on_call: Callable[[Usage], None],
    ) -> NodeRuntime:
        """Build a step's runtime. `on_call` gets the real spending now, and after each call."""
        setup, session = state.setup, self.sessions.of(state.setup)
        supply(setup.embeddings, context.embeddings)
        store = self._store(setup, persistence)
        ledger = Ledger(store, setup.run_id, setup.cap)
        ledger.catch_up(state.spent)
        on_call(ledger.account.paid)
        gateway = Gateway(
            setup.endpoints,
            lambda role: session.client(setup, role, context),
            ledger,
            lambda: on_call(ledger.account.paid),
        )
        record, program = self.record(setup, persistence), program_for(setup, context)
        return NodeRuntime(state, store, record, gateway, program, metric_for(setup, context))

    def _store(self, setup: Setup, persistence: Persistence) -> BaseStore:
        return persistence.store or self.sessions.of(setup).spare_store
