"""Opening a user's file, within limits, so that every failure names its cause."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from burnish.state.errors import InputError

MEGABYTE = 1_000_000
MAX_DATA_BYTES = 500 * MEGABYTE
UTF_8 = "utf-8-sig"

_UNDECODED = re.compile("[\udc80-\udcff]")


def require_file(path: Path, max_bytes: int = MAX_DATA_BYTES) -> None:
    if not path.is_file():
        raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    require_size(path, path.stat().st_size, max_bytes)


def require_size(path: Path, size: int, max_bytes: int = MAX_DATA_BYTES) -> None:
    if size > max_bytes:
        raise InputError(
            f"{path.name} holds {size / MEGABYTE:,.1f} MB, and the limit for such a file is "
            f"{max_bytes // MEGABYTE} MB. Use a sample of its rows."
        )


@contextmanager
def open_text(path: Path, encoding: str = UTF_8) -> Iterator[TextIO]:
    """Open a file as text. Unless an encoding is named, a byte-order mark decides."""
    try:
        if codecs.lookup(encoding).name in ("utf-8", UTF_8):
            with path.open("rb") as start:
                encoding = json.detect_encoding(start.read(4))
        file = path.open(encoding=encoding, newline="")
    except LookupError:
        raise InputError(f"'encoding': there is no text encoding called '{encoding}'.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    try:
        with file:
            yield file
    except UnicodeError:
        if encoding not in ("utf-8", UTF_8):
            raise InputError(f"{path.name} is not valid {encoding}. Check --encoding.") from None
        raise InputError(
            f"{path.name}, line {_first_undecodable_line(path)}: this is not valid UTF-8. Save the "
            "file as UTF-8 or, for a data file, name its encoding, as in `--encoding cp1252`."
        ) from None


def _first_undecodable_line(path: Path) -> int:
    with path.open(encoding=UTF_8, errors="surrogateescape") as file:
        return next((at for at, line in enumerate(file, 1) if _UNDECODED.search(line)), 1)
