"""A user's own Runnable as the target."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock
from typing import Any

from langchain_core.exceptions import OutputParserException
from langchain_core.messages import BaseMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import ensure_config, var_child_runnable_config
from langgraph.errors import GraphRecursionError
from pydantic_core import to_json

from burnish.langgraph_private import NO_CHECKPOINTER
from burnish.models.client import Client, without_thinking
from burnish.models.faults import Fault
from burnish.models.gateway import Gateway
from burnish.models.ledger import Ledger
from burnish.models.request import Reply, Request
from burnish.models.throttle import Throttle
from burnish.programs.meter import Meter
from burnish.state.candidate import ONLY_PROMPT, Prompts
from burnish.state.endpoint import Endpoint
from burnish.state.errors import InputError
from burnish.state.example import Example
from burnish.state.prompt import Prompt
from burnish.state.rollout import Rollout

ChainFactory = Callable[[ChatPromptTemplate], Runnable[Any, Any]]

CHAINS_KEPT = 16
# Where LangChain's retrieval chains and older agents put their answer, beside their inputs.
ANSWER_KEYS = ("answer", "output", "result", "text")


class ChainError(InputError):
    """A user's chain raised an exception of its own, which is this one's cause."""


@dataclass(frozen=True)
class ChainRequest(Request):
    prompt_json: str = ""
    values: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, prompt: Prompt, row: Example) -> "ChainRequest":
        if prompt.retrieval:
            raise InputError("A prompt that retrieves its examples needs a model, not a chain.")
        return cls("model", (), prompt_json=prompt.model_dump_json(), values=row.inputs)

    @property
    def content(self) -> object:
        return [self.prompt_json, sorted(self.values.items())]


@dataclass(frozen=True)
class ChainProgram:
    chain: Runnable[Any, Any] | ChainFactory
    endpoint: Endpoint
    concurrency: int

    def connect(self) -> Client:
        chain = self.chain
        if isinstance(chain, Runnable):
            return ChainClient(lambda prompt: prompt | chain, self.endpoint, self.concurrency)
        return ChainClient(chain, self.endpoint, self.concurrency)

    def run(
        self, runs: Sequence[tuple[Prompts, Example]], gateway: Gateway
    ) -> list[Rollout | None]:
        requests = [ChainRequest.of(prompts[ONLY_PROMPT], row) for prompts, row in runs]
        return [reply.as_rollout() if reply else None for reply in gateway.send(requests)]


class ChainClient:
    def __init__(self, build: ChainFactory, endpoint: Endpoint, width: int) -> None:
        self.throttle = Throttle(width)
        self._endpoint = endpoint
        self._building = Lock()

        @lru_cache(CHAINS_KEPT)
        def chain_for(prompt_json: str) -> Runnable[Any, Any]:
            chain = build(Prompt.model_validate_json(prompt_json).to_langchain(as_scored=True))
            if not isinstance(chain, Runnable):
                raise TypeError(f"Its function returned {type(chain).__name__}, not a Runnable.")
            return chain

        self._chain_for = chain_for

    def attempt(self, request: Request, key: str, ledger: Ledger) -> Reply | Fault:
        assert isinstance(request, ChainRequest)
        meter = Meter(ledger, key, self._endpoint)
        try:
            text = _text_of(self._invoke(request, meter), request.values)
            reply = Reply(text=without_thinking(text), usage=meter.usage)
        except Exception as error:
            meter.raise_if_stopped()
            fault = Fault.of(error)
            # A prompt can be the cause of these, so they cost it the row.
            if fault.kind == "refusal" or isinstance(
                error, OutputParserException | GraphRecursionError
            ):
                reply = Reply(text=fault.message, outcome="refused", usage=meter.usage)
            elif fault.passes or meter.saw(error):
                return fault
            else:
                raise ChainError(
                    f"Your chain raised {type(error).__name__}: {fault.message}"
                ) from error
        finally:
            meter.close()
        # A chain with fallbacks may have swallowed the stop, and answered without its model.
        meter.raise_if_stopped()
        ledger.journal.remember(key, reply)
        return reply

    def adapt(self, fault: Fault) -> bool:
        return False

    def _invoke(self, request: ChainRequest, meter: Meter) -> Any:
        """As in production: the chain inherits tracing, but not our step limit or checkpoints."""
        caller = ensure_config()
        config: RunnableConfig = {
            "callbacks": meter.beside(caller.get("callbacks")),
            "tags": caller["tags"],
            "metadata": caller["metadata"],
            # Nor may an agent's own checkpointer carry one row's conversation into the next.
            "configurable": dict(NO_CHECKPOINTER),
        }
        ambient = var_child_runnable_config.set(None)
        try:
            with self._building:
                chain = self._chain_for(request.prompt_json)
            return chain.invoke(dict(request.values), config)
        finally:
            var_child_runnable_config.reset(ambient)


def _text_of(output: Any, inputs: Mapping[str, str]) -> str:
    """A chain's final output as a reply: text, a message, an agent's state or a record."""
    if isinstance(output, Mapping):
        if output.get("structured_response") is not None:
            return _text_of(output["structured_response"], inputs)
        if output.get("messages"):
            return _text_of(output["messages"][-1], inputs)
        answers = [key for key in ANSWER_KEYS if key in output and key not in inputs]
        if answers and inputs.keys() <= output.keys():
            return _text_of(output[answers[0]], inputs)
    if isinstance(output, BaseMessage):
        return output.text
    return output if isinstance(output, str) else to_json(output, fallback=str).decode()
