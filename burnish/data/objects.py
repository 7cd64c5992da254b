"""Python objects that stand for rows, as the plain values of a task file."""

from collections.abc import Iterable, Mapping
from enum import Enum
from math import isnan
from typing import Any

from burnish.data.cells import valid_unicode
from burnish.data.media import MEDIA, is_media
from burnish.data.records import MAX_NESTING
from burnish.state.errors import InputError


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
    """Put names in place of Hugging Face's class indexes, where -1 means no class."""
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
