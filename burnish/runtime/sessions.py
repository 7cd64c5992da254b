"""What a process remembers of a run from one step to the next, and no checkpoint may hold."""

from collections import OrderedDict
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore

from burnish.models.client import Client
from burnish.models.specs import connect, name_of
from burnish.programs.load import load_program
from burnish.programs.program import Program
from burnish.runtime.context import Context
from burnish.state.errors import InputError
from burnish.state.setup import Role, Setup

RUNS_REMEMBERED = 32


@dataclass
class Session:
    context: Context = field(default_factory=Context)
    """The objects that calls have brought, so that a resume need not bring them again."""
    spare_store: BaseStore = field(default_factory=InMemoryStore)
    """Holds the journal and the spending of a graph that has no store."""
    record_cache: dict[str, Any] = field(default_factory=dict)
    _clients: dict[Role, tuple[object, Client]] = field(default_factory=dict)
    _lock: Lock = field(default_factory=Lock)

    def client(self, setup: Setup, role: Role, context: Context) -> Client:
        """A role's client. It is kept, with what it has learned, while its model is the same."""
        endpoint, supplied = setup.endpoints[role], _supplied(setup, role, context)
        # Holding the object keeps its id from being used again.
        source = (endpoint, setup.concurrency, id(supplied), supplied)
        with self._lock:
            if role not in self._clients or self._clients[role][0] != source:
                if role == "model":
                    client = program_for(setup, context).connect()
                else:
                    client = connect(endpoint, supplied, setup.concurrency)
                self._clients[role] = source, client
            return self._clients[role][1]

    def disconnect(self) -> None:
        with self._lock:
            self._clients.clear()


class Sessions:
    """The sessions of the runs that were active last, so that a long-lived app stays small."""

    def __init__(self) -> None:
        self._sessions: OrderedDict[str, Session] = OrderedDict()
        self._lock = Lock()

    def of(self, setup: Setup) -> Session:
        with self._lock:
            session = self._sessions.setdefault(setup.run_id, Session())
            self._sessions.move_to_end(setup.run_id)
            if len(self._sessions) > RUNS_REMEMBERED:
                self._sessions.popitem(last=False)
            return session


def program_for(setup: Setup, context: Context) -> Program:
    return load_program(setup, _supplied(setup, "model", context))


def require_app(context: Context) -> Any:
    if context.app is None:
        raise InputError("This run was given its app as an object. Use Python, with app=.")
    return context.app


def _supplied(setup: Setup, role: Role, context: Context) -> Any:
    """The object for a role, which may be the one given for the role that it defaults to."""
    endpoint = setup.endpoints[role]
    if not endpoint.supplied:
        return None
    if setup.app and role == "model":
        return require_app(context)
    offers: dict[Role, Any] = {
        "judge": context.judge,
        "optimizer": context.optimizer,
        "model": context.model,
        "reference": context.reference_model,
    }
    for offer in list(offers.values())[list(offers).index(role) :]:
        if offer is not None and name_of(offer) == endpoint.name:
            return offer
    key = "reference_model" if role == "reference" else role
    raise InputError(
        f"This run was given {endpoint.name} as an object. Resume it from Python, with {key}=."
    )
