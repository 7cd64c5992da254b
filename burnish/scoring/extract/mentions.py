"""Where a text names a label, and what the words around the name make of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from burnish.scoring.extract.tokens import has_english_word, is_word, tokens, unwrap, word_set

_DECORATION = word_set("* _ ` \" ' $ \\ „ « » 「 」")
_CLAUSE_ENDS = word_set(". , ; : ! ? ) - \u2014 but however so because") | {"\n"}
_NEGATIONS = word_set("not no non never neither nor cannot without than instead hardly") | word_set(
    "不 非 没"
)
_DOUBTS = word_set("if whether either unless sure certain unsure unclear unlikely doubt")
_CONCESSIONS = word_set("although though while despite")
_DISTANCINGS = (("far", "from"), ("anything", "but"))
_ARTICLES = word_set("a an the")
_HEADINGS = word_set("option choice letter label class category")
_LINKS = word_set("is are was be as to about it's that's : > so choose pick select say 是 为")
_FILLERS = _ARTICLES | _HEADINGS | word_set("( [ clearly mostly likely most probably therefore")
_SEQUELS = word_set("because since as it it's they this that there i we he she the")
_REJECTIONS = word_set("not wrong incorrect ruled")
_APPROVALS = word_set("correct right best")
_EVERYDAY = word_set("no yes maybe other none")
_REACH = 12


@dataclass(frozen=True)
class Mention:
    label: str
    name: tuple[str, ...]
    """The tokens that named it. These and the ones around them are in lower case."""
    before: tuple[str, ...]
    """The nearest tokens, in reading order. Each end of the text counts as a line end."""
    after: tuple[str, ...]
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.name)

    @property
    def everyday(self) -> bool:
        """Whether the name is a letter, a number or a word that prose is full of."""
        first, *rest = self.name
        return not rest and (first in _EVERYDAY or _is_letter(first) or first[-1].isdigit())

    @property
    def negated(self) -> bool:
        """As in `this is not spam`."""
        return self.before[-2:] in _DISTANCINGS or any(
            token in _NEGATIONS or token.endswith("n't") for token in self._clause
        )

    @property
    def rejected(self) -> bool:
        """As in `B is wrong`, `spam: no` and `Spam: nein`."""
        verb, *rest = self._predicate
        if verb == ":" and rest not in (["yes"], ["true"]) and any(map(str.isalpha, rest)):
            return not any(map(is_word, self.after[2:3]))
        return verb in ("isn't", "doesn't") or (
            verb in ("is", "does") and not _REJECTIONS.isdisjoint(rest)
        )

    @property
    def doubted(self) -> bool:
        """As in `if it is spam`, `spam or ham` and `spam?`."""
        return (
            not (_DOUBTS | _CONCESSIONS).isdisjoint(self._clause)
            or self.before[-1] in ("or", "/")
            or self._predicate[0] in ("or", "/", "?")
        )

    @property
    def readable(self) -> bool:
        """Whether the words beside the name are known. In `kein Spam`, one might negate it."""
        lead = [token for token in self._clause if is_word(token)]
        is_introduced = not lead or lead[-1] in _LINKS | _FILLERS
        nearby = [*lead[-3:], *takewhile(is_word, self.after[:3])]
        is_option = _is_letter(self.name[0]) and not lead
        return is_option or (is_introduced and self._stands_apart) or has_english_word(nearby)

    @property
    def affirmed(self) -> bool:
        return self.readable and not (self.negated or self.rejected or self.doubted)

    @property
    def asserted(self) -> bool:
        """As in `this is spam`, `queue: billing` and `B is correct`."""
        verb, *rest = self._predicate
        if verb == "is" and not _APPROVALS.isdisjoint(rest):
            return True
        lead = [token for token in self.before if token not in _FILLERS]
        return not _LINKS.isdisjoint(lead[-1:]) and self._stands_apart

    @property
    def heads_line(self) -> bool:
        lead = [each for each in self.before if each == "\n" or is_word(each)]
        return [each for each in lead if each not in _HEADINGS][-1:] == ["\n"] and (
            self._stands_apart or _is_letter(" ".join(self.name))
        )

    @property
    def _stands_apart(self) -> bool:
        return not is_word(self.after[0]) or self.after[0] in _SEQUELS

    @property
    def _clause(self) -> Sequence[str]:
        ends = [place for place, token in enumerate(self.before) if token in _CLAUSE_ENDS]
        return self.before[ends[-1] + 1 :] if ends else self.before

    @property
    def _predicate(self) -> Sequence[str]:
        rest = [token for token in self.after if token not in (")", "]", *_ARTICLES)]
        return rest[:2] or ["\n"]


class Names:
    """Finds names in text: whole words only, the longest first, singular or plural."""

    def __init__(self, labels: Mapping[str, str]) -> None:
        """`labels` gives the label that each name stands for. The first of equal names wins."""
        self._labels: dict[tuple[str, ...], str] = {}
        for name, label in labels.items():
            if key := _key(name):
                self._labels.setdefault(key, label)
        for (*start, last), label in list(self._labels.items()):
            if len(last) > 3 and last.isalpha():
                other_number = last[:-1] if last.endswith("s") else last + "s"
                self._labels.setdefault((*start, other_number), label)
        self._lengths: dict[str, set[int]] = {}
        for key in self._labels:
            self._lengths.setdefault(key[0], set()).add(len(key))

    def opposite(self, label: str) -> str | None:
        """`not spam`, if that is a label, for `spam`."""
        keys = [_key(f"{no} {label}") for no in ("not", "not a", "non", "no")]
        return next((self._labels[key] for key in keys if key in self._labels), None)

    def find(self, text: str) -> Iterator[Mention]:
        written = ["\n", *_undecorated(text), "\n"]
        folded = tuple(token.casefold() for token in written)
        start = 1
        while start < len(folded) - 1:
            sizes = sorted(self._lengths.get(folded[start], ()), reverse=True)
            names = (folded[start : start + size] for size in sizes)
            name = next((each for each in names if each in self._labels), ())
            end = start + max(len(name), 1)
            if name and not (len(name) == 1 and _is_stray_letter(*written[start : end + 2])):
                before, after = folded[max(0, start - _REACH) : start], folded[end : end + _REACH]
                yield Mention(self._labels[name], name, before, after, start - 1)
            start = end


def _key(name: str) -> tuple[str, ...]:
    return tuple(token.casefold() for token in _undecorated(unwrap(name)) if token != "\n")


def _undecorated(text: str) -> list[str]:
    return [token for token in tokens(text) if token not in _DECORATION]


def _is_letter(token: str) -> bool:
    return len(token) == 1 and token.isascii() and token.isalpha()


def _is_stray_letter(token: str, following: str, beyond: str = "") -> bool:
    """The article in `a cat`, the pronoun in `I think`, a variable, or a part of `e.g.`."""
    if not _is_letter(token):
        return False
    if is_word(following):
        is_joined = following in ("because", "since", "as", "is", "or", "and")
        is_foreign = following.islower() and not has_english_word([following])
        return not is_joined and (token.islower() or token in "AI" or is_foreign)
    return following in "=+^" or (following == "." and _is_letter(beyond) and beyond.islower())
