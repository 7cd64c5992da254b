"""Where a text names a label, and what the words around the name make of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from burnish.scoring.extract.tokens import is_word, tokens, unwrap


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


_DECORATION = _set("* _ ` \" ' $ \\")
_CLAUSE_ENDS = _set(". , ; : ! ? ( ) but however so because") | {"\n"}
_NEGATIONS = _set("not no non never neither nor cannot without than instead unlikely hardly")
_DOUBTS = _set("if whether either")
_ARTICLES = _set("a an the")
_HEADINGS = _set("option choice letter label class category")
_LINKS = _set("is are was be as to it's that's : > choose pick select say")
_FILLERS = _ARTICLES | _HEADINGS | _set("( [ clearly mostly likely most probably therefore")
_REASONS = _set("because since as is")
_REJECTIONS = _set("not wrong incorrect")
# As labels these are also everyday words, so they count only where they stand apart.
_EVERYDAY = _set("no yes maybe other none")
_REACH = 6


@dataclass(frozen=True)
class Mention:
    label: str
    before: list[str]
    """The nearest tokens, in reading order. Each end of the text counts as a line end."""
    after: list[str]
    start: int
    end: int
    everyday: bool
    """Whether the name is a letter, a number or a word that prose is full of."""

    @property
    def clause(self) -> list[str]:
        """The words that lead up to the name."""
        ends = [place for place, token in enumerate(self.before) if token in _CLAUSE_ENDS - {"("}]
        return self.before[ends[-1] + 1 :] if ends else self.before

    @property
    def denied(self) -> bool:
        predicate = [token for token in self.after if token not in (")", "]")][:2]
        return any(map(_is_negation, [*self.clause, *predicate[:1]])) or (
            predicate[0] in ("is", "does", ":")
            and not _REJECTIONS.isdisjoint(predicate)
            and not self.everyday_answer
        )

    @property
    def everyday_answer(self) -> bool:
        """In `No: not at all`, the second negation supports the first."""
        return self.everyday and self.after[0] == ":" and len(self.label) > 1

    @property
    def doubted(self) -> bool:
        beside = {self.before[-1], self.after[0]}
        return bool(_DOUBTS.intersection(self.clause) or beside & {"or", "/"}) or "?" in beside - {
            self.before[-1]
        }

    @property
    def stands_apart(self) -> bool:
        return not is_word(self.after[0]) or self.after[0] in _REASONS

    @property
    def heads_line(self) -> bool:
        lead = [each for each in self.before if each == "\n" or is_word(each)]
        lead = [each for each in lead if each not in _HEADINGS]
        return lead[-1:] == ["\n"] and self.stands_apart

    @property
    def asserted(self) -> bool:
        """As in `this is spam`, `queue: billing` or `B is correct`."""
        lead = [token for token in self.before if token not in _FILLERS]
        predicate = [token for token in self.after if token not in _ARTICLES and token != ")"]
        if predicate[:1] == ["is"] and predicate[1:2] in (["correct"], ["right"], ["best"]):
            return True
        return bool(lead) and lead[-1] in _LINKS and self.stands_apart


class Names:
    """Finds names in text: whole words only, the longest first, singular or plural."""

    def __init__(self, labels: Mapping[str, str]) -> None:
        """`labels` gives the label that each name stands for."""
        self._labels: dict[tuple[str, ...], str] = {}
        spelled = [(_folded(_undecorated(unwrap(name))), label) for name, label in labels.items()]
        for key, label in spelled:
            if key:
                self._labels.setdefault(key, label)
        for key, label in list(self._labels.items()):
            if len(key[-1]) > 3 and key[-1].isalpha():
                other = key[-1].removesuffix("s") if key[-1].endswith("s") else key[-1] + "s"
                self._labels.setdefault((*key[:-1], other), label)
        self._lengths: dict[str, list[int]] = {}
        for key in sorted(self._labels, key=len, reverse=True):
            if len(key) not in self._lengths.setdefault(key[0], []):
                self._lengths[key[0]].append(len(key))

    def opposite(self, mention: Mention) -> str | None:
        """`not spam`, if that is a label, for `spam`."""
        name = _folded(_undecorated(mention.label))
        keys = [(no, *article, *name) for no in ("not", "non", "no") for article in ([], ["a"])]
        return next((self._labels[key] for key in keys if key in self._labels), None)

    def find(self, text: str) -> Iterator[Mention]:
        written = ["\n", *_undecorated(text), "\n"]
        folded = _folded(written)
        start = 1
        while start < len(folded) - 1:
            keys = (folded[start : start + size] for size in self._lengths.get(folded[start], ()))
            key = next((key for key in keys if key in self._labels), ())
            end = start + max(len(key), 1)
            if key and not _is_stray_letter(written, start, end):
                yield Mention(
                    self._labels[key],
                    before=list(folded[max(0, start - _REACH) : start]),
                    after=list(folded[end : end + _REACH]),
                    start=start - 1,
                    end=end - 1,
                    everyday=len(key) == 1 and _is_everyday(key[0]),
                )
            start = end


def _undecorated(text: str) -> list[str]:
    return [token for token in tokens(text) if token not in _DECORATION]


def _folded(written: list[str]) -> tuple[str, ...]:
    return tuple(token.casefold() for token in written)


def _is_negation(token: str) -> bool:
    return token in _NEGATIONS or token.endswith("n't")


def _is_everyday(name: str) -> bool:
    return name in _EVERYDAY or (len(name) == 1 and name.isascii()) or name[-1].isdigit()


def _is_stray_letter(written: list[str], start: int, end: int) -> bool:
    """The article in `a cat`, the pronoun in `I think`, or a part of `e.g.`."""
    name, following = written[start], written[end]
    if end - start > 1 or len(name) > 1 or not (name.isascii() and name.isalpha()):
        return False
    if following.isalnum():
        return following not in _REASONS | {"or", "and"} and (name.islower() or name in "AI")
    next_letter = written[end + 1] if end + 1 < len(written) else ""
    return following == "=" or (
        following == "." and len(next_letter) == 1 and next_letter.islower()
    )
