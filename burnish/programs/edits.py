"""Changes to a prompt's source that leave its template syntax, and all other text, as it was."""

import re
from collections.abc import Sequence

from burnish.programs.matching import Match, find_passage, tag_pattern, without
from burnish.state.errors import EditError, InputError, PassageNotFound
from burnish.state.layout import (
    CUE,
    asked_index,
    instruction_index,
    instruction_indexes,
    regions,
)
from burnish.state.prompt import Prompt
from burnish.state.regions import CAPTION, inserted
from burnish.state.syntax import Plain, Syntax
from burnish.state.template import Message, caption

__all__ = [
    "EditError",
    "PassageNotFound",
    "add_rule",
    "apply_edit",
    "instruction_of",
    "prepend",
    "replace_source",
    "rewrite",
    "with_query",
]


def apply_edit(prompt: Prompt, find: str, replace: str) -> Prompt:
    """Replace one passage. An empty `find` adds a rule, and an empty `replace` deletes."""
    if not find.strip():
        return add_rule(prompt, replace)
    match = find_passage(prompt, find)
    source = prompt.source[match.message].content
    written = _replacement(prompt, match, replace)
    if not written.strip():
        return _with_content(prompt, match.message, without(source, match.start, match.end))
    return _with_content(
        prompt, match.message, source[: match.start] + written + source[match.end :]
    )


def add_rule(prompt: Prompt, text: str, after_input: bool = False) -> Prompt:
    """Add a line at the end of the instruction or, with `after_input`, after the inputs."""
    at = asked_index(prompt) if after_input else instruction_index(prompt)
    if at is None or (after_input and prompt.added_inputs):
        raise EditError("The inputs follow the prompt, so nothing in it can come after them.")
    divided = regions(prompt, at)
    rule = _new_text(prompt, divided.syntax, text)
    if after_input:
        content = inserted(divided.source, divided.closing_cue(), rule, gap="\n\n")
    else:
        content = inserted(divided.source, divided.end_of_instruction(prompt.fixed_variables), rule)
    return _with_content(prompt, at, content)


def prepend(prompt: Prompt, text: str) -> Prompt:
    """Put a paragraph, such as a persona, before everything else."""
    at = instruction_indexes(prompt)[0]
    message = prompt.source[at]
    paragraph = _new_text(prompt, prompt.syntax(message), text)
    return _with_content(prompt, at, inserted(message.content, 0, paragraph))


def instruction_of(prompt: Prompt) -> str:
    """The longest passage that holds no template syntax, as the model reads it."""
    if not (match := _longest_passage(prompt)):
        return ""
    message = prompt.source[match.message]
    return prompt.syntax(message).unescape(message.content[match.start : match.end])


def rewrite(prompt: Prompt, instruction: str) -> Prompt:
    """Put a new instruction in the place of `instruction_of(prompt)`."""
    if not (match := _longest_passage(prompt)):
        return prepend(prompt, instruction)
    if instruction.strip() == instruction_of(prompt):
        return prompt
    message = prompt.source[match.message]
    written = _new_text(prompt, prompt.syntax(message), instruction)
    content = message.content[: match.start] + written + message.content[match.end :]
    return _with_content(prompt, match.message, content)


def replace_source(prompt: Prompt, editable_text: str) -> Prompt:
    """Take a person's version of `editable_text`, which must keep its messages and variables."""
    contents = [editable_text]
    if len(prompt.source) > 1:
        headings = r"\n\n".join(rf"\[{each.role}\]\n(.*?)" for each in prompt.source)
        if not (found := re.fullmatch(headings, editable_text, re.DOTALL)):
            raise EditError("Keep each [role] heading, in order, with a blank line before it.")
        contents = list(found.groups())
    source = [
        old if old.role == "placeholder" or old.tool_calls else old.but(content=content)
        for old, content in zip(prompt.source, contents, strict=True)
    ]
    edited = _checked(prompt, source)
    before, after = set(prompt.source_names), set(edited.source_names)
    if lost := before - after:
        raise EditError(f"It loses the variable '{min(lost)}'.")
    typed = {name for name in prompt.added_inputs if f"{{{name}}}" in editable_text}
    if invented := (after | typed) - before:
        raise EditError(f"It has a variable, '{min(invented)}', that the prompt's text lacks.")
    return edited


def with_query(prompt: Prompt, variables: Sequence[str], inline: bool) -> Prompt:
    """Lay the inputs out anew: in one sentence, or each on a line above `Answer:`.

    Inputs that followed the source become part of it, since they now have wording around them.
    """
    if not prompt.is_english or prompt.form == "app":
        raise EditError("The inputs of this prompt cannot be laid out anew.")
    prompt = _with_added_slots(prompt)
    at = asked_index(prompt)
    if at is None:
        raise EditError("The inputs are not in a user's message.")
    start, slots = _bare_query(prompt, at)
    if slots.keys() != set(variables):
        raise EditError("The inputs are not all in one place.")
    if inline:
        *others, last = [f'the {caption(name).lower()} is "{slots[name]}"' for name in variables]
        clauses = f"{', '.join(others)} and {last}" if others else last
        query = f" In this case, {clauses}."
    else:
        lines = [f"{caption(name)}: {slots[name]}" for name in variables]
        query = "\n\n" + "\n".join([*lines, CUE])
    source = list(prompt.source)
    head = source[at].content[:start].rstrip()
    source[at] = source[at].but(content=head + query if head else query.lstrip())
    return _checked(prompt, source)


