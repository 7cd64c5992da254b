"""Turns what an app returns into the reply that is graded."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from langchain_core.exceptions import OutputParserException
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, convert_to_messages
from pydantic_core import to_json

from burnish.models.replies import without_thinking

ANSWER_KEYS = ("answer", "output", "result", "text", "response")
"""Where LangChain's retrieval chains and older agents put their answer, beside their inputs."""


def at_path(output: Any, path: str) -> Any:
    """The value at a dotted path of keys, attributes and indexes. Raises LookupError."""
    for step in path.split("."):
        if isinstance(output, Mapping) and step in output:
            output = output[step]
        elif isinstance(output, list | tuple) and step.removeprefix("-").isdecimal():
            output = output[int(step)]
        elif not isinstance(output, Mapping) and hasattr(output, step):
            output = getattr(output, step)
        else:
            raise LookupError(f"The final state has no '{path}'.")
    return output


def is_unanswered(given: Mapping[str, Any], output: Any) -> bool:
    """Whether a final state would be graded on the user's own message."""
    match given, output:
        case _, {"structured_response": record} if record is not None:
            return False
        case {"messages": [*_, {"content": asked}]}, {"messages": [*_, last]}:
            [message] = convert_to_messages([last])
            return isinstance(message, HumanMessage) and message.content == asked
    return False


def reply_text(output: Any, inputs: Collection[str], metric: str) -> str:
    """Text, a record as JSON or, for the `tool_calls` metric, the calls as a JSON list."""
    match output:
        case str():
            return without_thinking(output)
        case {"raw": raw, "parsed": parsed, "parsing_error": error}:
            if error:
                raise OutputParserException(str(error))
            return reply_text(raw if parsed is None else parsed, inputs, metric)
        case {"messages": [*messages], **state} if messages and metric == "tool_calls":
            # An agent may give its record by calling a tool that bears the record's name.
            record = type(state.get("structured_response")).__name__
            return as_json([call for call in _calls(messages) if call["name"] != record])
        case {"structured_response": record} if record is not None:
            return reply_text(record, inputs, metric)
        case {"messages": [*messages]} if messages:
            return _said(convert_to_messages(messages), metric)
        case [*_, BaseMessage()]:
            return _said(output, metric)
        case BaseMessage():
            return _said([output], metric)
        case Mapping() if all(name in output for name in inputs):
            answers = [key for key in ANSWER_KEYS if key in output and key not in inputs]
            return reply_text(output[answers[0]], inputs, metric) if answers else as_json(output)
    plain = json.loads(as_json(output))
    return plain if isinstance(plain, str) else as_json(output)


def _said(messages: Sequence[BaseMessage], metric: str) -> str:
    if metric == "tool_calls":
        return as_json(_calls(messages))
    text, calls = without_thinking(messages[-1].text), _calls(messages[-1:])
    if len(calls) == 1 and metric == "json":
        return as_json(calls[0]["args"])
    return as_json(calls) if calls and not text else text


def _calls(messages: Sequence[Any]) -> list[dict[str, Any]]:
    """The tool calls since the user's last turn. One whose arguments are unreadable counts too."""
    calls: list[dict[str, Any]] = []
    for message in convert_to_messages(messages):
        if isinstance(message, HumanMessage):
            calls = []
        elif isinstance(message, AIMessage):
            made: list[Any] = [*message.tool_calls, *message.invalid_tool_calls]
            calls += [{"name": call["name"], "args": call["args"]} for call in made]
    return calls


def as_json(value: Any) -> str:
    return to_json(value, fallback=str).decode()
