"""Answers that are one of a known set of labels."""

import re
from collections.abc import Mapping
from itertools import pairwise

from burnish.scoring.extract.mentions import Mention, Names
from burnish.scoring.extract.statements import parse_reply, sentences, without_explanation
from burnish.scoring.extract.text import extract_text
from burnish.scoring.extract.tokens import normalize

_CONCLUSION = re.compile(
    r"\W*+(?:so|therefore|thus|hence|overall|in conclusion|actually|wait|on second thought)\b", re.I
)
_LIST_MARKS = frozenset(
    [
        ",",
        "/",
        "|",
        ";",
        "&",
        "(",
        ")",
        "[",
        "]",
        "-",
        "or",
        "and",
        "maybe",
        "possibly",
        "perhaps",
        "option",
    ]
) | {"\n"}


class LabelReader:
    def __init__(self, labels: Mapping[str, str], *, complete: bool = True) -> None:
        """`labels` gives the label that each name stands for.

        Unless they are `complete`, a passing mention counts for nothing, because the reply may
        well have chosen a label that is not known here.
        """
        self._whole = {normalize(name): label for name, label in reversed(list(labels.items()))}
        self._names = Names(labels)
        self._complete = complete

    def __call__(self, reply: str) -> str | None:
        """The one label that the reply gives. A reply that offers several gives none."""
        if label := self._whole.get(normalize(reply)):
            return label
        parsed = parse_reply(reply)
        found = parsed.read(self._stated)
        if found is None:
            # `Answer: refunds` names a label that does not exist, whatever the prose mentions.
            invented = parsed.statements and len(extract_text(reply).split()) <= 2
            found = [] if invented else self._unmarked(parsed.body)
        return found[0] if len(set(found)) == 1 else None

    def _stated(self, statement: str) -> list[str]:
        if label := self._whole.get(normalize(statement)):
            return [label]
        first = next(iter(sentences(statement)), "")
        return self._opening(statement, marked=True) or self._named(first)

    def _unmarked(self, body: str) -> list[str]:
        answer = without_explanation(body)
        for sentence in reversed(sentences(answer)[1:]):
            if _CONCLUSION.match(sentence) and (found := self._named(sentence, asserted=True)):
                return found
        return self._opening(answer) or self._named(answer) or self._named(body, asserted=True)

    def _opening(self, text: str, *, marked: bool = False) -> list[str]:
        """The label that the text starts with, and any that are listed along with it."""
        mentions = list(self._names.find(text))
        if not mentions:
            return []
        first, *others = mentions
        leads = first.start < len(first.before) and "\n" not in first.before[1:]
        bare = first.start == 0 and marked and not first.everyday
        if not (leads and (first.heads_line or bare)) or first.denied or first.doubted:
            return []
        listed = [first]
        for previous, mention in pairwise(mentions):
            if not _side_by_side(previous, mention):
                break
            listed.append(mention)
        # A walk through the options starts a line with each, and says something about it.
        if not marked and first.after[0] != "\n":
            listed += [mention for mention in others if mention.heads_line]
        return [mention.label for mention in listed]

    def _named(self, text: str, *, asserted: bool = False) -> list[str]:
        """The labels that prose asserts or, failing that, the ones that it mentions."""
        mentions = list(self._names.find(text))
        listed = {
            each.start
            for pair in pairwise(mentions)
            if _side_by_side(*pair) and pair[0].label != pair[1].label
            for each in pair
        }
        claims, passing = [], []
        for mention in mentions:
            label = self._names.opposite(mention) if mention.denied else mention.label
            if label is None or mention.doubted or mention.start in listed:
                continue
            if mention.asserted or mention.denied:
                claims.append(label)
            elif self._complete and not mention.everyday:
                passing.append(label)
        return claims if claims or asserted else passing


def affirms(text: str, phrase: str) -> bool:
    """Whether the text holds the phrase as whole words, other than to deny it."""
    return any(not mention.denied for mention in Names({phrase: phrase}).find(text))


def _side_by_side(first: Mention, second: Mention) -> bool:
    """Whether nothing but the marks of a list stands between two names."""
    gap = second.start - first.end
    return (
        gap < len(first.after) and _LIST_MARKS.issuperset(first.after[:gap]) and not second.denied
    )
