"""From what a user names or supplies to an endpoint, and from an endpoint to a client."""

import re
from collections.abc import Callable
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable

from burnish.models.client import ChatClient, Client
from burnish.models.loading import SPEC_FORMS, load
from burnish.models.prices import published_price
from burnish.models.profiles import min_cached_tokens, published_profile
from burnish.models.providers import OUTPUT_LIMIT_FIELDS, is_from
from burnish.state.endpoint import Endpoint, ModelOptions
from burnish.state.errors import InputError
from burnish.state.setup import Role
from burnish.state.usage import Price

Model = str | BaseChatModel | Runnable[Any, Any] | Callable[..., Runnable[Any, Any]]

THINKING_LIMIT = 8192
HIGHEST_LIMIT = 32_768
MOST_GROWTH = 16
LOCAL_HIGHEST_LIMIT = 4096
LOCAL_CONTEXT = 8192
ANTHROPIC_FALLBACK_LIMIT = 4096
# A name is only a first guess. The limit of any other model that thinks is raised by its replies.
_THINKS = re.compile(r"\bo\d\b|gpt-([5-9]|oss)|gemini-(2\.5|[3-9])|reason|think|\br1\b|qwq|qwen3")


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
        raise InputError(f"'{name}' names no model. {SPEC_FORMS}")
    if options.temperature is None:
        # An object keeps its own, which is recorded because it tells its replies from another's.
        default = 0.7 if role == "optimizer" else 0.0
        options = options.but(
            temperature=getattr(model, "temperature", None if supplied else default)
        )
    deployment = _deployment_of(model)
    listed_under = None if supplied else provider or None
    profile = _profile_of(model, listed_under, model_name)
    # A profile says that a model can think. One that takes no temperature does so by default.
    always_thinks = profile.get("reasoning_output") and profile.get("temperature") is False
    thinks = bool(options.reasoning_effort or always_thinks or _THINKS.search(model_name.lower()))
    limit, highest = options.max_tokens or _own_limit(model, profile), None
    if not limit:
        limit = _first_limit(role, provider, thinks, room_needed) + _thinking_budget(model)
        highest = _highest_limit(role, provider, limit, profile)
        limit = min(limit, highest or limit)
    endpoint = Endpoint(
        name=name,
        supplied=supplied,
        options=options,
        output_limit=limit,
        highest_limit=highest,
        thinks=thinks,
        edition=deployment,
        price=price or published_price(listed_under, _model_id(model) or model_name),
        context_window=_context_window(model, provider, profile),
    )
    return endpoint.but(min_cached_tokens=min_cached_tokens(profile) or endpoint.min_cached_tokens)


def connect(endpoint: Endpoint, supplied: Model | None, concurrency: int) -> Client:
    if isinstance(supplied, BaseChatModel):
        if endpoint.edition not in ("", _deployment_of(supplied)):
            raise InputError(f"This run was given {endpoint.name} for {endpoint.edition}.")
        return ChatClient(supplied, endpoint, concurrency)
    # The embedded server reuses one prompt's prefix, so its calls go one by one, in order.
    width = 1 if endpoint.name.startswith("local:") else concurrency
    return ChatClient(load(endpoint.name), endpoint, width)


def _model_id(model: Model) -> str:
    return getattr(model, "model_id", None) or "" if isinstance(model, BaseChatModel) else ""


def _deployment_of(model: Model) -> str:
    """What identifies an Azure or Bedrock object's model, which its name leaves out."""
    if not isinstance(model, BaseChatModel):
        return ""
    return getattr(model, "deployment_name", None) or _model_id(model)


def _profile_of(model: Model, provider: str | None, name: str) -> dict[str, Any]:
    if isinstance(model, str):
        return published_profile(provider, name)
    return dict(model.profile or {}) if isinstance(model, BaseChatModel) else {}


def _context_window(model: Model, provider: str, profile: dict[str, Any]) -> int | None:
    if provider == "local":
        return LOCAL_CONTEXT
    return getattr(model, "num_ctx", None) or profile.get("max_input_tokens")


def _own_limit(model: Model, profile: dict[str, Any]) -> int | None:
    """The output limit that the user gave an object."""
    limits = [getattr(model, field, None) for field in OUTPUT_LIMIT_FIELDS]
    limit = next((each for each in limits if each and each > 0), None)
    if isinstance(model, BaseChatModel) and is_from(model, "langchain_anthropic"):
        # Where it is given none, this class fills in the most that the model can write.
        filled_in = profile.get("max_output_tokens", ANTHROPIC_FALLBACK_LIMIT)
        return None if limit == filled_in else limit
    return limit


def _first_limit(role: Role, provider: str, thinks: bool, room_needed: int) -> int:
    if thinks:
        return THINKING_LIMIT
    if provider == "local":
        usual = 320
    elif role == "model":
        usual = 1024
    else:
        usual = 2048
    return max(usual, min(room_needed, THINKING_LIMIT))


def _thinking_budget(model: Model) -> int:
    """The object's thinking budget, which Anthropic counts within the output limit."""
    extra = getattr(model, "additional_model_request_fields", None) or {}
    thinking = getattr(model, "thinking", None) or extra.get("thinking") or {}
    return int(thinking.get("budget_tokens", 0)) if isinstance(thinking, dict) else 0


def _highest_limit(role: Role, provider: str, limit: int, profile: dict[str, Any]) -> int | None:
    if provider == "local":
        # Long replies take minutes on a CPU, which is worth it only where a score depends on it.
        return max(limit, LOCAL_HIGHEST_LIMIT) if role == "model" else None
    highest = max(limit, min(MOST_GROWTH * limit, HIGHEST_LIMIT))
    return min(highest, int(profile.get("max_output_tokens") or highest))
