"""Builds the chat model that a spec names."""

import re
from importlib.util import find_spec

from langchain_core.language_models import BaseChatModel

from burnish.models.community import load_community
from burnish.models.profiles import PACKAGES
from burnish.state.errors import InputError

SPEC_FORMS = (
    "Write provider:name, such as openai:gpt-4o-mini, anthropic:claude-haiku-4-5, ollama:llama3.2 "
    "or local:HuggingFaceTB/SmolLM2-1.7B-Instruct."
)
_EXTRAS = {
    "langchain_anthropic": "anthropic",
    "langchain_aws": "aws",
    "langchain_google_genai": "google",
    "langchain_ollama": "ollama",
}


def load(spec: str) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    provider, _, name = spec.partition(":")
    package = PACKAGES.get(provider, "")
    if package in _EXTRAS and not find_spec(package):
        raise InputError(f"{spec} needs an extra. Install burnish[{_EXTRAS[package]}].")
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
        return f"'{spec}' has no provider that LangChain knows. {SPEC_FORMS}"
    if key := re.search(r"[A-Z][A-Z_]+_API_KEY", cause):
        return f"{spec} needs a key. Set {key[0]} in your environment."
    # Validation errors go on to quote their input, which can hold a key.
    return f"Cannot set up {spec}: {' '.join(cause.split(' [type=')[0].split())[:300]}"
