"""Makes one call to a chat model, with the settings that its provider has accepted so far."""

import re
from collections.abc import Sequence
from math import ceil, log2
from threading import Lock
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import ContextOverflowError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import LLMResult
from langchain_core.runnables.config import ensure_config, merge_configs
from pydantic import BaseModel, SecretStr

from burnish.models import providers
from burnish.models.deadline import call_within
from burnish.models.providers import LONGEST_TIMEOUT, with_fields
from burnish.models.request import BYTES_A_TOKEN
from burnish.state.endpoint import Endpoint

TIMEOUT = 180
SLOWEST_TOKENS_A_SECOND = 20
OLLAMA_CONTEXT = 4096
SCHEMA = "schema"
LEGACY_LIMIT = "max_tokens"

_ABOUT_SCHEMAS = re.compile(
    "response_format|json_schema|structured output|output_config|tool|function", re.I
)


class Caller:
    def __init__(self, model: BaseChatModel, endpoint: Endpoint) -> None:
        self.notes = [
            f"{endpoint.name} has no `{option}` setting, so it was not sent."
            for option in providers.unsupported_options(model, endpoint)
        ]
        self.secrets = [each.get_secret_value() for _, each in model if isinstance(each, SecretStr)]
        self._endpoint = endpoint
        self._rate_limiter = model.rate_limiter
        self._model = providers.configured(with_fields(model, {"rate_limiter": None}), endpoint)
        self.settings = [*providers.sampling_settings(self._model), SCHEMA]
        """What is being sent that a provider may reject."""
        if providers.may_need_legacy_limit(model):
            self.settings.append(LEGACY_LIMIT)
        self._timeout = providers.chosen_timeout(model, endpoint)
        self._is_ollama = providers.has_field(model, "num_ctx")
        self._context = OLLAMA_CONTEXT
        self._copies: dict[tuple[int, bool], BaseChatModel] = {}
        self._changing = Lock()

    def call(
        self,
        messages: Sequence[Any],
        schema: type[BaseModel] | None,
        limit: int,
        size: int,
        *,
        stops: bool = True,
    ) -> AIMessage:
        """The model's reply to messages of `size` bytes. Raises what its client raises."""
        model = self._copy_for(limit, stops)
        if self._is_ollama:
            model = self._with_context_for(model, size, limit)
        # The wait for the user's rate limiter is no part of the time allowed for the reply.
        if self._rate_limiter:
            self._rate_limiter.acquire()
        return call_within(self._seconds_for(limit), lambda: self._invoke(model, messages, schema))

    def drop(self, setting: str) -> None:
        """Stop sending a setting that the provider rejected."""
        with self._changing:
            if setting not in self.settings:
                return
            if setting not in (SCHEMA, LEGACY_LIMIT):
                self._model = providers.without_setting(self._model, setting)
                self.notes.append(
                    f"{self._endpoint.name} rejected `{setting}`, so it was not sent."
                )
            self.settings = [each for each in self.settings if each != setting]
            self._copies.clear()

    def _copy_for(self, limit: int, stops: bool) -> BaseChatModel:
        """The model with this limit. It is kept, because LangChain serializes each new copy."""
        with self._changing:
            if (limit, stops) not in self._copies:
                legacy = LEGACY_LIMIT in self.settings
                model = providers.with_output_limit(self._model, limit, legacy=legacy)
                if not stops:
                    model = with_fields(model, {"stop": None, "stop_sequences": None})
                self._copies[limit, stops] = model
            return self._copies[limit, stops]

    def _invoke(
        self, model: BaseChatModel, messages: Sequence[Any], schema: type[BaseModel] | None
    ) -> AIMessage:
        providers.called_by_gateway.set(True)
        try:
            if schema and SCHEMA in self.settings:
                try:
                    return _invoke_typed(model, messages, schema)
                except NotImplementedError:
                    self.drop(SCHEMA)
            if self._endpoint.options.json_mode and providers.speaks_openai(model):
                return model.invoke(messages, response_format={"type": "json_object"})
            return model.invoke(messages)
        except Exception as error:
            if paid := reply_behind(error):
                return paid
            raise

    def _seconds_for(self, limit: int) -> float:
        if self._timeout:
            return self._timeout
        # A class with no timeout of its own is likely to run on this machine, and slowly.
        if self._endpoint.name.startswith("local:") or not providers.has_timeout(self._model):
            return LONGEST_TIMEOUT
        return max(TIMEOUT, limit / SLOWEST_TOKENS_A_SECOND)

    def _with_context_for(self, model: BaseChatModel, size: int, limit: int) -> BaseChatModel:
        """Set Ollama's `num_ctx` to fit the request, or it would silently drop the oldest turns."""
        if own := getattr(model, "num_ctx", None):
            if (tokens := size // BYTES_A_TOKEN) > own:
                raise ContextOverflowError(f"About {tokens:,} tokens do not fit in num_ctx={own}.")
            return model
        # It grows by doubling and never shrinks, because each change reloads the model.
        needed = 2 ** ceil(log2(size / 2 + limit))
        with self._changing:
            self._context = max(self._context, needed)
        return with_fields(model, {"num_ctx": self._context})


def blamed_setting(message: str, sent: Sequence[str]) -> str | None:
    """The first of the settings that an error's message names."""
    for name in ("top_k", "top_p", "temperature"):
        if name in sent and re.search(name.replace("_", "_?"), message, re.I):
            return name
    return SCHEMA if SCHEMA in sent and _ABOUT_SCHEMAS.search(message) else None


class _LastReply(BaseCallbackHandler):
    message: AIMessage | None = None

    def on_llm_end(self, response: LLMResult, **kwargs: Any) -> None:
        self.message = getattr(response.generations[0][0], "message", None)


def _invoke_typed(
    model: BaseChatModel, messages: Sequence[Any], schema: type[BaseModel]
) -> AIMessage:
    # A JSON schema, not the class: the client then hands back a malformed reply with its usage.
    options = providers.structured_output_options(model)
    typed = model.with_structured_output(schema.model_json_schema(), include_raw=True, **options)
    last = _LastReply()
    try:
        replies: Any = typed.invoke(messages, merge_configs(ensure_config(), {"callbacks": [last]}))
    except Exception:
        # Where a tool cannot be forced, the client raises for a reply in text, which was paid for.
        if last.message:
            return last.message
        raise
    raw: AIMessage = replies["raw"]
    return raw


def reply_behind(error: Exception) -> AIMessage | None:
    """Recover the cut-off or filtered reply that made OpenAI's client raise."""
    completion = getattr(error, "completion", None)
    if completion is None:
        return None
    choice = completion.choices[0]
    usage = completion.usage and completion.usage.model_dump()
    details = {"finish_reason": choice.finish_reason, "token_usage": usage}
    return AIMessage(choice.message.content or "", response_metadata=details)
