"""What every method is given, and what it hands back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from openai import OpenAI

from benchmarks.meter import PATIENCE
from benchmarks.problem import Problem
from burnish.state.prompt import Prompt

Inputs = Mapping[str, str]
Messages = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Tuned:
    """A method's result, in whatever form the method itself would serve it."""

    render: Callable[[Inputs], Messages]
    answer: Callable[[Inputs], str]
    verdict: str | None = None


@dataclass(frozen=True)
class Trial:
    problem: Problem
    url: str
    """An OpenAI endpoint that serves the models `target` and `optimizer`."""
    seed: int
    folder: str
    """An empty folder for the method's own files."""
    options: dict[str, Any] = field(default_factory=dict)
    reply_tokens: int | None = None
    optimizer_tokens: int | None = None
    concurrency: int | None = None
    """None leaves each method its own default, as do the two limits."""
    structured: bool = False
    """Whether the model can hold its replies to a JSON schema."""

    @cached_property
    def _client(self) -> OpenAI:
        return OpenAI(base_url=self.url, api_key="none", timeout=PATIENCE)

    def chat(self, model: str, messages: Messages, **options: Any) -> str:
        request: dict[str, Any] = {"model": model, "messages": messages, **given(**options)}
        return self._client.chat.completions.create(**request).choices[0].message.content or ""

    def serving(self, prompt: Prompt, verdict: str | None = None) -> Tuned:
        def render(inputs: Inputs) -> Messages:
            return [message.model_dump() for message in prompt.render(inputs)]

        def answer(inputs: Inputs) -> str:
            return self.chat("target", render(inputs), temperature=0, max_tokens=self.reply_tokens)

        return Tuned(render, answer, verdict)


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
