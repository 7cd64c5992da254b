"""What LangChain's provider packages know of a model, found with no key and no client."""

from functools import cache
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

PACKAGES = {
    "anthropic": "langchain_anthropic",
    "anthropic_bedrock": "langchain_aws",
    "azure_openai": "langchain_openai",
    "bedrock": "langchain_aws",
    "bedrock_converse": "langchain_aws",
    "deepseek": "langchain_deepseek",
    "google_genai": "langchain_google_genai",
    "groq": "langchain_groq",
    "mistralai": "langchain_mistralai",
    "ollama": "langchain_ollama",
    "openai": "langchain_openai",
    "xai": "langchain_xai",
}


def published_profile(provider: str | None, name: str) -> dict[str, Any]:
    """A model's profile, or an empty one. With no provider, the first that has the name."""
    packages = [package for each, package in PACKAGES.items() if provider in (None, each)]
    return next(filter(None, (_profiles(package).get(name) for package in packages)), {})


def min_cached_tokens(profile: dict[str, Any]) -> int | None:
    policies = (profile.get("cache") or {}).values()
    lengths = [each.get("min_tokens") for each in policies if isinstance(each, dict)]
    return min(filter(None, lengths), default=None)


@cache
def _profiles(package: str) -> dict[str, dict[str, Any]]:
    """Load the package's table alone: importing the package and its SDK takes a second or more."""
    found = find_spec(package)
    if found is None or found.origin is None:
        return {}
    path = Path(found.origin).parent / "data" / "_profiles.py"
    spec = spec_from_file_location(f"{package}_profiles", path)
    if spec is None or spec.loader is None or not path.exists():
        return {}
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, "_PROFILES", {})
