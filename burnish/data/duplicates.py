"""Rows that are nearly the same, and rows that a prompt already shows.

Two inputs are near-duplicates if they differ only in punctuation, reply marks and greetings, or if
one is the other with a few words added at its ends. A changed word or number makes another row,
because that is all that sets apart the rows of one template.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any
from unicodedata import normalize

from burnish.data.cells import leaves
from burnish.state.example import Example, input_key

_MOST_WORDS_BEFORE = 3
_MOST_WORDS_AFTER = 4
_SHORTEST_CORE = 12
"""In characters. A shorter text is part of too many others by chance."""
_SHORTEST_QUOTATION = 20
_ANSWER_REACH = 200
"""How many characters after an input a prompt's example may give its answer."""

_STOPS = ".,;:!?。、"
_QUOTES = "\"“”„«»¿¡'\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}"
_MARKS = _STOPS + _QUOTES
# Stops go only at the end of a word, so that 1.5, a.b and the dots of a grid keep their meaning.
_PUNCTUATION = re.compile(rf"[{_MARKS}](?:(?<=[{_QUOTES}])|(?<!\s.)[{_MARKS}]*(?!\S))")
_OPENING = re.compile(
    r"(?:(?:re|fwd?|aw|wg|sv|tr|rv|回复|转发) ?(?:\[\d+\])?: ?|rt @\w+:? |>+ "
    r"|\[(?:ext|external|fwd)\] ?|(?:hi|hello|hey)(?: there| team| all)?[,!.]* |please,? )+"
)
_CLOSINGS = (" thanks", " thank you", " thx", " please", " pls", " sent from my iphone")
_LETTER = re.compile(r"[^\W\d_]")
_DIGIT = re.compile(r"\d")


def group_near_duplicates(rows: Iterable[Iterable[Any]]) -> list[int]:
    """For each row of inputs, the index of the first row of its group."""
    first_with: dict[str, int] = {}
    groups = [first_with.setdefault(_loose_key(row), at) for at, row in enumerate(rows)]

    def first_of(at: int) -> int:
        while groups[at] != at:
            groups[at] = groups[groups[at]]
            at = groups[at]
        return at

    openings = Counter(text[:_SHORTEST_CORE] for key in first_with for text in key.split("\n"))
    for key, at in first_with.items():
        for core in _cores(key, openings):
            if core in first_with:
                earlier, later = sorted((first_of(at), first_of(first_with[core])))
                groups[later] = earlier
    # Each row points to an earlier one, so one pass in order resolves them all.
    for at, earlier in enumerate(groups):
        groups[at] = groups[earlier]
    return groups


def near_duplicates_of(rows: Iterable[Example]) -> Callable[[Example], bool]:
    """A test of whether a row is one of `rows`, or a near-duplicate of one."""
    keys = {_loose_key(row.inputs.values()) for row in rows}
    cores = {core for key in keys for core in _cores(key)}

    def is_near_duplicate(row: Example) -> bool:
        key = _loose_key(row.inputs.values())
        return key in keys or key in cores or not keys.isdisjoint(_cores(key))

    return is_near_duplicate


def shown_in(text: str) -> Callable[[Example], bool]:
    """A test of whether a prompt's text quotes a row, or gives its input with its answer."""
    # An example that is written as JSON has its line breaks and quotes escaped.
    written = text.replace("\\n", "\n").replace('\\"', '"').splitlines()
    lines = "\n".join(input_key([line]) for line in written)
    words = _without_punctuation(normalize("NFKC", input_key([lines])))

    def is_shown(row: Example) -> bool:
        texts = [str(leaf) for leaf in leaves(list(row.inputs.values())) if leaf is not None]
        inputs = [key for each in texts if (key := _loose_key([each]))]
        ends = {key: found.end() for key in inputs if (found := _find(key, words))}
        quoted = [end for key, end in ends.items() if len(key) >= _SHORTEST_QUOTATION]
        complete = ends.keys() == set(inputs)
        if quoted and complete:
            return True
        if quoted:
            return any(_has_answer(row, words[end : end + _ANSWER_REACH]) for end in quoted)
        return complete and any(_is_paired(each, row.answers, lines) for each in texts)

    return is_shown


def _loose_key(inputs: Iterable[Any]) -> str:
    """Equal for inputs that differ only in punctuation, reply marks and greetings."""
    return "\n".join(map(_bare, normalize("NFKC", input_key(inputs)).split("\n")))


def _bare(text: str) -> str:
    if not (text[:1].isalpha() or _LETTER.search(text)):
        return text
    opening = _OPENING.match(text)
    bare = _without_punctuation(text[opening.end() :] if opening else text)
    while bare.endswith(_CLOSINGS):
        bare = min((bare.removesuffix(closing) for closing in _CLOSINGS), key=len)
    return bare or text


def _without_punctuation(text: str) -> str:
    return _PUNCTUATION.sub("", text).rstrip(_STOPS + " ")


def _cores(key: str, openings: Counter[str] | None = None) -> Iterator[str]:
    """The key with one of its inputs trimmed. `openings` rules most of them out early."""
    start = 0
    for text in key.split("\n"):
        for core in _trimmed(text, openings):
            yield key[:start] + core + key[start + len(text) :]
        start += len(text) + 1


def _trimmed(text: str, openings: Counter[str] | None) -> Iterator[str]:
    """The text without a few words at either end, but with all of its numbers."""
    shortest = max(_SHORTEST_CORE, len(text) // 2)
    rest = text
    for _ in range(_MOST_WORDS_BEFORE + 1):
        if len(rest) < shortest:
            return
        # Only a text that opens alike can be a core, and the text itself is one of those counted.
        if openings is None or openings.get(rest[:_SHORTEST_CORE], 0) > (1 if rest is text else 0):
            if rest is not text:
                yield rest
            core = rest
            for _ in range(_MOST_WORDS_AFTER):
                core, _space, last = core.rpartition(" ")
                if len(core) < shortest or _DIGIT.search(last):
                    break
                yield core
        first, _space, rest = rest.partition(" ")
        if _DIGIT.search(first):
            return


def whole_words(text: str) -> str:
    """A pattern for the text as whole words, in the scripts that put spaces between them."""
    return rf"(?<![a-z0-9]){re.escape(text)}(?![a-z0-9])"


def _find(key: str, words: str) -> re.Match[str] | None:
    return re.search(whole_words(key), words) if key in words else None


def _has_answer(row: Example, words: str) -> bool:
    return any(_find(_loose_key([answer]), words) for answer in row.answers)


def _is_paired(short_input: str, answers: Sequence[str], lines: str) -> bool:
    """Whether the input stands apart, with its answer next, as in `big -> large`."""
    key = whole_words(input_key([short_input]).rstrip(_STOPS))
    apart = rf"(?:^|[{_QUOTES}:;,|>*=-] ?){key}(?:[.!?]*(?:[{_QUOTES}]|\s*[\n:=|→>-]))"
    patterns = (rf"{apart}\s*.{{0,30}}?{whole_words(input_key([answer]))}" for answer in answers)
    return any(re.search(pattern, lines, re.MULTILINE) for pattern in patterns)
