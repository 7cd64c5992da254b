"""The base of every state type."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from itertools import takewhile
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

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


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or all of them when none is near."""
    names = list(known)
    nearest = get_close_matches(word, names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