def _longest_passage(prompt: Prompt) -> Match | None:
    matches = []
    for at in instruction_indexes(prompt):
        divided = regions(prompt, at)
        cue = divided.closing_cue() if divided.blocks else len(divided.source)
        matches += [Match(at, *span) for span in divided.prose() if span.start < cue]
    return max(matches, key=lambda match: match.end - match.start, default=None)


def _replacement(prompt: Prompt, match: Match, replace: str) -> str:
    """The new text as source, with the tags of the passage that it replaces."""
    message = prompt.source[match.message]
    syntax = prompt.syntax(message)
    old = message.content[match.start : match.end]
    parts = []
    for tag in syntax.tags(message.content):
        if not match.start <= tag.start < match.end:
            continue
        if f"{{{tag.text}}}" not in old:
            replace = replace.replace(f"{{{tag.text}}}", tag.text)
        if not (quoted := re.search(tag_pattern(tag.text), replace)):
            raise EditError(f"It drops or moves {tag.text}, which is template syntax.")
        parts += [_as_source(prompt, syntax, replace[: quoted.start()]), tag.text]
        replace = replace[quoted.end() :]
    written = "".join(parts) + _as_source(prompt, syntax, replace)
    return re.sub(r"\r?\n", "\r\n", written) if "\r\n" in message.content else written


def _new_text(prompt: Prompt, syntax: Syntax, text: str) -> str:
    if not (written := _as_source(prompt, syntax, text).strip()):
        raise EditError("It has no text.")
    return written


def _as_source(prompt: Prompt, syntax: Syntax, text: str) -> str:
    """New text with any slot dropped or named in words, and its braces escaped once."""
    spellings = {name: name for name in [*prompt.source_variables, *prompt.variables]}
    spellings |= {
        typed.strip("\\{} "): name for each in prompt.source for typed, name in each.slots
    }
    article = "the " if prompt.is_english else ""
    for spelling, name in spellings.items():
        braces = rf"(?<![\w}}{{])\{{+ *{re.escape(spelling)} *\}}+"
        slot = rf"(?:\"{braces}\"|'{braces}'|{braces})"
        text = re.sub(rf"(?m)((\A|\n)([\w ]{{0,20}}:)?|(?<=[.?!:])) *{slot} *$", "", text)
        text = re.sub(rf"(\b[Tt]he )?{slot}", article + name.replace("_", " "), text)
    is_escaped = syntax.escape(syntax.unescape(text)) == text
    return text if is_escaped else syntax.escape(text)


def _with_content(prompt: Prompt, at: int, content: str) -> Prompt:
    old = prompt.source[at]
    syntax = prompt.syntax(old)
    if [tag.text for tag in syntax.tags(content)] != [tag.text for tag in syntax.tags(old.content)]:
        raise EditError("It would change the template syntax.")
    return _checked(
        prompt, [*prompt.source[:at], old.but(content=content), *prompt.source[at + 1 :]]
    )


def _checked(prompt: Prompt, source: Sequence[Message]) -> Prompt:
    for old, new in zip(prompt.source, source, strict=True):
        if old.content.strip() and not new.content.strip():
            raise EditError(f"It would leave the {new.role} message empty.")
        try:
            prompt.syntax(new).variables(new.content)
        except InputError as error:
            raise EditError(str(error)) from None
    return prompt.but(source=tuple(source))


def _with_added_slots(prompt: Prompt) -> Prompt:
    """The prompt with a slot in its source for each input that followed it."""
    if not prompt.added_inputs:
        return prompt
    source, at = list(prompt.source), asked_index(prompt)
    if at is None:
        if prompt.is_one_text or prompt.file:
            raise EditError("The inputs are sent in a message of their own, outside the prompt.")
        at = len(source)
        source.append(Message(role="user", content=""))
    message = source[at]
    syntax = prompt.syntax(message)
    slots = {syntax.slot(name): name for name in prompt.added_inputs}
    if isinstance(syntax, Plain):
        message = message.but(slots=(*message.slots, *slots.items()))
    source[at] = message.but(content="\n".join([message.content, *slots]))
    return prompt.but(source=tuple(source), added_inputs=())


def _bare_query(prompt: Prompt, at: int) -> tuple[int, dict[str, str]]:
    """Where the inputs start and each one's slot, if only captions stand around them."""
    divided = regions(prompt, at)
    inputs = divided.carrying(prompt.fixed_variables)
    start = inputs[0].start if inputs else len(divided.source)
    rest, slots = divided.source[start:], {}
    for block in [each for each in divided.blocks if each.start >= start]:
        slot = divided.source[block.start : block.end]
        names = divided.syntax.variables(slot)
        if len(names) != 1 or len(divided.syntax.tags(slot)) != 1 or names[0] in slots:
            raise EditError("The prompt's own logic surrounds its inputs.")
        slots[names[0]] = slot
        rest = rest.replace(slot, "", 1)
    if not all(CAPTION.fullmatch(line.strip()) for line in rest.split("\n")):
        raise EditError("The prompt's own text surrounds its inputs.")
    return start, slots
