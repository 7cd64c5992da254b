"""Whether a text is in English, so that English words may be added to it."""

import re
from functools import lru_cache

_ONLY_ENGLISH = """
    the and you your this that these those with which what who why how when where whether are
    does should must from into each every only one they their there not given following below
    about please answer reply respond classify categorize choose pick decide determine identify
    write give say tell solve find extract summarize translate rewrite convert fix think return
    word words sentence english helpful short
"""
_ALSO_IN_OTHER_LANGUAGES = """
    a an as at be by do for go i if in is it no of on or to yes
    name route label rate question text ticket input output sentiment
"""
_CERTAIN = frozenset(_ONLY_ENGLISH.split())
_COMMON = _CERTAIN | frozenset(_ALSO_IN_OTHER_LANGUAGES.split())
_MIN_COMMON_SHARE = 0.15
_MAX_OTHER_LETTERS_SHARE = 0.2
_CODE = re.compile(r"```.*?```|\{[^{}]*\}|<[^<>]*>", re.DOTALL)


@lru_cache(16)
def is_english(text: str) -> bool:
    """Judged by its letters and its commonest words. A text with no words counts as English."""
    words = re.findall(r"[^\W\d_]+", _CODE.sub(" ", text).casefold())
    letters = "".join(words)
    if sum(not letter.isascii() for letter in letters) > _MAX_OTHER_LETTERS_SHARE * len(letters):
        return False
    common = sum(word in _COMMON for word in words)
    if _CERTAIN.isdisjoint(words):
        return common == len(words) or common > max(1, len(words) / 2)
    return common >= _MIN_COMMON_SHARE * len(words)
