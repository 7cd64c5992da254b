"""A run folder's two databases: opening them, and telling when one is damaged."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.sqlite import SqliteStore

from burnish.runs.dedup_serializer import DedupSerializer, UnreadableCheckpointError
from burnish.runs.folder import CHECKPOINTS, JOURNAL, PROMPT, RESULT, RunFolder
from burnish.state.errors import InputError

THREAD_ID = "run"

_IS_WHOLE = {
    CHECKPOINTS: "SELECT count(*) > 0 AND EXISTS (SELECT * FROM pieces) FROM checkpoints",
    JOURNAL: "SELECT coalesce(min(json_valid(CAST(value AS TEXT))), 1) FROM store",
}
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


@dataclass(frozen=True)
class Databases:
    saver: SqliteSaver
    store: SqliteStore


def thread(name: str) -> RunnableConfig:
    # The empty namespace keeps a run its own graph when it is started from inside another one.
    return {"configurable": {"thread_id": name, "checkpoint_ns": ""}}


@contextmanager
def open_databases(folder: RunFolder) -> Iterator[Databases]:
    with (
        folder.database(CHECKPOINTS) as checkpoints,
        folder.database(CHECKPOINTS, isolation_level=None) as pieces,
        folder.database(JOURNAL, isolation_level=None) as journal,
    ):
        store = SqliteStore(journal)
        store.setup()
        yield Databases(SqliteSaver(checkpoints, serde=DedupSerializer(pieces)), store)


@contextmanager
def reporting_damage(folder: RunFolder) -> Iterator[None]:
    """Name the folder, if a checkpoint in it turns out to be unreadable."""
    try:
        yield
    except UnreadableCheckpointError as error:
        raise _damaged(folder, CHECKPOINTS, "is damaged") from error


def require_whole(folder: RunFolder, shown_as: RunFolder) -> None:
    """Refuse a missing or damaged database, before anything is written to it."""
    for name, query in _IS_WHOLE.items():
        path = (folder.path / name).resolve()
        # SQLite would take either for a new database, and discard its write-ahead log.
        if not path.is_file() or not path.stat().st_size:
            raise _damaged(shown_as, name, "is missing or empty")
        with folder.storage(sqlite3.DatabaseError):
            if not _passes(f"{path.as_uri()}?mode=ro", query):
                raise _damaged(shown_as, name, "is damaged")


def _passes(uri: str, query: str) -> bool:
    try:
        with closing(sqlite3.connect(uri, timeout=30, uri=True)) as database:
            database.text_factory = bytes
            is_sound: bool = database.execute("PRAGMA integrity_check(1)").fetchone() == (b"ok",)
            return is_sound and bool(database.execute(query).fetchone()[0])
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in _DAMAGE:
            return False
        raise


def _damaged(folder: RunFolder, name: str, problem: str) -> InputError:
    advice = "Restore the folder from a copy, or start a new run."
    if (folder.path / RESULT).exists():
        advice += f" What it found is still in {PROMPT} and {RESULT}."
    return InputError(f"{folder.path / name} {problem}, so this run cannot be opened. {advice}")
