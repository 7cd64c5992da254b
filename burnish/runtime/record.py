"""A run's rows and results, which are kept out of the graph's state.

Each is written once, under a hash of its content, and the state holds only that key. So a
checkpoint stays small, shows no test row, and still tells exactly what was known at its step.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from typing import Any, Protocol

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, empty_checkpoint
from langgraph.store.base import BaseStore
from pydantic import TypeAdapter

from burnish.state.errors import InputError
from burnish.state.example import Example, RowId
from burnish.state.results import Entry, Results

_ROWS = TypeAdapter(tuple[Example, ...])
_ENTRIES = TypeAdapter(tuple[Entry, ...])


class Storage(Protocol):
    def get(self, key: str) -> str | None: ...

    def put(self, key: str, text: str) -> None: ...


class InStore:
    def __init__(self, store: BaseStore, run_id: str) -> None:
        self._store = store
        self._namespace = ("burnish", run_id, "record")

    def get(self, key: str) -> str | None:
        item = self._store.get(self._namespace, key)
        return str(item.value["json"]) if item else None

    def put(self, key: str, text: str) -> None:
        # As text, because PostgreSQL would reorder an object's keys and refuse a NUL.
        self._store.put(self._namespace, key, {"json": text}, index=False)


class InCheckpointer:
    """For a graph with no lasting store: each item is a thread of its own, apart from the run's."""

    def __init__(self, saver: BaseCheckpointSaver[Any], run_id: str) -> None:
        self._saver = saver
        self._run_id = run_id

    def get(self, key: str) -> str | None:
        checkpoint = self._saver.get(self._thread(key))
        return str(checkpoint["channel_values"]["json"]) if checkpoint else None

    def put(self, key: str, text: str) -> None:
        checkpoint = empty_checkpoint()
        versions = {"json": self._saver.get_next_version(None, None)}
        checkpoint["channel_values"] = {"json": text}
        checkpoint["channel_versions"] = versions
        self._saver.put(self._thread(key), checkpoint, {}, versions)

    def _thread(self, key: str) -> RunnableConfig:
        return {"configurable": {"thread_id": f"burnish-{self._run_id}-{key}", "checkpoint_ns": ""}}


class Record:
    def __init__(self, storage: Storage, cache: dict[str, Any] | None = None) -> None:
        """`cache` holds what has been read, and may outlive this object."""
        self._storage = storage
        self._cache = {} if cache is None else cache

    def save_rows(self, rows: Sequence[Example]) -> str:
        return self._save(_ROWS, tuple(rows))

    def rows(self, key: str) -> tuple[Example, ...]:
        rows: tuple[Example, ...] = self._load(_ROWS, key)
        return rows

    def rows_by_id(self, key: str) -> Mapping[RowId, Example]:
        """The rows under their ids, which are hashed once and not at every step."""
        name = f"{key} by id"
        if name not in self._cache:
            self._cache[name] = {row.id: row for row in self.rows(key)}
        rows: Mapping[RowId, Example] = self._cache[name]
        return rows

    def save_results(self, entries: Sequence[Entry]) -> str:
        return self._save(_ENTRIES, tuple(entries))

    def results(self, keys: Iterable[str]) -> Results:
        return Results(entry for key in keys for entry in self._load(_ENTRIES, key))

    def _save(self, kind: TypeAdapter[Any], items: tuple[Any, ...]) -> str:
        text = _as_json(kind, items)
        key = _digest(text)
        self._storage.put(key, text)
        self._cache[key] = items
        return key

    def _load(self, kind: TypeAdapter[Any], key: str) -> Any:
        if key not in self._cache:
            text = self._storage.get(key)
            if text is None:
                raise InputError(
                    "This run's rows and results are not in this graph's store. Resume it with "
                    "the store that it began with."
                )
            self._cache[key] = kind.validate_python(json.loads(text))
        return self._cache[key]


def key_of_rows(rows: Sequence[Example]) -> str:
    """The key that `Record.save_rows` will give them."""
    return _digest(_as_json(_ROWS, tuple(rows)))


def _as_json(kind: TypeAdapter[Any], items: tuple[Any, ...]) -> str:
    return json.dumps(kind.dump_python(items, mode="json", exclude_defaults=True))


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]
