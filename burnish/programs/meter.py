"""Follows the model calls inside a user's app, by callback, and holds them to the caps."""

import asyncio
import logging
from collections import Counter
from dataclasses import dataclass
from threading import Lock
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler, CallbackManager
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.outputs import LLMResult
from langchain_core.runnables.config import ensure_config
from langgraph.errors import GraphInterrupt, GraphRecursionError
from pydantic import ValidationError

from burnish.models.caller import reply_behind
from burnish.models.faults import Fault
from burnish.models.ledger import Ledger
from burnish.models.replies import read_reply, reported_tokens, usage_of
from burnish.models.request import REQUEST_OVERHEAD, Reply, size_of
from burnish.programs.replay import as_stored, cache_prompt
from burnish.programs.trace import ModelCall, digest, is_stuck
from burnish.state.endpoint import Endpoint
from burnish.state.errors import InputError
from burnish.state.usage import Usage, total

_NAMESPACE = "langgraph_checkpoint_ns"
PAUSED = (
    "Your app paused for a person, and Burnish has no answer to give it. Switch the interrupt off "
    "for the run, through 'app_context' or a function that builds the app without it."
)


@dataclass
class _OpenCall:
    call: ModelCall
    key: str
    journaled: Reply | None
    is_replayed: bool = False
    is_streaming: bool = False


