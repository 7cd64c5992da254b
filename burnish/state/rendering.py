"""Messages as LangChain templates, and LangChain's rendering of them."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from burnish.state.errors import InputError
from burnish.state.syntax import SYNTAXES, Plain, syntax_of
from burnish.state.template import Message, TemplateFormat, to_langchain_messages

if TYPE_CHECKING:
    from langchain_core.prompts import ChatPromptTemplate


def as_template(message: Message, format: TemplateFormat) -> Message:
    """A message of a prompt's source, in a syntax that LangChain has."""
    if message.role == "placeholder" or message.is_tool_use:
        return message
    syntax = syntax_of(message, format)
    if isinstance(syntax, Plain) and not message.slots:
        return Message(role=message.role, content=SYNTAXES[format].whole_message(message.content))
    own = None if syntax.format == format else syntax.format
    return Message(role=message.role, content=syntax.template(message.content), syntax=own)


def chat_template(
    messages: Sequence[Message], format: TemplateFormat, partials: Mapping[str, Any]
) -> ChatPromptTemplate:
    from langchain_core.prompts import ChatPromptTemplate

    template = ChatPromptTemplate([_part(message, format) for message in messages])
    return template.partial(**partials) if partials else template


def render(template: ChatPromptTemplate, inputs: Mapping[str, Any]) -> list[Message]:
    try:
        messages = template.format_messages(**inputs)
    except Exception as error:  # A template's expressions can raise anything.
        problem = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"The prompt cannot be filled from this row: {problem}") from error
    return [Message.of_langchain(message) for message in messages]


class Renderer:
    """Fills messages from rows. Those with nothing to fill, such as examples, are made once."""

    def __init__(
        self, messages: Sequence[Message], format: TemplateFormat, partials: Mapping[str, Any]
    ) -> None:
        self._parts: list[list[Message] | ChatPromptTemplate] = []
        for is_fixed, adjacent in groupby(messages, lambda each: _is_fixed(each, format)):
            template = chat_template(list(adjacent), format, partials)
            self._parts.append(render(template, {}) if is_fixed else template)

    def render(self, inputs: Mapping[str, Any]) -> list[Message]:
        messages: list[Message] = []
        for part in self._parts:
            messages += part if isinstance(part, list) else render(part, inputs)
        return messages


def _is_fixed(message: Message, format: TemplateFormat) -> bool:
    return message.role != "placeholder" and not syntax_of(message, format).tags(message.content)


def _part(message: Message, format: TemplateFormat) -> Any:
    from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder

    if message.role == "placeholder":
        optional = not message.required
        return MessagesPlaceholder(
            message.variable, optional=optional, n_messages=message.max_turns
        )
    syntax = syntax_of(message, format)
    if isinstance(syntax, Plain) and not message.slots:
        return to_langchain_messages([message])[0]
    pair = (message.role, syntax.template(message.content))
    return ChatPromptTemplate([pair], template_format=syntax.format).messages[0]
