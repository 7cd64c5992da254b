"""Putting the optimizer's words into a prompt."""

import re
from collections.abc import Iterable
from contextlib import suppress

from burnish.programs.edits import EditError, PassageNotFound, add_rule, apply_edit, rewrite
from burnish.runtime.costs import tokens_in
from burnish.runtime.guards import Guards
from burnish.state.candidate import Candidate, Change, Prompts
from burnish.state.prompt import Prompt

LONGEST_REWRITE = 300
"""A prompt of more tokens than this is only ever edited."""

_SENTENCE_END = re.compile(r"(?<=[.!?])(?=\s)")


def is_short(prompt: Prompt) -> bool:
    return tokens_in(prompt.editable_text) <= LONGEST_REWRITE


def rewritten(prompt: Prompt, instruction: str, guards: Guards) -> Prompt:
    """The prompt with a new instruction. A locked passage that this drops is put back."""
    if not instruction.strip():
        return prompt
    try:
        new = rewrite(prompt, guards.masked(instruction))
        for passage in guards.locked:
            if prompt.says(passage) and not new.says(passage):
                new = add_rule(new, passage)
    except EditError:
        return prompt
    return new


def with_rule(prompt: Prompt, rule: str, guards: Guards) -> Prompt:
    """The prompt with a rule added or, if that cannot be done, as it was."""
    try:
        return add_rule(prompt, guards.masked(rule))
    except EditError:
        return prompt


def edited(
    parent: Candidate, changes: Iterable[Change], guards: Guards
) -> tuple[Prompts, list[Change]]:
    """The parent's prompts with these changes, and those of the changes that could be made.

    A change that a guard objects to is left out, so that it does not sink the others.
    """
    prompts, made = dict(parent.prompts), []
    for change in changes:
        with suppress(EditError):
            old = prompts[change.prompt]
            masked = change.but(replace=guards.masked(change.replace))
            new, applied = _applied(old, masked)
            if new != old and not guards.objection(prompts | {change.prompt: new}):
                prompts[change.prompt] = new
                made.append(applied)
    return prompts, made


def _applied(prompt: Prompt, change: Change) -> tuple[Prompt, Change]:
    if change.find:
        with suppress(PassageNotFound):
            return apply_edit(prompt, change.find, change.replace), change
    # A weak optimizer misquotes the prompt, or repeats it. What it says that is new becomes a rule.
    sentences = _SENTENCE_END.split(change.replace)
    rule = "".join(each for each in sentences if not prompt.says(each.strip())).strip()
    return add_rule(prompt, rule) if rule else prompt, change.but(find="", replace=rule)
