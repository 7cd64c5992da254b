"""What counts as the same text: the one normalization of replies, labels and gold answers."""

import re
import unicodedata

_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2212", "''\"\"-", "\u200b\ufeff\ufe0f\u034f\r")
_RUN_OF_MARKS = re.compile(r"[^\w\x00-\x7f]{30}")
_LATEX_STYLE = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}")
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W_{_IDEOGRAPHS}]|[\u0300-\u036f\u0900-\u0963\u0981-\u0dff])"
_TOKEN = re.compile(
    rf"(?<![\w.])(?<!\d,)-?\d++(?:[.,]\d++)*+(?!{_LETTER})|{_LETTER}++(?:'{_LETTER}++)?|\n|\S"
)
_JOINER = re.compile(r"(?<=[^\W_])_(?=[^\W_])|(?<=[^\W\d_])-(?=[^\W\d_])")
_WHOLE_NUMBER = re.compile(r"(-?(?:[1-9]\d{0,2}(?:,\d{3})+|\d+))(?:\.0+)?")
_WRAPPERS = {"(": ")", "[": "]", "$": "$"} | {mark: mark for mark in "*_`\"'"}
_DEEPEST_WRAPPING = 8


def plain(text: str) -> str:
    """Text without the variants that typography and LaTeX add."""
    # Normalizing is quadratic in a run of combining marks, so a joiner breaks up long runs.
    text = _RUN_OF_MARKS.sub("\\g<0>\u034f", text)
    return _LATEX_STYLE.sub(r"\1", unicodedata.normalize("NFC", text).translate(_PLAIN))


def tokens(text: str) -> list[str]:
    """Words, numbers, line ends and single symbols, in their own letter case."""
    found = _TOKEN.findall(_JOINER.sub(" ", plain(text)))
    return [
        whole[1].replace(",", "") if (whole := _WHOLE_NUMBER.fullmatch(token)) else token
        for token in found
    ]


def word_set(names: str) -> frozenset[str]:
    return frozenset(names.split())


def is_word(token: str) -> bool:
    return any(map(str.isalnum, token))


def words(text: str) -> list[str]:
    return [token.casefold() for token in tokens(text) if is_word(token)]


def unwrap(text: str) -> str:
    """Text without the quotes, emphasis, brackets and full stop around it."""
    text = text.strip()
    # In an answer made of symbols alone, the brackets are the answer.
    wrappers = _WRAPPERS if is_word(text) else {mark: mark for mark in "*`\"'"}
    for _ in range(_DEEPEST_WRAPPING):
        inner = text[1:-1].strip()
        if inner and wrappers.get(text[0]) == text[-1] and _is_one_span(text):
            text = inner
        elif len(text) > 1 and text[-1] in ".!\u3002" and text[-2] != text[-1]:
            text = text[:-1].rstrip()
    return text


def _is_one_span(text: str) -> bool:
    """False for `(a) and (b)`, whose first and last brackets are not a pair."""
    return text[-1] not in text.strip(text[0] + text[-1])


def normalize(text: str) -> str:
    """Equal for answers that differ only in letter case, spacing or decoration."""
    return " ".join(token.casefold() for token in tokens(unwrap(plain(text))) if token != "\n")
