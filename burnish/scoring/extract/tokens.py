"""What counts as the same text: the one normalization of replies, labels and gold answers."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2212", "''\"\"-", "\u200b\ufeff\ufe0f\u034f\r")
_PLAIN |= {0xFEE0 + code: code for code in range(0x21, 0x7F) if chr(code) != ","}  # Full width.
_RUN_OF_MARKS = re.compile(r"[^\w\x00-\x7f]{30}")
_LATEX_STYLE = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}")
_SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
UNSPACED = f"{_SOUTHEAST_ASIAN}\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts in which no space need end a word, so that each character is a token."""
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0981-\u0dff])"
_TOKEN = re.compile(
    rf"(?<![\w.])(?<!\d,)-?\d++(?:[.,]\d++)*+(?!{_LETTER})"
    rf"|{_LETTER}++(?:'{_LETTER}++|[+#]++(?! ?\d|\w))?|\n|\S(?:(?!\w)[{_SOUTHEAST_ASIAN}])*+"
)
_JOINER = re.compile(r"(?<=[^\W_])_(?=[^\W_])|(?<=[^\W\d_])-(?=[^\W\d_])")
_WHOLE_NUMBER = re.compile(r"(-?(?:[1-9]\d{0,2}(?:,\d{3})+|\d+))(?:\.0+)?")
_WRAPPERS = {"(": ")", "[": "]", "$": "$"} | {mark: mark for mark in "*_`\"'"}
_TUPLE = re.compile(r"[(\[][-\d., ]++[)\]]")
_DEEPEST_WRAPPING = 8


def plain(text: str) -> str:
    """Text without the variants that typography and LaTeX add."""
    # Normalizing is quadratic in a run of combining marks, so a joiner breaks up long runs.
    text = _RUN_OF_MARKS.sub("\\g<0>\u034f", text)
    return _LATEX_STYLE.sub(r"\1", unicodedata.normalize("NFC", text).translate(_PLAIN))


def tokens(text: str) -> list[str]:
    """Words, numbers, line ends and single symbols, in their own letter case."""
    text = _TUPLE.sub(lambda numbers: numbers[0].replace(",", ", "), plain(text))
    found = _TOKEN.findall(_JOINER.sub(" ", text))
    return [
        whole[1].replace(",", "") if (whole := _WHOLE_NUMBER.fullmatch(token)) else token
        for token in found
    ]


def word_set(names: str) -> frozenset[str]:
    return frozenset(names.split())


_ENGLISH = word_set(
    "the this that these it they there she you are were be has have had would should can not but "
    "and with from about which because than then thus each total left answer very overall think "
    "correct right best choose pick seems looks fits get gets category class label option intent "
    "sentiment issue request inquiry queue team department review question email message he we per"
)


def is_word(token: str) -> bool:
    return any(map(str.isalnum, token))


def has_english_word(words: Iterable[str]) -> bool:
    """Whether any word, in lower case, is common in English and rare in other languages."""
    return any(word in _ENGLISH or word.endswith(("n't", "'s", "ly", "ed")) for word in words)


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
    """Whether the outer marks only wrap the text, unlike those of `(a) and (b)` or `[0, 1]`."""
    is_tuple = text[0] in "([" and "," in text
    return not is_tuple and text[-1] not in text.strip(text[0] + text[-1])


@lru_cache(1024)
def normalize(text: str) -> str:
    """Equal for answers that differ only in letter case, spacing or decoration."""
    return " ".join(token.casefold() for token in tokens(unwrap(plain(text))) if token != "\n")
