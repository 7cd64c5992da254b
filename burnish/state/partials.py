"""The partials that a run cannot store, such as functions, kept for as long as the process."""

from collections.abc import Mapping
from uuid import uuid4

_KEPT: dict[str, object] = {}


def keep(value: object) -> str:
    """Keep the value, and return the key that finds it in this process."""
    key = next((key for key, kept in _KEPT.items() if kept is value), None) or uuid4().hex
    _KEPT[key] = value
    return key


def kept(keys: Mapping[str, str]) -> dict[str, object]:
    """The value for each variable whose key is known in this process."""
    return {variable: _KEPT[key] for variable, key in keys.items() if key in _KEPT}
