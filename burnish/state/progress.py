"""The events of `stream_mode="custom"` and of `on_progress`."""

from burnish.state.usage import Limits, Usage
from burnish.state.value import Value


class Progress(Value):
    """Sent when a node starts, and after each model call."""

    node: str
    stage: str | None
    candidates: int
    best_score: float | None
    """The leader's development score."""
    usage: Usage
    """Real spending so far, across resumes."""
    cap: Limits
    done: float
    """The share of the expected spending that is behind, from 0 to 1."""
