"""Keeps a store in step with a thread, which can outlive the store or branch within it."""

from hashlib import sha256

from langgraph.store.base import BaseStore

from burnish.state.search import Search
from burnish.state.usage import Usage
from burnish.state.value import Value

NAMESPACE = ("burnish-logbook",)


class Entry(Value):
    spent: Usage = Usage()
    """Written by run formats 1 and 2, and read by the ledger."""
    finalists: frozenset[str] = frozenset()
    """A digest of each prompt that a branch has taken to the test split."""


class Logbook:
    """Serves one step of the graph."""

    def __init__(self, store: BaseStore, run_id: str) -> None:
        item = store.get(NAMESPACE, run_id)
        self._entry = Entry.model_validate(item.value) if item else Entry()
        self._store = store
        self._run_id = run_id

    def tested_elsewhere(self) -> None:
        """A run with a store of its own has taken its finalist to the same test split."""
        self._write(self._entry.but(finalists=self._entry.finalists | {"another run's"}))

    def entering_test(self, state: Search) -> Search:
        """The state, marked if another branch has tried another finalist on the same rows."""
        own = sha256(state.best.prompt.text.encode(errors="replace")).hexdigest()
        self._write(self._entry.but(finalists=self._entry.finalists | {own}))
        reused = state.setup.test_reused or len(self._entry.finalists) > 1
        return state.but(setup=state.setup.but(test_reused=reused))

    def _write(self, entry: Entry) -> None:
        self._entry = entry
        self._store.put(NAMESPACE, self._run_id, entry.model_dump(mode="json"), index=False)
