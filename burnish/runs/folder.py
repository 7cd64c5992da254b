"""The run folder on disk: its files, its format version and its lock."""

import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from secrets import token_hex
from typing import Any

from filelock import FileLock, Timeout

from burnish.state.errors import BurnishError, InputError, StorageError
from burnish.state.task import Task
from burnish.state.usage import Limits
from burnish.state.value import Value

FORMAT = 3
RUNS = Path("burnish-runs")
CHECKPOINTS, JOURNAL = "checkpoints.sqlite", "journal.sqlite"
MANIFEST, RESULT, PROMPT, REPORT = "run.json", "result.json", "prompt.json", "report.html"
STOP_CAUSE = "stopped.txt"


class Manifest(Value, extra="ignore"):
    format: int = FORMAT
    task: dict[str, Any]
    """The task's keys, without its rows, so that `evaluate` can read new data in the same way."""
    cap: Limits | None = None
    """A cap that was given on resuming."""
    parent: str | None = None
    forks: list[str] = []

    @classmethod
    def of(cls, task: Task) -> Manifest:
        own = {"data", "examples", "test_data", "pinned", "run"}
        keys = task.model_dump(mode="json", exclude_defaults=True, exclude=own)
        return cls(task=keys)


class FolderInUseError(InputError):
    """Another process holds the folder's lock."""


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    @classmethod
    def named(cls, path: str | Path | None) -> RunFolder:
        """The place for a new run, which must not hold anything yet."""
        folder = cls(path or RUNS / f"{datetime.now():%Y%m%d-%H%M%S}-{token_hex(2)}")
        if folder.path.exists() and (folder.path.is_file() or any(folder.path.iterdir())):
            is_run = (folder.path / MANIFEST).exists()
            advice = f"Carry it on with `burnish resume {path}`, or choose" if is_run else "Choose"
            raise InputError(f"{path} exists already. {advice} another --run.")
        return folder

    @contextmanager
    def creating(self, manifest: Manifest) -> Iterator[RunFolder]:
        """Fill a private draft, then move it into place: a run exists whole or not at all."""
        place = self.path.resolve()
        with self.storage():
            place.parent.mkdir(parents=True, exist_ok=True)
            draft = RunFolder(tempfile.mkdtemp(prefix=f".{place.name}-", dir=place.parent))
            try:
                draft.write(".gitignore", "*\n")
                draft.manifest = manifest
                yield draft
                draft.path.rename(place)
            finally:
                shutil.rmtree(draft.path, ignore_errors=True)

    @property
    def manifest(self) -> Manifest:
        try:
            keys = json.loads((self.path / MANIFEST).read_bytes())
            version = int(keys["format"])
        except OSError, ValueError, KeyError, TypeError:
            raise InputError(
                f"{self.path / MANIFEST} is missing or damaged. Restore it from a copy."
                if (self.path / CHECKPOINTS).exists()
                else f"{self.path} is not a run folder: it has no readable {MANIFEST}."
            ) from None
        if version > FORMAT:
            raise InputError(
                f"{self.path} is in run format {version}, and this release reads up to {FORMAT}. "
                "Upgrade Burnish to open it."
            )
        try:
            return Manifest.parse(keys)
        except InputError as error:
            raise InputError(f"{self.path / MANIFEST} is damaged. {error}") from None

    @manifest.setter
    def manifest(self, manifest: Manifest) -> None:
        self.write(MANIFEST, manifest.model_dump_json(indent=2))

    def write(self, name: str, text: str) -> Path:
        with self.storage(), tempfile.NamedTemporaryFile(dir=self.path, delete=False) as draft:
            draft.write(text.encode(errors="replace"))
            draft.close()
            return Path(draft.name).replace(self.path / name)

    @property
    def stop_cause(self) -> str:
        """Why the run last stopped short. Empty if it is running, has ended or was killed."""
        path = self.path / STOP_CAUSE
        return path.read_text(encoding="utf-8") if path.exists() else ""

    @contextmanager
    def recording_stop(self) -> Iterator[None]:
        """Keep the cause of any failure or interruption, for the report."""
        with self.storage():
            (self.path / STOP_CAUSE).unlink(missing_ok=True)
        try:
            yield
        except BaseException as error:
            with suppress(StorageError):
                self.write(STOP_CAUSE, _describe(error))
            raise

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder's lock. The system frees it however the process dies."""
        lock = FileLock(self.path / "lock", timeout=0, mode=0o600)
        with self.storage():
            try:
                lock.acquire()
            except Timeout:
                raise FolderInUseError(f"Another process is working on {self.path}.") from None
        try:
            yield
        finally:
            lock.release()

    @property
    def is_writable(self) -> bool:
        paths = [self.path, self.path / CHECKPOINTS, self.path / JOURNAL]
        return all(os.access(path, os.W_OK) for path in paths if path.exists())

    @contextmanager
    def copied(self) -> Iterator[RunFolder]:
        """A private, temporary copy of the manifest and the databases."""
        # The journal comes last, so that it has every result that the checkpoints name.
        names = [MANIFEST, CHECKPOINTS, f"{CHECKPOINTS}-wal", JOURNAL, f"{JOURNAL}-wal"]
        with tempfile.TemporaryDirectory() as place:
            for name in names:
                with self.storage(), suppress(FileNotFoundError):
                    shutil.copyfile(self.path / name, Path(place, name))
            yield RunFolder(place)

    @contextmanager
    def database(self, name: str, **options: Any) -> Iterator[sqlite3.Connection]:
        path = self.path / name
        with self.storage():
            if not path.exists():
                path.touch(mode=0o600)
        with (
            self.storage(sqlite3.DatabaseError),
            closing(
                sqlite3.connect(path, timeout=30, check_same_thread=False, **options)
            ) as database,
        ):
            # A write-ahead log outlives a killed process, and lets others read meanwhile.
            database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
            yield database

    @contextmanager
    def storage(self, failure: type[Exception] = OSError) -> Iterator[None]:
        try:
            yield
        except failure as error:
            raise StorageError(f"Cannot use {self.path}: {error}.") from error


def _describe(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "It was interrupted."
    # Only Burnish's own messages are known to hold no secret.
    return str(error) if isinstance(error, BurnishError) else f"It raised {type(error).__name__}."
