"""The model calls of one run of an app, as steps that a critic or a person can read."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from pydantic import BaseModel

from burnish.models.faults import Fault, mask_environment_keys
from burnish.models.providers import OUTPUT_LIMIT_FIELDS
from burnish.programs.attribution import Wording
from burnish.state.rollout import Step
from burnish.state.template import Message, Role, ToolCall

LONGEST_MESSAGE = 4000
MOST_REPEATS = 8
_ROLES: dict[str, Role] = {"system": "system", "ai": "assistant", "tool": "tool"}
_SCHEMAS = ("tools", "functions", "response_format", "output_config", "response_schema", "format")


@dataclass
class ModelCall:
    node: str
    messages: Sequence[BaseMessage]
    options: Mapping[str, Any]
    """The model's name and settings, with any tools and reply schema."""
    reply: AIMessage | None = None
    error: Exception | None = None

    @cached_property
    def schemas(self) -> str:
        """The tools and the reply schema that the model was offered, as JSON."""
        offered = {name: self.options[name] for name in _SCHEMAS if self.options.get(name)}
        return _as_json(offered) if offered else ""

    @property
    def schemas_key(self) -> str:
        return self.schemas and digest(self.schemas)

    @cached_property
    def text(self) -> str:
        """All that was sent, for its size and its identity."""
        sent = [
            [each.type, each.name, each.content, *getattr(each, "tool_calls", ())]
            for each in self.messages
        ]
        return _as_json(sent) + self.schemas

    @property
    def output_limit(self) -> int | None:
        limits = map(self.options.get, ("max_completion_tokens", *OUTPUT_LIMIT_FIELDS))
        return next((each for each in limits if each and each > 0), None)

    @property
    def identity(self) -> str:
        return f"{self.node} {self.text} {_as_json(self.options)}"


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:32]


def is_stuck(calls: Sequence[ModelCall]) -> bool:
    """Whether an agent is repeating itself, which it would do until the cap was spent."""
    latest = calls[-MOST_REPEATS:]
    made = _tool_calls(latest[-1].reply) if len(latest) == MOST_REPEATS else []
    if not made or any(_tool_calls(call.reply) != made for call in latest):
        return False
    # Equal replies to separate questions, as from a grader of documents, are no loop.
    return all(made in map(_tool_calls, call.messages) for call in latest[1:])


def _tool_calls(message: BaseMessage | None) -> list[tuple[str, Any]]:
    return [(call["name"], call["args"]) for call in getattr(message, "tool_calls", ())]


def provider_failure(calls: Sequence[ModelCall]) -> Exception | None:
    """An error that no prompt caused, and that no retry or fallback in its node made up for."""
    for call in {call.node: call for call in calls}.values():
        fault = Fault.of(call.error) if call.error else None
        if fault and (fault.passes or (fault.kind == "fatal" and fault.status)):
            return call.error
    return None


def steps_of(calls: Sequence[ModelCall], wordings: Sequence[Wording]) -> tuple[Step, ...]:
    """Turn calls into steps, each without the turns that its node's last step showed."""
    steps = []
    shown: dict[str, list[Message]] = {}
    for call in calls:
        if call.reply is None:
            continue
        descriptions = _texts(json.loads(call.schemas or "{}"))
        sent = "\n".join([*(each.text for each in call.messages), *descriptions])
        used = [wording for wording in wordings if wording.is_in(sent)]
        messages, reply = [_shown(each, used) for each in call.messages], _shown(call.reply, ())
        earlier = shown.get(call.node, [])
        start = len(earlier) if messages[: len(earlier)] == earlier else 0
        shown[call.node] = [*messages, reply]
        step = Step(
            node=call.node,
            prompts=tuple(sorted(wording.name for wording in used)),
            messages=tuple(messages[start:]),
            reply=reply,
            schemas=call.schemas_key,
        )
        steps.append(step)
    return tuple(steps)


def _shown(message: BaseMessage, wordings: Sequence[Wording]) -> Message:
    text = str(message.text)
    for wording in wordings:
        text = wording.elided(text)
    text = _storable(text)
    if len(text) > LONGEST_MESSAGE:
        text = f"{text[: LONGEST_MESSAGE // 2]} … {text[-LONGEST_MESSAGE // 2 :]}"
    # Ids are left out: they are random, and would make equal runs differ.
    calls = [
        ToolCall(name=call["name"], args=json.loads(_storable(_as_json(call["args"]))))
        for call in getattr(message, "tool_calls", ())
    ]
    role = _ROLES.get(message.type.removesuffix("MessageChunk").lower(), "user")
    return Message(role=role, content=text, tool_calls=tuple(calls))


def _storable(text: str) -> str:
    """Valid UTF-8 with no keys in it. A tool's error often quotes an address that has one."""
    return mask_environment_keys(text.encode(errors="ignore").decode())


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _as_json(value: Any) -> str:
    def plain(other: Any) -> Any:
        is_schema = isinstance(other, type) and issubclass(other, BaseModel)
        return other.model_json_schema() if is_schema else str(other)

    return json.dumps(value, default=plain, ensure_ascii=False)
