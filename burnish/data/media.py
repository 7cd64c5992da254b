"""Images and other media, which are marked when rows are read and refused as inputs."""

import re
from collections.abc import Iterable, Mapping

from burnish.data.table import Table
from burnish.state.errors import InputError

MEDIA = "\ufffcmedia\ufffc"
"""Stands in for the media, so that a column which is not used costs nothing and stops nothing."""

_DATA_URL = re.compile(r"\s*data:(image|audio|video|application)/[\w.+-]+[;,]")
_PART_TYPES = ("image", "image_url", "input_image", "audio", "input_audio", "video", "input_file")
_PAYLOADS = ("image_url", "image", "input_audio", "source", "url", "base64", "data", "file_id")
_PART_KEYS = frozenset({"inline_data", "inlineData", "file_data", "fileData"})


def is_media(value: object) -> bool:
    """Whether this is a PIL image, a Hugging Face media feature or a content part with media."""
    if not isinstance(value, Mapping):
        return hasattr(value, "getpixel")
    if value.keys() == {"bytes", "path"} or not _PART_KEYS.isdisjoint(value):
        return True
    return value.get("type") in _PART_TYPES and any(key in value for key in _PAYLOADS)


def holds_media(value: object) -> bool:
    if isinstance(value, str):
        return MEDIA in value or ("data:" in value[:20] and bool(_DATA_URL.match(value)))
    if isinstance(value, dict):
        return is_media(value) or any(map(holds_media, value.values()))
    return isinstance(value, list) and any(map(holds_media, value))


def refuse_media(table: Table, columns: Iterable[str]) -> None:
    """Refuse media in these input columns, or in the earlier turns that are sent with them."""
    for column in filter(None, [*columns, table.history]):
        for at, cell in enumerate(table.cells(table.require(column))):
            if holds_media(cell):
                raise media_error(f"{table.where(at)}, column '{column}'")


def media_error(where: str) -> InputError:
    return InputError(
        f"{where}: this holds an image or other media, and Burnish sends only text. "
        "Leave it out, or put a description in its place."
    )
