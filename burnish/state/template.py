"""Chat messages, as templates and as they are sent."""

import json
from collections.abc import Iterable, Sequence
from operator import not_
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, JsonValue

from burnish.state.errors import InputError
from burnish.state.value import Value

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

Role = Literal["system", "user", "assistant", "tool", "placeholder"]
TemplateFormat = Literal["f-string", "mustache", "jinja2"]

_ROLES = {"human": "user", "ai": "assistant", "developer": "system"}


class ToolCall(Value):
    name: str
    args: dict[str, JsonValue] = {}
    id: str = ""

    def as_dict(self) -> dict[str, Any]:
        """The call in OpenAI's form."""
        function = {"name": self.name, "arguments": json.dumps(self.args, ensure_ascii=False)}
        return {"id": self.id, "type": "function", "function": function}


class Message(Value):
    role: Role
    content: str
    """For a placeholder, `{name}`: the variable that holds its turns."""
    tool_calls: tuple[ToolCall, ...] = Field(default=(), exclude_if=not_)
    tool_call_id: str = Field(default="", exclude_if=not_)
    syntax: TemplateFormat | Literal["plain"] | None = Field(default=None, exclude_if=not_)
    """Where it differs from the prompt's. In `plain`, braces are text, except for `slots`."""
    slots: tuple[tuple[str, str], ...] = Field(default=(), exclude_if=not_)
    """Slots as they were typed, such as `{Ticket Text}`, each with its variable."""
    required: bool = Field(default=False, exclude_if=not_)
    """Whether a placeholder must be given its turns."""
    max_turns: int | None = Field(default=None, exclude_if=not_)
    """How many of the latest turns a placeholder shows. Default: all."""

    @classmethod
    def placeholder(cls, variable: str, **options: Any) -> Self:
        return cls(role="placeholder", content=f"{{{variable}}}", **options)

    @classmethod
    def of_langchain(cls, message: BaseMessage) -> Self:
        parts = [] if isinstance(message.content, str) else message.content
        if any(isinstance(part, dict) and "text" not in part for part in parts):
            raise InputError("A message holds something other than text, such as an image.")
        role = getattr(message, "role", message.type)
        calls = [
            ToolCall(name=call["name"], args=call["args"], id=call["id"] or "")
            for call in getattr(message, "tool_calls", ())
        ]
        return cls.parse(
            {
                "role": _ROLES.get(role, role),
                "content": str(message.text),
                "tool_calls": calls,
                "tool_call_id": getattr(message, "tool_call_id", ""),
            }
        )

    @property
    def variable(self) -> str:
        """A placeholder's variable."""
        return self.content.strip("{} ")

    @property
    def is_tool_use(self) -> bool:
        return self.role == "tool" or bool(self.tool_calls)

    def as_dict(self) -> dict[str, Any]:
        """The message in OpenAI's form."""
        keys: dict[str, Any] = {"role": self.role, "content": self.content}
        if self.tool_calls:
            keys["tool_calls"] = [call.as_dict() for call in self.tool_calls]
        if self.tool_call_id:
            keys["tool_call_id"] = self.tool_call_id
        return keys


def to_langchain_messages(messages: Iterable[Message]) -> list[BaseMessage]:
    """Rendered messages as LangChain's."""
    from langchain_core.messages import convert_to_messages

    return convert_to_messages([message.as_dict() for message in messages])


def transcript(messages: Sequence[Message]) -> str:
    """Messages as one text. A lone user message needs no role heading."""
    if [message.role for message in messages] == ["user"]:
        return messages[0].content
    return "\n\n".join(f"[{message.role}]\n{spoken(message)}" for message in messages)


def spoken(message: Message) -> str:
    """A message's content, followed by any tool calls as JSON."""
    if not message.tool_calls:
        return message.content
    calls = [{"name": call.name, "args": call.args} for call in message.tool_calls]
    return f"{message.content}\n{json.dumps(calls, ensure_ascii=False)}".lstrip("\n")


def escape(text: str) -> str:
    """Text as an f-string template that renders to it."""
    return text.replace("{", "{{").replace("}", "}}")


def caption(variable: str) -> str:
    return variable.replace("_", " ").strip().capitalize()
