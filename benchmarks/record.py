"""The figures of finished runs: one JSON line for each, with no text from the data."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

RESULTS = Path(__file__).parent / "results"


@dataclass(frozen=True)
class Record:
    task: str
    method: str
    seed: int
    accuracy: float
    """On the test rows or, on the simulator, the true accuracy."""
    calls: int
    tokens: int
    """What the search spent. The benchmark's own scoring of the result is not counted."""
    seconds: float
    """The search's time. On a real model it includes cached replies and queues."""
    verdict: str | None = None
    illegal: float | None = None
    """The share of test replies that name no label or are cut off."""
    prompt_tokens: int | None = None
    """The mean length of a test request."""
    scores: str = ""
    """A 1 or a 0 for each test row."""

    @property
    def key(self) -> tuple[str, str, int]:
        return self.task, self.method, self.seed


def read(path: Path) -> dict[tuple[str, str, int], Record]:
    """Return the latest record of each run."""
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    records = [Record(**json.loads(line)) for line in lines]
    return {record.key: record for record in records}


def append(record: Record, path: Path) -> None:
    """Add a line in one write, so that several processes can share the file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(asdict(record)) + "\n")
