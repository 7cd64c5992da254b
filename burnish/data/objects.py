"""Python objects that stand for a prompt or for rows, as the plain values of a task file."""

import re
from collections.abc import Iterable, Mapping
from enum import Enum
from math import isnan
from typing import Any

from burnish.data.cells import valid_unicode
from burnish.data.chat import content_text, role_of
from burnish.data.media import MEDIA, is_media
from burnish.data.records import MAX_NESTING
from burnish.state.errors import InputError
from burnish.state.template import escape

_PLACEHOLDER = (
    "The prompt has a placeholder for messages, which no column can fill. "
    "Leave it out, and add it again to the optimized prompt."
)
_MARKED = re.compile("\ue000(.*?)\ue001")


def plain_prompt(prompt: Any) -> str | list[dict[str, str]]:
    if isinstance(prompt, str):
        return prompt
    if hasattr(prompt, "format_prompt"):
        return _from_template(prompt)
    if isinstance(prompt, list | tuple):
        return [message for each in prompt for message in _messages(each)]
    raise InputError(
        "'prompt' must be text or a list of messages. In YAML, quote text that starts with a brace."
    )


def _from_template(template: Any) -> list[dict[str, str]]:
    """Let LangChain render it, so that partials, few-shot parts and any syntax mean the same."""
    if any(hasattr(each, "variable_name") for each in getattr(template, "messages", [template])):
        raise InputError(_PLACEHOLDER)
    marks = {name: f"\ue000{name}\ue001" for name in template.input_variables}
    try:
        if hasattr(template, "format_messages"):
            messages = template.format_messages(**marks)
        else:
            messages = template.format_prompt(**marks).to_messages()
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"The prompt's variables must take plain text: {error}") from None
    return [
        plain | {"content": _MARKED.sub(r"{\1}", escape(plain["content"]))}
        for message in messages
        for plain in _messages(message)
    ]


def _messages(message: Any) -> list[dict[str, str]]:
    match message:
        case str():
            role, content = "user", message
        case (role, content) | {"role": role, "content": content}:
            pass
        case _ if hasattr(message, "format_messages"):
            return _from_template(message)
        case _ if hasattr(message, "content"):
            role, content = getattr(message, "role", None) or message.type, message.content
        case _:
            raise InputError("'prompt': each message needs a 'role' and a 'content'.")
    role = role_of(role)
    if role == "placeholder":
        raise InputError(_PLACEHOLDER)
    if role not in ("system", "user", "assistant"):
        raise InputError(f"'prompt': a role is system, user or assistant, not '{role}'.")
    if isinstance(content, Mapping):
        raise InputError("'prompt': in YAML, quote a content that starts with a brace.")
    return [{"role": role, "content": content_text(content, "'prompt'")}]


def plain_rows(rows: Any, key: str) -> list[dict[str, Any]]:
    if hasattr(rows, "iloc") and hasattr(rows, "columns"):
        rows = rows.astype(object).where(rows.notna(), None).to_dict("records")
    elif hasattr(rows, "features") and not isinstance(rows, Mapping):
        rows = _with_class_names(rows)
    if isinstance(rows, str | Mapping) or not isinstance(rows, Iterable):
        raise InputError(
            f"'{key}' must be a list of rows, a DataFrame or one split of a Hugging Face dataset."
        )
    plain = [plain_value(row) for row in rows]
    for number, row in enumerate(plain, 1):
        if not isinstance(row, dict):
            raise InputError(f"'{key}', row {number}: a row maps column names to values.")
    return plain


def _with_class_names(dataset: Any) -> Iterable[dict[str, Any]]:
    """Hugging Face stores a class as its index, and no class as -1."""
    names = {
        column: dict(enumerate(feature.names))
        for column, feature in (dataset.features or {}).items()
        if hasattr(feature, "names")
    }
    return ({**row, **{key: names[key].get(row[key]) for key in names}} for row in dataset)


def plain_value(value: Any, depth: int = 0) -> Any:
    """The value as JSON can hold it."""
    if value is None or type(value) in (str, int, bool):
        return valid_unicode(value)
    if is_media(value):
        return MEDIA
    if isinstance(value, bytes | bytearray):
        return _decoded(value)
    if depth > MAX_NESTING:
        raise InputError(f"A row is nested past the limit of {MAX_NESTING} levels.")
    if isinstance(value, Mapping):
        return {str(key): plain_value(item, depth + 1) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return plain_value(value.tolist(), depth + 1)
    if isinstance(value, float):
        return None if isnan(value) else value
    if isinstance(value, list | tuple | set | frozenset):
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [plain_value(item, depth + 1) for item in items]
    if hasattr(value, "model_dump"):
        return plain_value(value.model_dump(mode="json"), depth + 1)
    return plain_value(value.value, depth + 1) if isinstance(value, Enum) else str(value)


def _decoded(data: bytes | bytearray) -> str:
    """Bytes are text if they are UTF-8, as in some Parquet files, and otherwise media."""
    try:
        return MEDIA if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return MEDIA
