"""A checkpoint serializer that stores each unchanged part of the state once.

LangGraph's SQLite saver writes the whole state at every step, so a run's size would grow with the
square of its length. Here the setup, and each candidate, are kept under a hash of their content.
"""

import sqlite3
import zlib
from hashlib import sha256
from threading import Lock
from typing import Any

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

SMALLEST_PIECE = 256


class UnreadableCheckpointError(Exception):
    """A checkpoint's bytes are not those that were written."""


class DedupSerializer:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._lock = Lock()
        self._stored: set[bytes] = set()
        self._loaded: dict[bytes, Any] = {}
        # No pickle, and no class but LangGraph's own: opening a run executes nothing from it.
        self._inner = JsonPlusSerializer(allowed_msgpack_modules=None)
        database.execute("CREATE TABLE IF NOT EXISTS pieces (hash BLOB PRIMARY KEY, data BLOB)")

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        if isinstance(obj, dict) and "channel_values" in obj:
            values = {key: self.dumps_typed(each) for key, each in obj["channel_values"].items()}
            _, data = self._inner.dumps_typed(obj | {"channel_values": values})
            return "checkpoint", zlib.compress(data)
        if isinstance(obj, list):
            return "list", self._inner.dumps_typed([self.dumps_typed(each) for each in obj])[1]
        kind, data = self._inner.dumps_typed(obj)
        if kind != "msgpack" or len(data) < SMALLEST_PIECE:
            return kind, data
        digest = sha256(data).digest()[:16]
        with self._lock:
            if digest not in self._stored:
                row = digest, zlib.compress(data)
                self._database.execute("INSERT OR IGNORE INTO pieces VALUES (?, ?)", row)
                self._stored.add(digest)
        return "piece", digest

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        try:
            return self._load(*data)
        except (zlib.error, ValueError, TypeError, NotImplementedError) as error:
            raise UnreadableCheckpointError from error

    def _load(self, kind: str, payload: bytes) -> Any:
        if kind == "checkpoint":
            checkpoint = self._unpack(zlib.decompress(payload))
            values = {key: self.loads_typed(at) for key, at in checkpoint["channel_values"].items()}
            return checkpoint | {"channel_values": values}
        if kind == "list":
            return [self.loads_typed(each) for each in self._unpack(payload)]
        if kind == "piece":
            return self._piece(payload)
        return self._inner.loads_typed((kind, payload))

    def _piece(self, digest: bytes) -> Any:
        """Read once, however many steps share it."""
        with self._lock:
            if digest not in self._loaded:
                found = self._database.execute("SELECT data FROM pieces WHERE hash = ?", [digest])
                self._loaded[digest] = self._unpack(zlib.decompress(found.fetchone()[0]))
            return self._loaded[digest]

    def _unpack(self, data: bytes) -> Any:
        return self._inner.loads_typed(("msgpack", data))
