"""What a run hands on to one that starts from it."""

from typing import Any

from burnish.state.example import Example, RowId
from burnish.state.prompt import Prompt
from burnish.state.value import Value


class EarlierRun(Value):
    keys: dict[str, Any]
    """The task keys that the new run has by default."""
    prompts: dict[str, Prompt]
    """The prompts that it returned."""
    learned_from: frozenset[RowId]
    """The rows that they show or were written from."""
    searched: tuple[Example, ...]
    """Every row that it or a run before it could search on, pinned cases included."""
    tested: tuple[Example, ...]
    """Every row that one of those runs held out."""
    pinned: tuple[Example, ...]
