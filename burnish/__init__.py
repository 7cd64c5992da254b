"""Burnish: a better prompt, evidence that it is better, and a cost fixed in advance."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from burnish.api import (
        compare,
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
    "compare",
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

_MODULES = {
    "BurnishError": "state.errors",
    "Context": "runtime.context",
    "Decision": "state.review",
    "InputError": "state.errors",
    "Progress": "state.progress",
    "Prompt": "state.prompt",
    "Proposal": "state.review",
    "ProviderError": "state.errors",
    "Result": "state.result",
    "Task": "state.task",
    "build_graph": "graphs.main",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `burnish --help` does not wait for LangGraph."""
    if name not in __all__:
        raise AttributeError(f"module 'burnish' has no attribute '{name}'")
    return getattr(import_module(f"burnish.{_MODULES.get(name, 'api')}"), name)
