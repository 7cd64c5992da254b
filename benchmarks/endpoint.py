"""A client for the OpenAI-compatible server that holds both models."""

import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from openai import OpenAI

from benchmarks.task import Messages

TIMEOUT = 36_000
"""In seconds. A model on a shared CPU is slow, and a retry would only add to its queue."""


@dataclass(frozen=True)
class Server:
    url: str
    key: str
    target: str
    optimizer: str
    concurrency: int | None
    """None leaves each method its own default."""


@dataclass(frozen=True)
class Reply:
    text: str
    cut_off: bool


class Client:
    """Sends chat requests, and counts their calls and tokens."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.calls = self.input_tokens = self.output_tokens = 0
        self._openai = OpenAI(base_url=server.url, api_key=server.key, timeout=TIMEOUT)
        self._lock = threading.Lock()

    def chat(self, model: str, messages: Messages, **options: Any) -> Reply:
        request: dict[str, Any] = {"model": model, "messages": messages, **options}
        completion = self._openai.chat.completions.create(**request)
        with self._lock:
            self.calls += 1
            self.input_tokens += completion.usage.prompt_tokens
            self.output_tokens += completion.usage.completion_tokens
        choice = completion.choices[0]
        return Reply(choice.message.content or "", choice.finish_reason == "length")

    def answer_all(self, requests: Iterable[Messages], **options: Any) -> list[Reply]:
        """Ask the target model, at temperature 0."""

        def answer(messages: Messages) -> Reply:
            return self.chat(self.server.target, messages, temperature=0, **options)

        # gepa's own adapter sends ten requests at once.
        with ThreadPoolExecutor(self.server.concurrency or 10) as pool:
            return list(pool.map(answer, requests))
