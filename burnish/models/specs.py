"""From what a user names or supplies to an endpoint, and from an endpoint to a client."""

import re
from collections.abc import Callable
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable

from burnish.models.client import (
    OUTPUT_LIMIT_FIELDS,
    ChatClient,
    Client,
    with_fields,
    with_output_limit,
)
from burnish.models.community import load_community
from burnish.models.prices import published_price
from burnish.state.endpoint import Endpoint, ModelOptions
from burnish.state.errors import InputError
from burnish.state.setup import Role
from burnish.state.usage import Price

Model = str | BaseChatModel | Runnable[Any, Any] | Callable[..., Runnable[Any, Any]]

THINKING_LIMIT = 8192
TIMEOUT = 180
LOCAL_TIMEOUT = 1800
# These spend their output limit on thought before they write a word of the answer.
_THINKS = re.compile(r"\bo\d\b|gpt-([5-9]|oss)|gemini-(2\.5|[3-9])|reason|think|\br1\b|qwq|qwen3")
_SPEC_FORMS = (
    "Write provider:name, such as openai:gpt-4o-mini, anthropic:claude-haiku-4-5, ollama:llama3.2 "
    "or local:HuggingFaceTB/SmolLM2-1.7B-Instruct."
)


def is_chain(model: Model | None) -> bool:
    return model is not None and not isinstance(model, str | BaseChatModel)


def name_of(model: Model) -> str:
    if isinstance(model, str):
        return model
    if is_chain(model):
        name = model.get_name() if isinstance(model, Runnable) else getattr(model, "__name__", "")
        return f"your chain {name}".strip()
    name = getattr(model, "model_name", None) or getattr(model, "model", None)
    return type(model).__name__ + (f":{name}" if isinstance(name, str) else "")


def describe(
    model: Model, role: Role, options: ModelOptions, price: Price | None, room_needed: int = 0
) -> Endpoint:
    """Settle a model's limits and price, with no key, download or call."""
    name = name_of(model)
    provider, _, model_name = name.partition(":") if ":" in name else ("", "", name)
    supplied = not isinstance(model, str)
    if not model_name:
        raise InputError(f"'{name}' names no model. {_SPEC_FORMS}")
    if options.temperature is None:
        # An object keeps its own, which is recorded because it tells its replies from another's.
        default = 0.7 if role == "optimizer" else 0.0
        options = options.but(
            temperature=getattr(model, "temperature", None if supplied else default)
        )
    own_limits = [getattr(model, field, None) for field in OUTPUT_LIMIT_FIELDS]
    limit = options.max_tokens or next((each for each in own_limits if each and each > 0), None)
    thinks = bool(options.reasoning_effort or _THINKS.search(model_name.lower()))
    if not limit and thinks:
        limit = THINKING_LIMIT
    if not limit:
        limit = 320 if provider == "local" else 1024 if role == "model" else 2048
        limit = max(limit, min(room_needed, THINKING_LIMIT))
    return Endpoint(
        name=name,
        supplied=supplied,
        options=options,
        output_limit=limit,
        thinks=thinks,
        price=price or published_price(None if supplied else provider or None, model_name),
    )


def connect(endpoint: Endpoint, supplied: Model | None, concurrency: int) -> Client:
    if isinstance(supplied, BaseChatModel):
        return ChatClient(_configured(supplied, endpoint), endpoint, concurrency)
    # The embedded server reuses one prompt's prefix, so its calls go one by one, in order.
    width = 1 if endpoint.name.startswith("local:") else concurrency
    return ChatClient(_configured(_load(endpoint.name), endpoint), endpoint, width)


def _configured(model: BaseChatModel, endpoint: Endpoint) -> BaseChatModel:
    """A copy that is bounded, reports its usage, and leaves retries to the gateway."""
    options = endpoint.options
    fields = options.model_dump(exclude_none=True, exclude={"max_tokens", "json_mode", "timeout"})
    if options.stop:
        fields |= {name: list(options.stop) for name in ("stop", "stop_sequences")}
    timeout = options.timeout or (LOCAL_TIMEOUT if endpoint.name.startswith("local:") else TIMEOUT)
    fields |= {"disable_streaming": True, "max_retries": 0, "default_request_timeout": timeout}
    if options.json_mode and not hasattr(model, "root_client"):
        if "format" not in type(model).model_fields:
            raise InputError(f"{endpoint.name} has no JSON mode. Ask for JSON in the prompt.")
        fields["format"] = "json"
    if root := getattr(model, "root_client", None):
        timeout = options.timeout or getattr(model, "request_timeout", None) or timeout
        root = root.with_options(max_retries=0, timeout=timeout)
        fields |= {"root_client": root, "client": root.chat.completions}
    return with_output_limit(
        with_fields(model, fields | {"timeout": timeout}), endpoint.output_limit
    )


def _load(spec: str) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    provider, _, name = spec.partition(":")
    try:
        if provider == "local":
            from burnish.models.local import serve

            server = serve(name)
            return init_chat_model("openai:local", base_url=server.url, api_key=server.key)
        if provider == "community":
            return load_community(*name.split(":", 1))
        return init_chat_model(spec)
    except InputError:
        raise
    except Exception as error:
        raise InputError(_explain(spec, str(error))) from None


def _explain(spec: str, cause: str) -> str:
    if re.search("infer model provider|Unsupported (model_)?provider", cause):
        return f"'{spec}' has no provider that LangChain knows. {_SPEC_FORMS}"
    if key := re.search(r"[A-Z][A-Z_]+_API_KEY", cause):
        return f"{spec} needs a key. Set {key[0]} in your environment."
    # Validation errors go on to quote their input, which can hold a key.
    return f"Cannot set up {spec}: {' '.join(cause.split(' [type=')[0].split())[:300]}"
