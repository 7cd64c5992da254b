"""Numeric answers, whose notation only the whole column can tell."""

import re
from collections.abc import Collection

PLAIN_NUMBER = re.compile(r"[-+]?(\d+([.,]\d+)?|\.\d+)([eE][-+]?\d+)?")

# Three zeros are left alone, because 5.000 is five thousand in much of the world.
_WHOLE = re.compile(r"(-?\d+)\.(?!000$)0+")
_WITH_POINT = re.compile(r"-?(\d+|[1-9]\d{0,2}([,\s]\d{3})+)(\.\d+)?")
_WITH_COMMA = re.compile(r"-?(\d+|[1-9]\d{0,2}([.\s]\d{3})+)(,\d+)?")
_ACCOUNTING = re.compile(r"\((.+)\)|(.+)-")


def without_point(text: str) -> str:
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def in_plain_notation(texts: Collection[str]) -> dict[str, str]:
    """New spellings, for a column of numbers with decimal commas or accountants' negatives."""
    if not all(_is_number(_signed(text)) for text in texts):
        return {}
    # A column with nothing but (1), (2) and (3) names options.
    signed = {text: _signed(text) for text in texts} if any(map(_is_number, texts)) else {}
    numbers = signed.values()
    if all(map(_WITH_COMMA.fullmatch, numbers)) and not all(map(_WITH_POINT.fullmatch, numbers)):
        return {text: re.sub(r"[.\s]", "", signed[text]).replace(",", ".") for text in signed}
    return signed


def _is_number(text: str) -> bool:
    return bool(_WITH_POINT.fullmatch(text) or _WITH_COMMA.fullmatch(text))


def _signed(text: str) -> str:
    negative = _ACCOUNTING.fullmatch(text)
    return f"-{negative[1] or negative[2]}" if negative else text.replace("\N{MINUS SIGN}", "-")
