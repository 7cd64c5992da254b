"""A benchmark task whose program is a LangGraph app, and the models that every method shares."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI
from openai import DefaultHttpxClient

from benchmarks.endpoint import TIMEOUT, Server
from benchmarks.task import Row

TRAIN_ROWS = 150
TEST_ROWS = 100

Prompts = dict[str, str]


@dataclass(frozen=True)
class AppTask:
    name: str
    build: Callable[[BaseChatModel], Any]
    """Compiles the graph. It takes a user's message, and adds each model reply to `messages`."""
    prompts: Prompts
    """The starting prompts, which are the fields of the graph's context."""
    read: Callable[[Sequence[AIMessage]], str | None]
    """The answer that a row's replies give, spelled as a label is, or None if they give none."""
    train: Sequence[Row]
    test: Sequence[Row]
    reply_tokens: int


def run_row(app: Any, prompts: Prompts, request: str) -> list[AIMessage]:
    """Run the app on one request, and return its models' replies."""
    state = app.invoke({"messages": [("user", request)]}, context=prompts)
    return list(state["messages"][1:])


class Models:
    """Both chat models. Usage is counted from the server's responses, alike for every method."""

    def __init__(self, server: Server, reply_tokens: int) -> None:
        self.calls = self.input_tokens = self.output_tokens = 0
        self.concurrency = server.concurrency
        self._lock = threading.Lock()
        connection: dict[str, Any] = {
            "base_url": server.url,
            "api_key": server.key,
            "timeout": TIMEOUT,
            "http_client": DefaultHttpxClient(event_hooks={"response": [self._count]}),
        }
        self.target = ChatOpenAI(
            model=server.target, temperature=0, max_completion_tokens=reply_tokens, **connection
        )
        self.optimizer = ChatOpenAI(model=server.optimizer, **connection)

    def _count(self, response: Any) -> None:
        if response.is_success:
            response.read()
            usage = response.json()["usage"]
            with self._lock:
                self.calls += 1
                self.input_tokens += usage["prompt_tokens"]
                self.output_tokens += usage["completion_tokens"]


@dataclass(frozen=True)
class AppTrial:
    """What a method is given. It returns its prompts, and its verdict if it has one."""

    task: AppTask
    """With no test rows."""
    models: Models
    seed: int
    folder: Path
    options: dict[str, Any]
