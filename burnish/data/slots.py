"""Reading typed text as a template: which syntax it is in, and which braces are slots."""

import re
from collections.abc import Callable, Sequence
from string import Formatter

from burnish.state.errors import InputError
from burnish.state.syntax import braced
from burnish.state.template import Message, TemplateFormat

Namer = Callable[[str], str | None]
"""Given what stands between two braces, the variable that it means, or None for plain text."""
IsInput = Callable[[str], bool]

_FORMATTED = re.compile(r"([^\W\d]\w*)(![rsa]|:[<>^]\d+|:,?\d*\.\d+[f%])")
_SECTION = re.compile(r"\{\{[#^]\s*([\w.]+)\s*\}\}(?=.*\{\{/\s*\1\s*\}\})", re.DOTALL)
_STATEMENT = re.compile(r"\{%[-+]?\s*(?:if|elif|for|set)\s([^\n]*?)%\}")
_EXPRESSION = re.compile(r"(?<!\{)\{\{-?\s*([^\W\d]\w*)\s*(?:[.|\[(][^{}]*)?-?\}\}")


def detect_format(messages: Sequence[Message], is_input: IsInput) -> TemplateFormat:
    """The syntax whose variables name columns. Nothing is parsed as jinja2 to find out."""
    text = "\n".join(each.content for each in messages if each.role != "placeholder")
    sections, statements = _SECTION.findall(text), _STATEMENT.findall(text)
    if any(is_input(name.partition(".")[0]) for name in sections):
        return "mustache"
    if any(map(is_input, re.findall(r"\w+", " ".join(statements)))):
        return "jinja2"
    slots = [tag.text[1:-1] for tag, _ in braced(text)]
    if any(map(is_input, [*slots, *re.findall(r"\{\{\{(\w+)\}\}\}", text)])):
        return "f-string"
    if sections:
        return "mustache"
    # Both syntaxes have `{{ name }}`, but mustache would HTML-escape the input.
    return "jinja2" if statements or any(map(is_input, _EXPRESSION.findall(text))) else "f-string"


def with_slots(messages: Sequence[Message], namer: Namer, is_input: IsInput) -> list[Message]:
    """Each typed message, marked with its slots and with how its other braces are read."""
    typed = {
        at: _with_slots(message, namer, is_input)
        for at, message in enumerate(messages)
        if not (message.syntax or message.role == "placeholder" or message.is_tool_use)
    }
    with_braces = [each for each in typed.values() if re.search("[{}]", each.content)]
    # A text without braces is no sign of a template, so braces added to it must stay single.
    if not with_braces or any(each.syntax == "plain" for each in with_braces):
        typed = {
            at: each if each in with_braces else each.but(syntax="plain")
            for at, each in typed.items()
        }
    return [typed.get(at, message) for at, message in enumerate(messages)]


def _with_slots(message: Message, namer: Namer, is_input: IsInput) -> Message:
    # The argument of a command, as in \boxed{answer}, is text unless it is known to be an input.
    fields = {spelling: tag.text[1:-1] for tag, spelling in braced(message.content)}
    arguments = {each for each in fields if each[0] == "\\" and not is_input(fields[each])}
    if not arguments and (renamed := _f_string_slots(message.content, namer)) is not None:
        return message.but(slots=tuple(renamed.items()))
    slots = {}
    for spelling, field in fields.items():
        if spelling in arguments:
            continue
        if (formatted := _FORMATTED.fullmatch(field)) and is_input(formatted[1]):
            raise InputError(
                f"Inputs are text, so {{{field}}} cannot be formatted. Write {{{formatted[1]}}}."
            )
        if variable := namer(field):
            slots[spelling] = variable
    return message.but(syntax="plain", slots=tuple(slots.items()))


def _f_string_slots(text: str, namer: Namer) -> dict[str, str] | None:
    """The slots that are not spelled as their variable, or None if it is no f-string."""
    try:
        pieces = list(Formatter().parse(text))
    except ValueError:
        return None
    renamed = {}
    for _, field, spec, conversion in pieces:
        if field is None:
            continue
        if spec or conversion or not (variable := field and namer(field)):
            return None
        if variable != field:
            renamed[f"{{{field}}}"] = variable
    return renamed
