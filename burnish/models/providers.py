"""Sets up a copy of a LangChain chat model. What differs between their classes is here."""

from contextvars import ContextVar
from copy import copy
from typing import Any

from langchain_core.language_models import BaseChatModel

from burnish.state.endpoint import Endpoint
from burnish.state.errors import InputError

OUTPUT_LIMIT_FIELDS = ("max_tokens", "max_output_tokens", "max_new_tokens", "num_predict")
LONGEST_TIMEOUT = 1800
_TIMEOUT_FIELDS = ("timeout", "request_timeout", "default_request_timeout")

called_by_gateway: ContextVar[bool] = ContextVar("called_by_gateway", default=False)


def with_fields(model: BaseChatModel, fields: dict[str, Any]) -> BaseChatModel:
    """A copy with those of the fields that this kind of model has."""
    known = {name: value for name, value in fields.items() if has_field(model, name)}
    return model.model_copy(update=known) if known else model


def has_field(model: BaseChatModel, name: str) -> bool:
    return name in type(model).model_fields


def is_from(model: BaseChatModel, package: str) -> bool:
    """Whether the model's class comes from a package, which need not be installed."""
    return any(kind.__module__.startswith(package) for kind in type(model).__mro__)


def speaks_openai(model: BaseChatModel) -> bool:
    return hasattr(model, "root_client")


def configured(model: BaseChatModel, endpoint: Endpoint) -> BaseChatModel:
    """A copy that has the endpoint's options, reports its usage, and does not retry."""
    options = endpoint.options
    fields = options.model_dump(exclude_none=True, exclude={"max_tokens", "json_mode", "timeout"})
    if options.stop:
        fields |= {name: list(options.stop) for name in ("stop", "stop_sequences")}
    if options.json_mode and not speaks_openai(model):
        if not has_field(model, "format"):
            raise InputError(f"{endpoint.name} has no JSON mode. Ask for JSON in the prompt.")
        fields["format"] = "json"
    # Gemini's client counts attempts, and takes 0 to mean its default.
    retries = 1 if is_from(model, "langchain_google_genai") else 0
    # The client keeps the real deadline. This one only frees a connection that it has abandoned.
    timeout = chosen_timeout(model, endpoint) or LONGEST_TIMEOUT
    fields |= dict.fromkeys(_TIMEOUT_FIELDS, timeout)
    fields |= {"disable_streaming": True, "streaming": False, "max_retries": retries}
    return _with_own_sdk_client(with_fields(model, fields), timeout)


def has_timeout(model: BaseChatModel) -> bool:
    return any(has_field(model, name) for name in _TIMEOUT_FIELDS)


def chosen_timeout(model: BaseChatModel, endpoint: Endpoint) -> float | None:
    """The seconds that the user allows for a reply, in the options or on the object."""
    own = [getattr(model, name, None) for name in _TIMEOUT_FIELDS if endpoint.supplied]
    timeouts = [endpoint.options.timeout, *own]
    return next((each for each in timeouts if isinstance(each, int | float) and each > 0), None)


def unsupported_options(model: BaseChatModel, endpoint: Endpoint) -> list[str]:
    """The options that the user set, and for which the model's class has no field."""
    fields = {
        "top_p": ["top_p"],
        "stop": ["stop", "stop_sequences"],
        "reasoning_effort": ["reasoning_effort"],
    }
    return [
        option
        for option, names in fields.items()
        if getattr(endpoint.options, option) and not any(has_field(model, name) for name in names)
    ]


def sampling_settings(model: BaseChatModel) -> list[str]:
    """Those that the model sends, in the order in which to give them up."""
    extra = getattr(model, "model_kwargs", None) or {}
    names = ("top_k", "top_p", "temperature")
    return [name for name in names if getattr(model, name, None) is not None or name in extra]


def without_setting(model: BaseChatModel, name: str) -> BaseChatModel:
    extra = dict(getattr(model, "model_kwargs", None) or {})
    extra.pop(name, None)
    return with_fields(model, {name: None, "model_kwargs": extra})


def may_need_legacy_limit(model: Any) -> bool:
    """Whether the server might read only `max_tokens`, which ChatOpenAI no longer sends."""
    if not speaks_openai(model) or getattr(model, "use_responses_api", False):
        return False
    is_openais_own = model.profile and type(model).__name__ == "ChatOpenAI"
    is_azure = has_field(model, "deployment_name")
    return not (is_openais_own or is_azure or model.root_client.base_url.host == "api.openai.com")


def with_output_limit(model: BaseChatModel, limit: int, *, legacy: bool) -> BaseChatModel:
    fields: dict[str, Any] = dict.fromkeys(OUTPUT_LIMIT_FIELDS, limit)
    if legacy:
        fields["extra_body"] = {**(getattr(model, "extra_body", None) or {}), "max_tokens": limit}
    return with_fields(model, fields)


def structured_output_options(model: BaseChatModel) -> dict[str, Any]:
    if speaks_openai(model):
        return {"strict": True}
    # A Claude model that thinks cannot be made to call a tool.
    if is_from(model, "langchain_anthropic") and (model.profile or {}).get("structured_output"):
        return {"method": "json_schema"}
    return {}


def _with_own_sdk_client(model: Any, timeout: float) -> BaseChatModel:
    """Apply the retries and timeout to the SDK client, which a copy's fields do not reach."""
    options = {"max_retries": 0, "timeout": timeout}
    if getattr(model, "root_client", None):
        model.root_client = model.root_client.with_options(**options)
        model.client = model.root_client.chat.completions
    elif is_from(model, "langchain_anthropic"):
        vars(model)["_client"] = model._client.with_options(**options)
    elif is_from(model, "langchain_groq"):
        model.client = model.client._client.with_options(**options).chat.completions
    elif is_from(model, "langchain_ollama"):
        model._client = _without_truncation(model._client)
    elif is_from(model, "langchain_aws"):
        # A boto3 client cannot be copied, so the hooks act only within the gateway's calls.
        events = model.client.meta.events
        events.register_first("needs-retry.bedrock-runtime", _veto_retry, unique_id="burnish")
        events.register("before-call.bedrock-runtime", _wait_longer, unique_id="burnish-timeout")
    result: BaseChatModel = model
    return result


def _veto_retry(**_: Any) -> bool | None:
    return False if called_by_gateway.get() else None


def _wait_longer(context: dict[str, Any], **_: Any) -> None:
    """Lift boto3's read timeout, 60 seconds by default. The gateway has a deadline of its own."""
    if called_by_gateway.get():
        context["read_timeout"] = LONGEST_TIMEOUT


def _without_truncation(ollama: Any) -> Any:
    """Ask Ollama to report an overflow, and not to drop turns. Its client has no such option."""

    def request(*args: Any, json: dict[str, Any], **options: Any) -> Any:
        return ollama._request(*args, json=json | {"truncate": False}, **options)

    strict = copy(ollama)
    strict._request = request
    return strict
