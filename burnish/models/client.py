"""One attempt at one request, on any LangChain chat model."""

import json
import re
from typing import Any, Protocol

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from pydantic import BaseModel, SecretStr

from burnish.models.faults import Fault
from burnish.models.ledger import Ledger
from burnish.models.request import BYTES_A_TOKEN, Reply, Request, size_of
from burnish.models.throttle import Throttle
from burnish.state.endpoint import Endpoint
from burnish.state.template import to_langchain_messages
from burnish.state.usage import Usage

_THINKING = re.compile(r"\A.*</think>|<think>.*\Z", re.S)
_ABOUT_SCHEMAS = re.compile("response_format|json_schema|structured output|tool|function", re.I)
_CUT_OFF = {"length", "max_tokens", "incomplete"}
_REFUSED = {"content_filter", "refusal", "safety"}


class Client(Protocol):
    throttle: Throttle

    def attempt(self, request: Request, key: str, ledger: Ledger) -> Reply | Fault:
        """Reserve, call, and settle or release. A reply is in the journal on return."""

    def adapt(self, fault: Fault) -> bool:
        """Stop sending what the provider rejected, and say whether that is worth a retry."""


class ChatClient:
    def __init__(self, model: BaseChatModel, endpoint: Endpoint, width: int) -> None:
        self.throttle = Throttle(width)
        self._model = model
        self._endpoint = endpoint
        self._takes_schemas = True

    def attempt(self, request: Request, key: str, ledger: Ledger) -> Reply | Fault:
        ledger.reserve(key, request.worst(self._endpoint))
        try:
            reply = self._read(self._invoke(request), request)
        except Exception as error:
            keys = [each for _, each in self._model if isinstance(each, SecretStr)]
            fault = Fault.of(error, [key.get_secret_value() for key in keys])
            if fault.kind != "refusal":
                ledger.release(key, maybe_billed=fault.maybe_billed)
                return fault
            reply = Reply(text=fault.message, outcome="refused", usage=self._endpoint.usage(0, 0))
        ledger.settle(key, reply.usage, reply)
        return reply

    def adapt(self, fault: Fault) -> bool:
        if rejected := [name for name in ("temperature", "top_p") if name in fault.message]:
            self._model = with_fields(self._model, dict.fromkeys(rejected))
            return True
        if _ABOUT_SCHEMAS.search(fault.message):
            self._takes_schemas = False
            return True
        return False

    def _invoke(self, request: Request) -> AIMessage:
        messages = to_langchain_messages(request.messages)
        model = self._model
        if request.role == "model" and request.schema:
            # Several answers in JSON need more room than one, and no stop sequence.
            model = with_output_limit(model, request.output_limit(self._endpoint))
            model = with_fields(model, {"stop": None, "stop_sequences": None})
        try:
            if request.schema and self._takes_schemas:
                try:
                    return _invoke_typed(model, messages, request.schema)
                except NotImplementedError:
                    self._takes_schemas = False
            if self._endpoint.options.json_mode and hasattr(model, "root_client"):
                return model.invoke(messages, response_format={"type": "json_object"})
            return model.invoke(messages)
        except Exception as error:
            # Under a response format, OpenAI's client raises for a reply that was paid for.
            if completion := getattr(error, "completion", None):
                return _from_completion(completion)
            raise

    def _read(self, message: AIMessage, request: Request) -> Reply:
        text = json.dumps(message.tool_calls[0]["args"]) if message.tool_calls else message.text
        usage = usage_of(message, self._endpoint, request.size)
        details = message.response_metadata
        endings = {
            str(details.get(name)).lower()
            for name in ("finish_reason", "stop_reason", "done_reason", "status")
        }
        if endings & _REFUSED or message.additional_kwargs.get("refusal"):
            return Reply(text="The model declined to answer.", outcome="refused", usage=usage)
        outcome = "cut off" if endings & _CUT_OFF else "complete"
        return Reply(text=without_thinking(text), outcome=outcome, usage=usage)


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text).strip()


def usage_of(message: AIMessage, endpoint: Endpoint, bytes_read: int) -> Usage:
    """As the provider counted it or, where it does not say, as estimated from the text."""
    if counted := message.usage_metadata:
        return endpoint.usage(counted["input_tokens"], counted["output_tokens"])
    if "completion_tokens" in (raw := message.response_metadata.get("token_usage") or {}):
        return endpoint.usage(raw["prompt_tokens"], raw["completion_tokens"])
    return endpoint.usage(bytes_read / BYTES_A_TOKEN, size_of(message.text) / BYTES_A_TOKEN)


OUTPUT_LIMIT_FIELDS = ("max_tokens", "max_output_tokens", "max_new_tokens", "num_predict")


def with_output_limit(model: BaseChatModel, limit: int) -> BaseChatModel:
    return with_fields(model, dict.fromkeys(OUTPUT_LIMIT_FIELDS, limit))


def with_fields(model: BaseChatModel, fields: dict[str, Any]) -> BaseChatModel:
    """A copy with those of the fields that this kind of model has."""
    known = {name: value for name, value in fields.items() if name in type(model).model_fields}
    return model.model_copy(update=known) if known else model


def _invoke_typed(model: BaseChatModel, messages: list[Any], schema: type[BaseModel]) -> AIMessage:
    # A JSON schema, not the class: the client then hands back a malformed reply with its usage.
    strict: dict[str, Any] = {"strict": True} if hasattr(model, "root_client") else {}
    typed = model.with_structured_output(schema.model_json_schema(), include_raw=True, **strict)
    replies: Any = typed.invoke(messages)
    raw: AIMessage = replies["raw"]
    return raw


def _from_completion(completion: Any) -> AIMessage:
    choice, counted = completion.choices[0], completion.usage
    return AIMessage(
        choice.message.content or "",
        response_metadata={"finish_reason": choice.finish_reason},
        usage_metadata=counted
        and {
            "input_tokens": counted.prompt_tokens,
            "output_tokens": counted.completion_tokens,
            "total_tokens": counted.total_tokens,
        },
    )
