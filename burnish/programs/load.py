"""Which program a run has."""

from functools import partial
from typing import Any

from burnish.models.specs import is_chain
from burnish.programs.app import AppProgram, build_app, build_chain
from burnish.programs.app_import import import_app
from burnish.programs.program import Program
from burnish.programs.single_prompt import SinglePrompt
from burnish.state.setup import Setup


def load_program(setup: Setup, supplied: Any) -> Program:
    """Build a run's program. `supplied` is any object given as the app or the model."""
    if app := setup.app:
        found = import_app(app.source) if app.source else supplied
        return AppProgram(partial(build_app, found, app.context), setup)
    if is_chain(supplied):
        return AppProgram(partial(build_chain, supplied), setup)
    return SinglePrompt(setup.endpoints["model"], supplied, setup.concurrency)
