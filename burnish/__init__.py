"""Burnish: a better prompt, evidence that it is better, and a cost fixed in advance."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from burnish.api import (
        evaluate,
        export,
        fork,
        grade,
        init,
        inspect,
        optimize,
        plan,
        resume,
        write_report,
    )
    from burnish.graphs.main import build_graph
    from burnish.runtime.context import Context
    from burnish.state.errors import BurnishError, InputError, ProviderError
    from burnish.state.progress import Progress
    from burnish.state.prompt import Prompt
    from burnish.state.result import Result
    from burnish.state.review import Decision, Proposal
    from burnish.state.task import Task

__all__ = [
    "BurnishError",
    "Context",
    "Decision",
    "InputError",
    "Progress",
    "Prompt",
    "Proposal",
    "ProviderError",
    "Result",
    "Task",
    "build_graph",
    "evaluate",
    "export",
    "fork",
    "grade",
    "init",
    "inspect",
    "optimize",
    "plan",
    "resume",
    "write_report",
]

_HOMES = (
    "state.errors",
    "state.progress",
    "state.result",
    "state.review",
    "state.task",
    "graphs.main",
    "api",
)


def __getattr__(name: str) -> Any:
    """Import on first use, so that `burnish --help` does not wait for LangGraph."""
    for home in _HOMES if name in __all__ else ():
        if found := getattr(import_module(f"burnish.{home}"), name, None):
            return found
    raise AttributeError(f"module 'burnish' has no attribute '{name}'")
