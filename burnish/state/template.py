"""Messages in LangChain's f-string form: `{name}` is a slot, and literal braces are doubled."""

import re
from collections.abc import Iterable, Mapping, Sequence
from string import Formatter
from typing import Literal

from burnish.state.value import Value


class Message(Value):
    role: Literal["system", "user", "assistant"]
    content: str


def escape(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def slots(template: str) -> list[str]:
    return [name for _, name, _, _ in Formatter().parse(template) if name]


def parse_slots(text: str) -> str | None:
    """Typed text as a template whose slots are its `{name}`s, or None if it has none."""
    parts = re.split(r"(?<![\\\w{])\{([^\W\d]\w*)\}", text)
    if len(parts) == 1:
        return None
    return "".join(f"{{{part}}}" if at % 2 else escape(part) for at, part in enumerate(parts))


def variables(messages: Iterable[Message]) -> list[str]:
    return list(dict.fromkeys(name for message in messages for name in slots(message.content)))


def fill(messages: Iterable[Message], values: Mapping[str, str]) -> list[Message]:
    return [Message(role=each.role, content=each.content.format_map(values)) for each in messages]


def caption(variable: str) -> str:
    return variable.replace("_", " ").strip().capitalize()


def captioned(names: Sequence[str]) -> str:
    """A template that shows each variable on a line of its own, after its name."""
    return "\n".join(f"{caption(name)}: {{{name}}}" for name in names)


def transcript(messages: Sequence[Message]) -> str:
    """Messages as one text. A lone user message needs no role heading."""
    if [message.role for message in messages] == ["user"]:
        return messages[0].content
    return "\n\n".join(f"[{message.role}]\n{message.content}" for message in messages)
