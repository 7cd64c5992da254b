"""Tells which prompts a model call used, from the text that it was sent.

An app may fill, trim or indent a prompt, so a prompt is known by its lines between the slots.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from burnish.state.candidate import Prompts
from burnish.state.layout import arrange
from burnish.state.prompt import Prompt
from burnish.state.rollout import Step, marker

_NOT_LITERAL = re.compile(r'\{(?!\s*")[^{}\n]*\}|\$[A-Za-z_]\w*|%(?:\(\w+\))?s|[{}\n]')
_HAS_LOGIC = re.compile(r"\{%|\{\{\s*[#^]")


@dataclass(frozen=True)
class Wording:
    name: str
    messages: tuple[tuple[str, ...], ...]
    """The literal pieces of each of the prompt's messages."""
    has_logic: bool

    @classmethod
    def of(cls, name: str, prompt: Prompt) -> Wording:
        sources = [message.content for message in arrange(prompt).all]
        pieces = [map(str.strip, _NOT_LITERAL.split(source)) for source in sources]
        messages = [tuple(filter(None, each)) for each in pieces]
        return cls(name, tuple(filter(None, messages)), any(map(_HAS_LOGIC.search, sources)))

    def is_in(self, text: str) -> bool:
        """Whether the text holds the prompt or, if it has conditions, any piece of it."""
        found = [piece in text for pieces in self.messages for piece in pieces]
        return any(found) and (self.has_logic or all(found))

    def elided(self, text: str) -> str:
        """The text, with a marker in place of each of the prompt's messages that it holds."""
        for pieces in self.messages:
            if len(pieces) > 1 or len(pieces[0].split()) > 1:
                text = _without(pieces, text, marker(self.name))
        return text


def wordings(prompts: Prompts) -> list[Wording]:
    """Each prompt's wording, longest first, since a short prompt may be part of a long one."""
    found = [Wording.of(name, prompt) for name, prompt in prompts.items()]
    return sorted(found, key=lambda each: -len(str(each.messages)))


def prompts_used(traces: Iterable[Sequence[Step]]) -> set[str]:
    return {name for steps in traces for step in steps for name in step.prompts}


def is_unaffected(
    steps: Sequence[Step], old: Prompts, new: Prompts, traceable: Collection[str]
) -> bool:
    """Whether a run under the old prompts never reached one that differs in the new.

    Its absence proves that only for a prompt that is `traceable`: one seen in some other run. Nor
    does a run that failed prove it, since it may have failed on that prompt before any call.
    """
    changed = {name for name in new if new[name] != old[name]}
    return bool(steps) and changed <= set(traceable) - prompts_used([steps])


def _without(pieces: Sequence[str], text: str, mark: str) -> str:
    kept: list[str] = []
    rest = text
    for piece in pieces:
        before, found, rest = rest.partition(piece)
        if not found:
            return text
        if before.strip("{} \t\r\n") or not kept:
            kept += [before, mark]
    return "".join([*kept, rest])
