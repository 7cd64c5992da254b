"""What every method is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.endpoint import Server
from benchmarks.task import Messages, Row, Task


@dataclass(frozen=True)
class Trial:
    task: Task
    """With no test rows."""
    server: Server
    seed: int
    folder: Path
    """An empty folder for the method's own files."""
    options: dict[str, Any]


@dataclass(frozen=True)
class Tuned:
    render: Callable[[Row], Messages]
    calls: int = 0
    tokens: int = 0
    verdict: str | None = None
    request: dict[str, Any] = field(default_factory=dict)
    """What the method's requests need beyond the task's own settings, such as a JSON schema."""
