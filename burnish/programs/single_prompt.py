"""The simplest program: one prompt, sent to one model."""

from collections.abc import Sequence
from dataclasses import dataclass

from langchain_core.language_models import BaseChatModel

from burnish.data.duplicates import near_duplicates_of
from burnish.data.identifiers import masked
from burnish.models.client import Client
from burnish.models.gateway import Gateway
from burnish.models.request import Request
from burnish.models.specs import connect
from burnish.state.candidate import ONLY_PROMPT, Prompts
from burnish.state.endpoint import Endpoint
from burnish.state.example import Example
from burnish.state.rollout import Rollout
from burnish.state.setup import Role
from burnish.state.template import Message


@dataclass(frozen=True)
class SinglePrompt:
    endpoint: Endpoint
    model: BaseChatModel | None
    """The user's own object, if they gave one."""
    concurrency: int
    role: Role = "model"

    def connect(self) -> Client:
        return connect(self.endpoint, self.model, self.concurrency)

    def run(
        self, runs: Sequence[tuple[Prompts, Example]], gateway: Gateway
    ) -> list[Rollout | None]:
        requests = [Request(self.role, _messages(prompts, row)) for prompts, row in runs]
        return [reply.as_rollout() if reply else None for reply in gateway.send(requests)]


def _messages(prompts: Prompts, row: Example) -> list[Message]:
    """Render a row's messages. It never retrieves itself or a near-duplicate."""
    prompt = prompts[ONLY_PROMPT]
    skip = near_duplicates_of([row, masked(row)]) if prompt.retrieval else None
    return prompt.render(row.inputs, skip)
