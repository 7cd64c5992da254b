"""Telling a prompt's slots from its other braces."""

import re
from collections.abc import Callable, Sequence
from string import Formatter

from burnish.state.errors import InputError
from burnish.state.template import Message, captioned, escape, variables

Namer = Callable[[str], str | None]
"""Given what stands between two braces, the variable that it means, or None for plain text."""

_LATEX = r"\\[A-Za-z]{2,}(?:\{[^{}]*\})+"
_BRACED = re.compile(rf"{_LATEX}|\{{\{{[^{{}}]*\}}\}}|\{{(?P<field>[^{{}}\n]+)\}}")
_FORMATTED = re.compile(r"([^\W\d]\w*)(![rsa]|:[<>^]\d+|:,?\d*\.\d+[f%])")


def as_template(text: str, variable_for: Namer) -> str:
    """The text in f-string form. One that is already in that form keeps its meaning."""
    if (template := _already_a_template(text, variable_for)) is not None:
        return template
    parts, done = [], 0
    for braced in _BRACED.finditer(text):
        field = braced["field"]
        if field and (formatted := _FORMATTED.fullmatch(field)):
            raise InputError(
                f"Inputs are text, so {braced[0]} cannot be formatted. Write {{{formatted[1]}}}."
            )
        if field and (variable := variable_for(field)):
            parts += [escape(text[done : braced.start()]), f"{{{variable}}}"]
            done = braced.end()
    return "".join(parts) + escape(text[done:])


def _already_a_template(text: str, variable_for: Namer) -> str | None:
    try:
        pieces = list(Formatter().parse(text))
    except ValueError:
        return None
    if re.search(_LATEX, text) or any(spec or conversion for _, _, spec, conversion in pieces):
        return None
    parts = []
    for literal, field, _, _ in pieces:
        parts.append(escape(literal))
        if field is not None:
            if not (variable := variable_for(field)):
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
