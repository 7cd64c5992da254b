"""Telling a prompt's slots from its other braces."""

import re
from collections.abc import Callable, Sequence
from string import Formatter

from burnish.state.errors import InputError
from burnish.state.template import Message, captioned, escape, variables

Namer = Callable[[str], str | None]
"""Given what stands between two braces, the variable that it means, or None for plain text."""

_LATEX = re.compile(r"\\[A-Za-z]{2,}((?:\{[^{}]*\})+)")
_BRACED = re.compile(r"\{\{[^{}]*\}\}|\{([^{}\n]+)\}")
_FORMATTED = re.compile(r"([^\W\d]\w*)(![rsa]|:[<>^]\d+|:,?\d*\.\d+[f%])")


def as_template(text: str, variable_for: Namer, is_input: Callable[[str], bool]) -> str:
    """The text in f-string form. One that is already in that form keeps its meaning."""
    # The argument of a command, as in \boxed{answer}, is text unless it is known to be an input.
    arguments = {
        braced.start()
        for command in _LATEX.finditer(text)
        for braced in _BRACED.finditer(text, *command.span(1))
        if not is_input(braced[1])
    }
    if not arguments and (template := _already_a_template(text, variable_for)) is not None:
        return template
    parts, done = [], 0
    for braced in _BRACED.finditer(text):
        if not braced[1] or braced.start() in arguments:
            continue
        if (formatted := _FORMATTED.fullmatch(braced[1])) and is_input(formatted[1]):
            raise InputError(
                f"Inputs are text, so {braced[0]} cannot be formatted. Write {{{formatted[1]}}}."
            )
        if variable := variable_for(braced[1]):
            parts += [escape(text[done : braced.start()]), f"{{{variable}}}"]
            done = braced.end()
    return "".join(parts) + escape(text[done:])


def _already_a_template(text: str, variable_for: Namer) -> str | None:
    try:
        pieces = list(Formatter().parse(text))
    except ValueError:
        return None
    parts = []
    for literal, field, spec, conversion in pieces:
        parts.append(escape(literal))
        if field is not None:
            if spec or conversion or not (variable := field and variable_for(field)):
                return None
            parts.append(f"{{{variable}}}")
    return "".join(parts)


def with_slots_for(names: Sequence[str], messages: Sequence[Message]) -> list[Message]:
    """The messages with a user's turn among them, and the inputs that they lack at its end."""
    missing = [name for name in names if name not in variables(messages)]
    asked = [at for at, message in enumerate(messages) if message.role == "user"]
    if not missing:
        return list(messages) if asked else _last_slot_as_user(messages)
    tail = f"{{{names[0]}}}" if len(names) == 1 else captioned(missing)
    if not asked or (messages[-1].role != "user" and not variables([messages[asked[-1]]])):
        return [*messages, Message(role="user", content=tail)]
    at = asked[-1]
    longer = messages[at].but(content=f"{messages[at].content}\n\n{tail}")
    return [*messages[:at], longer, *messages[at + 1 :]]


def _last_slot_as_user(messages: Sequence[Message]) -> list[Message]:
    """Several providers refuse a request that has no user's turn."""
    at = max(at for at, message in enumerate(messages) if variables([message]))
    return [*messages[:at], messages[at].but(role="user"), *messages[at + 1 :]]
