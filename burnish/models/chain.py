"""A user's own Runnable as the target, with its model calls metered by callback."""

import json
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import OutputParserException
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import LLMResult
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import Runnable
from langchain_core.runnables.config import ensure_config, merge_configs
from pydantic_core import to_json

from burnish.models.client import OUTPUT_LIMIT_FIELDS, usage_of, without_thinking
from burnish.models.faults import Fault
from burnish.models.ledger import CapReachedError, Ledger
from burnish.models.request import REQUEST_OVERHEAD, Reply, Request, size_of
from burnish.models.throttle import Throttle
from burnish.state.endpoint import Endpoint
from burnish.state.usage import Usage, total

ChainFactory = Callable[[ChatPromptTemplate], Runnable[Any, Any]]


class ChainClient:
    def __init__(self, build: ChainFactory, endpoint: Endpoint, width: int) -> None:
        self.throttle = Throttle(width)
        self._build = build
        self._endpoint = endpoint

    def attempt(self, request: Request, key: str, ledger: Ledger) -> Reply | Fault:
        prompt = ChatPromptTemplate([(each.role, each.content) for each in request.template])
        meter = Meter(ledger, key, self._endpoint)
        config = merge_configs(ensure_config(), {"callbacks": [meter]})
        # The chain may be a graph, which must not write into this graph's checkpoints.
        config["configurable"] = {"checkpoint_ns": "", "__pregel_checkpointer": None}
        try:
            text = _text_of(self._build(prompt).invoke(dict(request.values), config))
            reply = Reply(text=without_thinking(text), usage=meter.usage)
        except CapReachedError:
            raise
        except Exception as error:
            fault = Fault.of(error)
            if fault.kind != "refusal" and not isinstance(error, OutputParserException):
                return fault
            reply = Reply(text=fault.message, outcome="refused", usage=meter.usage)
        # A chain with fallbacks may have swallowed the refusal, and answered without its model.
        if meter.cap_reached:
            raise CapReachedError
        ledger.remember(key, reply)
        return reply

    def adapt(self, fault: Fault) -> bool:
        return False


class Meter(BaseCallbackHandler):
    """Reserves each model call of a chain as it starts, and stops one that passes the cap."""

    raise_error = True

    def __init__(self, ledger: Ledger, key: str, endpoint: Endpoint) -> None:
        self.cap_reached = False
        self._ledger = ledger
        self._endpoint = endpoint
        self._keys = (f"{key}/{number}" for number in count())
        self._open: dict[UUID, tuple[str, int]] = {}
        self._settled: list[Usage] = []

    @property
    def usage(self) -> Usage:
        return total(self._settled)

    def on_llm_start(
        self, serialized: dict[str, Any], prompts: list[str], *, run_id: UUID, **kwargs: Any
    ) -> None:
        """LangChain calls this for chat models too, with their messages as one text."""
        options = kwargs.get("invocation_params") or {}
        limits = [options.get(name) for name in ("max_completion_tokens", *OUTPUT_LIMIT_FIELDS)]
        limit = next(filter(None, limits), self._endpoint.output_limit)
        size = size_of("".join(prompts) + json.dumps(options.get("tools", ""), default=str))
        key = next(self._keys)
        try:
            self._ledger.reserve(key, self._endpoint.usage(size + REQUEST_OVERHEAD, limit))
        except CapReachedError:
            self.cap_reached = True
            raise
        self._open[run_id] = key, size

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        key, size = self._open.pop(run_id)
        generation = response.generations[0][0]
        message = getattr(generation, "message", AIMessage(generation.text))
        usage = usage_of(message, self._endpoint, size)
        self._settled.append(usage)
        self._ledger.settle(key, usage)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        if opened := self._open.pop(run_id, None):
            billed = not isinstance(error, Exception) or Fault.of(error).maybe_billed
            self._ledger.release(opened[0], maybe_billed=billed)


def _text_of(output: Any) -> str:
    """A chain's final output as a reply: text, a message, an agent's state or a record."""
    if isinstance(output, Mapping):
        if output.get("structured_response") is not None:
            return _text_of(output["structured_response"])
        if output.get("messages"):
            return _text_of(output["messages"][-1])
    if isinstance(output, BaseMessage):
        return output.text
    return output if isinstance(output, str) else to_json(output, fallback=str).decode()
