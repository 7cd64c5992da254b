"""One question to a model, and what came back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Literal

from pydantic import BaseModel, field_validator

from burnish.state.endpoint import Endpoint
from burnish.state.rollout import Rollout, Step
from burnish.state.setup import Role
from burnish.state.template import Message
from burnish.state.usage import Usage
from burnish.state.value import Value

BYTES_A_TOKEN = 4
# Chat templates add role markers to each message, and some add a system prompt of their own.
MESSAGE_OVERHEAD = 8
REQUEST_OVERHEAD = 64
JSON_OVERHEAD = 8


@dataclass(frozen=True)
class Request:
    role: Role
    messages: Sequence[Message]
    schema: type[BaseModel] | None = None
    sample: str = ""
    """Tells apart requests that are equal but should each get a reply of their own."""
    questions: int = 1
    """How many answers the reply must have room for."""

    def key(self, endpoint: Endpoint) -> str:
        identity = [
            endpoint.name + endpoint.edition,
            endpoint.options.model_dump(exclude_defaults=True, exclude={"timeout"}),
            self.content,
            self.schema and self.schema.__name__,
            self.sample,
        ]
        return sha256(json.dumps(identity).encode()).hexdigest()[:32]

    @property
    def content(self) -> object:
        """What is asked, as plain data."""
        return [message.as_dict() for message in self.messages]

    @cached_property
    def size(self) -> int:
        texts = [message.content for message in self.messages]
        texts += [json.dumps(each.as_dict()) for each in self.messages if each.tool_calls]
        if self.schema:
            texts.append(json.dumps(self.schema.model_json_schema()))
        return sum(map(size_of, texts))

    def output_limit(self, endpoint: Endpoint) -> int:
        if self.role == "model" and self.schema:
            return (endpoint.output_limit + JSON_OVERHEAD) * self.questions + JSON_OVERHEAD
        return endpoint.output_limit

    def likely(self, endpoint: Endpoint, output_tokens: int) -> Usage:
        written = min(output_tokens, endpoint.output_limit) * self.questions
        return endpoint.usage(self.size / BYTES_A_TOKEN, written)

    def worst(self, endpoint: Endpoint) -> Usage:
        """The most that the request can cost, at a token for each byte."""
        read = self.size + MESSAGE_OVERHEAD * len(self.messages) + REQUEST_OVERHEAD
        return endpoint.usage(read, self.output_limit(endpoint))


class Reply(Value):
    text: str = ""
    outcome: Literal["complete", "cut off", "refused", "empty"] = "complete"
    """`cut off` is by a limit that stands. `refused` covers filters and context overflows, and
    `empty` means that there is no result. For those two, `text` gives the cause."""
    usage: Usage = Usage()
    steps: tuple[Step, ...] = ()
    """The model calls behind an app's reply."""
    inherited: bool = False
    """Whether the run that this one started from paid for it."""

    def as_rollout(self) -> Rollout:
        return Rollout(output=self.text, outcome=self.outcome, steps=self.steps, usage=self.usage)

    @field_validator("text", mode="before")
    @classmethod
    def _storable(cls, text: str) -> str:
        """A reply can be cut off in the middle of an emoji, and no store takes half of one."""
        return text.encode(errors="ignore").decode()


def size_of(text: str) -> int:
    return len(text.encode(errors="replace"))
