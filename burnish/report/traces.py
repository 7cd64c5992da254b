"""An app's model calls on one row, as the report lists them."""

from collections.abc import Sequence
from itertools import takewhile, zip_longest
from typing import NamedTuple

from burnish.state.rollout import Step
from burnish.state.template import Message


class TracedCall(NamedTuple):
    step: Step
    tool_results: list[Message]
    """What the tools returned just before this call."""
    diverges: bool
    """Whether this is the first call whose node or reply differs from the other trace's."""


def trace(steps: Sequence[Step], other: Sequence[Step]) -> list[TracedCall]:
    """List a trace's calls, and find where it parts from another trace of the same row."""
    outlines = zip_longest(map(_outline, steps), map(_outline, other))
    parting = next((at for at, (own, theirs) in enumerate(outlines) if own != theirs), None)
    return [TracedCall(step, _tool_results(step), at == parting) for at, step in enumerate(steps)]


def _outline(step: Step) -> tuple[object, ...]:
    """A call's node and reply, without the tool calls' ids, which differ every time."""
    calls = [(call.name, call.args) for call in step.reply.tool_calls]
    return step.node, step.reply.content, calls


def _tool_results(step: Step) -> list[Message]:
    return list(takewhile(lambda message: message.role == "tool", reversed(step.messages)))[::-1]