class Meter(BaseCallbackHandler):
    """Reserves each model call of one run as it starts, and stops one that would pass the cap."""

    raise_error = True

    def __init__(self, ledger: Ledger, row: str, endpoint: Endpoint) -> None:
        self.calls: list[ModelCall] = []
        self._ledger = ledger
        self._row = row
        self._endpoint = endpoint
        self._outside = ensure_config()["metadata"].get(_NAMESPACE)
        self._repeats: Counter[str] = Counter()
        self._counting = Lock()
        self._open: dict[UUID, _OpenCall] = {}
        self._answered: list[Usage] = []
        self._model_errors: list[BaseException] = []
        self._stop: Exception | None = None
        self._is_closed = False

    @property
    def usage(self) -> Usage:
        """What the run would cost in production, where no call is replayed."""
        return total(self._answered)

    def saw(self, error: BaseException | None) -> bool:
        """Whether this error, or a cause of it, came from a model call."""
        return error is not None and (error in self._model_errors or self.saw(error.__cause__))

    def raise_if_stopped(self) -> None:
        if self._stop:
            raise self._stop

    def close(self) -> None:
        """End the open calls. One that never ended, such as an unread stream, may be billed."""
        with self._counting:
            self._is_closed = True
        while self._open:
            _, opened = self._open.popitem()
            self._ledger.release(opened.key, maybe_billed=not opened.is_replayed)

    def recall(self, prompt: str) -> AIMessage | None:
        """The journal's reply to the open call that has these messages, if only one has."""
        waiting = list(self._open.values())
        if not any(each.journaled for each in waiting):
            return None
        match [each for each in waiting if cache_prompt(each.call.messages) == prompt]:
            case [opened] if opened.journaled:
                opened.is_replayed = True
                return AIMessage.model_validate_json(opened.journaled.text)
        return None

    def on_chat_model_start(
        self,
        serialized: dict[str, Any],
        messages: list[list[BaseMessage]],
        *,
        run_id: UUID,
        **kwargs: Any,
    ) -> None:
        node = self._node(kwargs.get("metadata") or {})
        call = ModelCall(node, list(messages[0]), kwargs.get("invocation_params") or {})
        if is_stuck(self.calls):
            raise GraphRecursionError("The model made the same tool call again and again.")
        try:
            # One of a batch cannot wait for another, since none is sent before all have started.
            self._start(call, run_id, is_alone=kwargs.get("batch_size", 1) == 1)
        except Exception as error:
            self._stop = error
            raise

    def on_llm_start(self, serialized: dict[str, Any], prompts: list[str], **kwargs: Any) -> None:
        self.on_chat_model_start(serialized, [[HumanMessage(prompts[0])]], **kwargs)

    def on_llm_new_token(self, token: Any, *, run_id: UUID, **kwargs: Any) -> None:
        if opened := self._open.get(run_id):
            opened.is_streaming = True

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        if opened := self._open.pop(run_id, None):
            [first, *others] = response.generations[0]
            message = getattr(first, "message", None)
            is_replayable = type(message) is AIMessage and not others
            self._settle(opened, message or AIMessage(first.text), is_replayable=is_replayable)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._model_errors.append(error)
        if not (opened := self._open.pop(run_id, None)):
            return
        if not isinstance(error, Exception):
            self._ledger.release(opened.key, maybe_billed=not opened.is_replayed)
        elif paid := reply_behind(error) or _invalid_reply(error):
            self._settle(opened, paid, is_replayable=False)
        else:
            opened.call.error = error
            self._ledger.release(opened.key, maybe_billed=Fault.of(error).maybe_billed)

    def on_chain_error(self, error: BaseException, **kwargs: Any) -> None:
        if isinstance(error, GraphInterrupt):
            self._stop = InputError(PAUSED)

    def _node(self, metadata: dict[str, Any]) -> str:
        """The node's name, after those of the graphs around it."""
        namespace = metadata.get(_NAMESPACE, self._outside)
        if namespace in (None, self._outside):
            return "model"
        return "/".join(part.partition(":")[0] for part in namespace.split("|"))

    def _start(self, call: ModelCall, run_id: UUID, *, is_alone: bool) -> None:
        with self._counting:
            # An app that samples one question several times gets a reply to each.
            self._repeats[call.identity] += 1
            key = digest(f"{self._row} {call.identity} {self._repeats[call.identity]}")
        is_streaming = any(each.is_streaming for each in list(self._open.values()))
        may_wait = is_alone and not is_streaming and not _is_on_event_loop()
        key = key if may_wait else f"{key}/{run_id}"
        read = size_of(call.text) + REQUEST_OVERHEAD
        # This waits for an equal call under another candidate, whose reply is then journaled.
        self._ledger.reserve(key, self._endpoint, read, call.output_limit, wait=may_wait)
        opened = _OpenCall(call, key, journaled=None)
        with self._counting:
            if self._is_closed:
                self._ledger.release(key, maybe_billed=False)
                raise InputError("Your app called a model after its run had ended.")
            self._open[run_id] = opened
        self.calls.append(call)
        opened.journaled = self._ledger.journal.recall([key]).get(key)

    def _settle(self, opened: _OpenCall, message: AIMessage, *, is_replayable: bool) -> None:
        opened.call.reply = message
        if opened.is_replayed and opened.journaled:
            self._answered.append(opened.journaled.usage)
            self._ledger.release(opened.key, maybe_billed=False)
            return
        usage = usage_of(message, self._endpoint, size_of(opened.call.text))
        self._answered.append(usage)
        is_empty = read_reply(message, usage).outcome == "empty"
        if not (is_empty or all(reported_tokens(message)[:2])):
            self._ledger.note(
                f"A model in {self._endpoint.name} did not report all its usage: it is estimated."
            )
        stored = as_stored(message) if is_replayable and not is_empty else None
        reply = Reply(text=stored, usage=usage) if stored else None
        self._ledger.settle(opened.key, usage, reply, wasted=is_empty)


def _is_not_a_stop(record: logging.LogRecord) -> bool:
    """Filter out the warning that LangChain logs when the meter raises to stop a call."""
    return not record.getMessage().startswith(f"Error in {Meter.__name__}.on_")


logging.getLogger(CallbackManager.__module__).addFilter(_is_not_a_stop)


def _invalid_reply(error: Exception) -> AIMessage | None:
    """Recover the reply that OpenAI's client dropped for failing its validation."""
    if not isinstance(error, ValidationError):
        return None
    match error.response.json() if hasattr(error, "response") else None:
        case {"choices": [{"message": {"content": str(text)}}], "usage": usage}:
            return AIMessage(text, response_metadata={"token_usage": usage})
    return AIMessage(", ".join(str(each["input"]) for each in error.errors()))


def _is_on_event_loop() -> bool:
    """Whether this thread runs an event loop, where waiting would block the other calls."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
