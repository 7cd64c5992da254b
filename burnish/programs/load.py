"""Which program a run has."""

from typing import Any

from burnish.models.specs import is_chain
from burnish.programs.chain import ChainProgram
from burnish.programs.program import Program
from burnish.programs.single_prompt import SinglePrompt
from burnish.state.setup import Setup


def load_program(setup: Setup, supplied: Any) -> Program:
    """`supplied` is the object that the user gave as the model, if they gave one."""
    endpoint = setup.endpoints["model"]
    if is_chain(supplied):
        return ChainProgram(supplied, endpoint, setup.concurrency)
    return SinglePrompt(endpoint, supplied, setup.concurrency)
