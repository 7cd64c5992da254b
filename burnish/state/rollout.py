"""What one run of a program on one row produced."""

import json
import re
from typing import Literal

from pydantic import JsonValue

from burnish.state.template import Message
from burnish.state.usage import Usage
from burnish.state.value import Value

Outcome = Literal["complete", "cut off", "refused", "empty"]
MARKER = re.compile(r"⟨[^⟨⟩\n]+⟩")


def marker(name: str) -> str:
    """What stands for a prompt's own words in a step's messages."""
    return f"⟨{name}⟩"


class Step(Value):
    """One model call inside an app."""

    node: str
    prompts: tuple[str, ...]
    """The names of the prompts that the call used."""
    messages: tuple[Message, ...]
    """What it read that is new to its node, with a marker for a prompt's own words."""
    reply: Message
    schemas: str = ""
    """The journal's key for the tools and the reply schema that it was offered."""


class Rollout(Value):
    output: JsonValue
    """Text, a record or tool calls. If the outcome is `refused` or `empty`, the cause."""
    outcome: Outcome = "complete"
    steps: tuple[Step, ...] = ()
    """Empty for one prompt on one model, whose only call is the prompt itself."""
    usage: Usage = Usage()

    @property
    def text(self) -> str:
        """The output as a metric reads it."""
        if isinstance(self.output, str):
            return self.output
        return json.dumps(self.output, ensure_ascii=False)
