"""The events of `stream_mode="custom"` and of `on_progress`."""

from typing import Self

from burnish.state.search import Search
from burnish.state.usage import Limits, Usage
from burnish.state.value import Value


class Progress(Value):
    """Sent when a node starts, and after each model call."""

    node: str
    stage: str | None
    candidates: int
    best_score: float | None
    """The best candidate's development score."""
    usage: Usage
    """Real spending so far, across resumes."""
    cap: Limits
    done: float
    """The share of the expected spending that is behind, from 0 to 1."""

    @classmethod
    def of(cls, node: str, state: Search, usage: Usage) -> Self:
        setup = state.setup
        expected = setup.cap.lowered_to(Limits(tokens=setup.estimate.tokens))
        return cls(
            node=node,
            stage=state.stage,
            candidates=len(state.candidates),
            best_score=state.best.score,
            usage=usage,
            cap=setup.cap,
            done=1 / max(1, expected.times(usage)),
        )
