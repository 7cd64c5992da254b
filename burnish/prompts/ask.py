"""A question for the optimizer model, and the reading of its typed reply."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import json_repair
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from burnish.state.example import Example

_OBJECT_START = re.compile(r'\{\s*"')
LONGEST_EXAMPLE = 8000


def _make_strict(schema: dict[str, Any]) -> None:
    """Require every key, and allow no default or other key, as providers' strict modes do."""
    schema |= {"additionalProperties": False, "required": list(schema["properties"])}
    for field in schema["properties"].values():
        field.pop("default", None)


class Typed(BaseModel):
    """A reply. Its schema is strict, yet reading forgives extra keys and uses the defaults."""

    model_config = ConfigDict(
        json_schema_extra=_make_strict,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
    )


@dataclass(frozen=True)
class Ask[Reply: Typed]:
    text: str
    reply: type[Reply]

    def worded(self, *, again: bool) -> str:
        """The question with its reply's form, since some servers hide the schema from the model."""
        schema = self.reply.model_json_schema()
        form = json.dumps(_outline(schema, schema.get("$defs", {})))
        insistence = " Keep it short, and write nothing but the JSON." if again else ""
        return f"{self.text}\n\nReply with JSON of this form: {form}{insistence}"

    def read(self, text: str) -> Reply | None:
        """Return the text's last JSON object that is a valid reply. Repair JSON if none is."""
        for value in reversed(list(_json_objects(text))):
            with suppress(ValidationError):
                return self.reply.model_validate(value)
        try:
            return self.reply.model_validate(json_repair.loads(text))
        except ValueError, RecursionError:
            return None


def _json_objects(text: str) -> Iterator[object]:
    """Yield each well-formed, outermost JSON object in the text."""
    decoder, end = json.JSONDecoder(strict=False), 0
    while opening := _OBJECT_START.search(text, end):
        try:
            value, end = decoder.raw_decode(text, opening.start())
            yield value
        except json.JSONDecodeError as error:
            end = max(error.pos, opening.end())
        except ValueError, RecursionError:
            return


def listing[Reply: Typed](reply: type[Reply], field: str, count: int) -> type[Reply]:
    """The same reply, with exactly `count` items in one of its lists."""
    sized: dict[str, Any] = {
        field: (reply.model_fields[field].annotation, Field(min_length=count, max_length=count))
    }
    return create_model(reply.__name__, __base__=reply, **sized)


def sections(*parts: str | tuple[str, str]) -> str:
    """Paragraphs, and headed sections. One with nothing under its heading is left out."""
    texts = [
        part if isinstance(part, str) else part[1] and f"## {part[0]}\n{part[1]}" for part in parts
    ]
    return "\n\n".join(filter(None, texts))


def numbered(items: Iterable[str]) -> str:
    return "\n\n".join(f"[{number}] {item}" for number, item in enumerate(items, 1))


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def clip(text: str, limit: int = LONGEST_EXAMPLE) -> str:
    """Shorten a text in the middle, since a question, like an answer, often comes last."""
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"


def solved(examples: Iterable[Example]) -> str:
    return numbered(f"{clip(each.text)}\nRight answer: {each.answer}" for each in examples)


def _outline(schema: dict[str, Any], definitions: dict[str, Any]) -> object:
    if "$ref" in schema:
        return _outline(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "properties" in schema:
        return {name: _outline(part, definitions) for name, part in schema["properties"].items()}
    if "items" in schema:
        return [_outline(schema["items"], definitions)]
    return f"<{schema['type']}>"
