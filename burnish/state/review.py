"""What a reviewer is shown, and what they answer."""

from typing import Literal, Self

from pydantic import model_validator

from burnish.state.template import Message
from burnish.state.value import Value

ProposalKind = Literal["instruction", "examples", "finalist"]


class Proposal(Value):
    kind: ProposalKind
    candidate: int
    origin: str
    messages: list[Message]
    diff: str
    """Against its parent or, for the finalist, against the seed."""
    critique: str
    scores: dict[str, float]
    """Development scores of whichever of `seed`, `parent` and `proposal` have any."""
    editable: str
    """The text that an edit replaces: the instruction, or the examples as YAML."""
    problem: str = ""
    """Why the last edit was not taken."""


class Decision(Value):
    action: Literal["approve", "edit", "reject"]
    text: str = ""
    """For an edit: the new form of the proposal's `editable` text."""
    reason: str = ""
    """For a rejection: what is wrong. The next synthesis is told."""

    @model_validator(mode="after")
    def _edit_has_text(self) -> Self:
        if self.action == "edit" and not self.text.strip():
            raise ValueError("An edit needs its new text.")
        return self
