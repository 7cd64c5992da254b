"""The figures of finished runs: a file for each model, a line for each run, no data-set text."""

import os
import re
from pathlib import Path

from filelock import FileLock

from burnish.state.usage import Usage
from burnish.state.value import Value

RESULTS = Path(__file__).parent / "results"
SIMULATED = "simulated"


class Record(Value):
    task: str
    method: str
    seed: int
    draw: int = 0
    accuracy: float
    """The mean of `scores` or, on the simulator, the true accuracy."""
    scores: tuple[int | float, ...] = ()
    """One for each test row."""
    usage: Usage
    """What the search spent. Scoring its result on the test rows is not counted."""
    seconds: float | None = None
    """From the first call to the exit of the process. Simulated runs only."""
    verdict: str | None = None

    @property
    def key(self) -> tuple[str, str, int, int]:
        return self.task, self.method, self.seed, self.draw


def slug(name: str) -> str:
    return re.sub(r"[^\w.,=+-]+", "-", name).strip("-")


def read(path: Path) -> list[Record]:
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return [Record.model_validate_json(line) for line in lines]


def save(record: Record, path: Path, lock: Path) -> None:
    """Add a run's line, or replace it, while other processes do the same."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock):
        records = {each.key: each for each in [*read(path), record]}
        lines = [records[key].model_dump_json(exclude_defaults=True) for key in sorted(records)]
        write(path, "\n".join(lines) + "\n")


def write(path: Path, text: str) -> None:
    """All or nothing, so that a killed run leaves no half of a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
