"""The user's embeddings, which a run cannot store, kept for as long as the process."""

from typing import Any
from uuid import uuid4

from burnish.state.errors import InputError

_KEPT: dict[str, Any] = {}


def new_key(embeddings: object) -> str:
    """What a run stores in their place: their name, and a mark that no other run has."""
    return f"{_name_of(embeddings)}#{uuid4().hex}"


def name_in(key: str) -> str:
    return key.rpartition("#")[0]


def supply(key: str, embeddings: object | None) -> None:
    """Keep the embeddings that a key stands for. Raises InputError if it is left without any."""
    if embeddings is not None and _name_of(embeddings) == name_in(key):
        _KEPT[key] = embeddings
    elif embeddings is not None:
        used = name_in(key) or "no embeddings"
        raise InputError(f"This run uses {used}, and cannot change to {_name_of(embeddings)}.")
    elif key:
        kept(key)


def kept(key: str) -> Any:
    if key not in _KEPT:
        raise InputError(
            f"This run retrieves examples with {name_in(key)}. "
            "Give them again from Python, with embeddings=."
        )
    return _KEPT[key]


def _name_of(embeddings: object) -> str:
    models = (getattr(embeddings, name, None) for name in ("model", "model_name", "model_id"))
    model = next((each for each in models if isinstance(each, str)), "")
    return f"{type(embeddings).__name__}({model})"
