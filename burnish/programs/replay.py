"""Answers a model call inside an app from the journal, through LangChain's cache hook.

LangChain has one such hook for the whole process. It is borrowed while apps are running, and calls
from anywhere else still reach the cache that the user had set.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock
from typing import Any

from langchain_core.caches import BaseCache
from langchain_core.globals import get_llm_cache, set_llm_cache
from langchain_core.load import dumps
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, Generation

Recall = Callable[[str], AIMessage | None]
"""From a call's messages, as `cache_prompt` spells them, to its journaled reply."""

_recall: ContextVar[Recall | None] = ContextVar("recall", default=None)


class _Hook(BaseCache):
    def __init__(self) -> None:
        self._own: BaseCache | None = None
        self._borrowers = 0
        self._lock = Lock()

    def borrow(self) -> None:
        with self._lock:
            self._borrowers += 1
            if (current := get_llm_cache()) is not self:
                self._own = current
                set_llm_cache(self)

    def give_back(self) -> None:
        with self._lock:
            self._borrowers -= 1
            if not self._borrowers and get_llm_cache() is self:
                set_llm_cache(self._own)

    def lookup(self, prompt: str, llm_string: str) -> Sequence[Generation] | None:
        if recall := _recall.get():
            message = recall(prompt)
            return None if message is None else [ChatGeneration(message=message)]
        return self._own.lookup(prompt, llm_string) if self._own else None

    def update(self, prompt: str, llm_string: str, return_val: Sequence[Generation]) -> None:
        if self._own and not _recall.get():
            self._own.update(prompt, llm_string, return_val)

    def clear(self, **kwargs: Any) -> None:
        if self._own:
            self._own.clear(**kwargs)


_HOOK = _Hook()


@contextmanager
def replaying(recall: Recall) -> Iterator[None]:
    """Let `recall` answer the model calls that are made in this context."""
    token = _recall.set(recall)
    _HOOK.borrow()
    try:
        yield
    finally:
        _HOOK.give_back()
        _recall.reset(token)


def cache_prompt(messages: Sequence[BaseMessage]) -> str:
    """The messages as a chat model spells them when it asks the cache."""
    return dumps([message.model_copy(update={"id": None}) for message in messages])


def as_stored(message: AIMessage) -> str | None:
    """A reply as JSON, or None if it would not read back the same."""
    extra = dict(message.additional_kwargs)
    try:
        if extra.get("parsed") is not None:
            # OpenAI's client adds the record as an object, and its parser takes the JSON too.
            extra["parsed"] = json.loads(message.text)
        plain = message.model_copy(update={"additional_kwargs": extra, "id": None})
        return json.dumps(plain.model_dump(exclude={"type"}))
    except TypeError, ValueError:
        return None
