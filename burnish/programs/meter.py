"""Counts the model calls inside a user's chain, by callback, and holds them to the caps."""

import json
from itertools import count
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler, CallbackManager, Callbacks
from langchain_core.messages import AIMessage
from langchain_core.outputs import LLMResult

from burnish.models.client import OUTPUT_LIMIT_FIELDS, usage_of
from burnish.models.faults import Fault
from burnish.models.ledger import Ledger
from burnish.models.request import REQUEST_OVERHEAD, size_of
from burnish.state.endpoint import Endpoint
from burnish.state.usage import Usage, total


class Meter(BaseCallbackHandler):
    """Reserves each model call of one attempt as it starts, and stops one that passes the cap."""

    raise_error = True

    def __init__(self, ledger: Ledger, key: str, endpoint: Endpoint) -> None:
        self._ledger = ledger
        self._key = key
        self._endpoint = endpoint
        self._numbers = count()
        self._open: dict[UUID, tuple[str, int]] = {}
        self._settled: list[Usage] = []
        self._model_errors: list[BaseException] = []
        self._stop: Exception | None = None

    @property
    def usage(self) -> Usage:
        return total(self._settled)

    def beside(self, callbacks: Callbacks) -> CallbackManager:
        """The caller's callbacks, with this meter first."""
        manager = CallbackManager.configure(callbacks)
        manager.set_handlers([self, *map(_unstreamed, manager.inheritable_handlers)])
        return manager

    def saw(self, error: BaseException | None) -> bool:
        """Whether this error, or a cause of it, came from a model call."""
        return error is not None and (error in self._model_errors or self.saw(error.__cause__))

    def raise_if_stopped(self) -> None:
        if self._stop:
            raise self._stop

    def close(self) -> None:
        """A call that never ended, such as a stream left unread, may still be billed."""
        while self._open:
            _, (key, _) = self._open.popitem()
            self._ledger.release(key, maybe_billed=True)

    def on_llm_start(
        self, serialized: dict[str, Any], prompts: list[str], *, run_id: UUID, **kwargs: Any
    ) -> None:
        """LangChain calls this for chat models too, with their messages as one text."""
        options = kwargs.get("invocation_params") or {}
        limits = [options.get(name) for name in ("max_completion_tokens", *OUTPUT_LIMIT_FIELDS)]
        limit = next((each for each in limits if each and each > 0), self._endpoint.output_limit)
        schemas = [options[name] for name in ("tools", "response_format") if options.get(name)]
        size = size_of("".join(prompts) + json.dumps(schemas, default=str))
        key = f"{self._key}/{next(self._numbers)}"
        try:
            self._ledger.reserve(key, self._endpoint.usage(size + REQUEST_OVERHEAD, limit))
        except Exception as error:
            self._stop = error
            raise
        self._open[run_id] = key, size

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        if opened := self._open.pop(run_id, None):
            generation = response.generations[0][0]
            message = getattr(generation, "message", AIMessage(generation.text))
            usage = usage_of(message, self._endpoint, opened[1])
            self._settled.append(usage)
            self._ledger.settle(opened[0], usage)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._model_errors.append(error)
        if opened := self._open.pop(run_id, None):
            billed = not isinstance(error, Exception) or Fault.of(error).maybe_billed
            self._ledger.release(opened[0], maybe_billed=billed)


class _Unstreamed:
    """Passes every event on, but does not look like a handler that wants tokens."""

    def __init__(self, handler: BaseCallbackHandler) -> None:
        self._handler = handler

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("tap_output", "__")):
            raise AttributeError(name)
        return getattr(self._handler, name)


def _unstreamed(handler: BaseCallbackHandler) -> Any:
    """A streamed graph makes its models stream, and many endpoints then report no usage."""
    return _Unstreamed(handler) if hasattr(handler, "tap_output_iter") else handler
