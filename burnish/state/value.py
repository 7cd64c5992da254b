"""The base of every state type."""

import json
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache
from itertools import takewhile
from typing import Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import to_jsonable_python

from burnish.state.errors import InputError


class Value(BaseModel):
    """Immutable, and strict about its keys. Attribute docstrings reach Studio's forms."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    @classmethod
    def parse(cls, keys: Mapping[str, Any]) -> Self:
        """Validate what a user wrote, and report the first fault in one line."""
        try:
            return cls.model_validate(keys)
        except ValidationError as error:
            fault = error.errors()[0]
            path = [str(part) for part in fault["loc"]]
            if fault["type"] == "extra_forbidden":
                hint = suggest(path[-1], cls.model_fields) if len(path) == 1 else ""
                raise InputError(f"Unknown key '{'.'.join(path)}'. {hint}".strip()) from None
            problem = fault["msg"].removeprefix("Value error, ")
            # A union adds its members' type names to the path, and those mean nothing to a user.
            key = ".".join(takewhile(lambda part: part.isidentifier() and part != "str", path))
            raise InputError(f"'{key}': {problem}" if key else problem) from None


def built_once(kind: type[Value], remembered: int) -> BeforeValidator:
    """Cache a large part of the state, which LangGraph would build twice in every step."""

    @lru_cache(remembered)
    def build(text: str) -> Value:
        return kind.model_validate(json.loads(text))

    def look_up(given: object) -> object:
        is_plain = isinstance(given, dict)
        return build(json.dumps(given, default=to_jsonable_python)) if is_plain else given

    return BeforeValidator(look_up)


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or all of them when none is near."""
    names = list(known)
    nearest = get_close_matches(word, names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
