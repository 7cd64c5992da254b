"""Answers that are one of a known set of labels."""

import re
from collections.abc import Mapping
from itertools import pairwise

from burnish.scoring.extract.mentions import Mention, Names
from burnish.scoring.extract.prose import (
    first_sentence,
    is_unfinished,
    sentences,
    without_explanation,
    without_step_numbers,
)
from burnish.scoring.extract.statements import parse_reply
from burnish.scoring.extract.tokens import is_word, normalize, word_set

_CONCLUSION = re.compile(
    r"\W*+(?:so|therefore|thus|hence|overall|in conclusion|actually|wait|on second thought)\b", re.I
)
_LIST_MARKS = word_set(", / | ; & ( ) [ ] - or and maybe possibly perhaps option") | {"\n"}
_MOST_WORDS_OF_A_DIRECT_ANSWER = 40
_MOST_WORDS_OF_A_CLOSING_LINE = 12


class LabelReader:
    def __init__(self, labels: Mapping[str, str], *, complete: bool = True) -> None:
        """`labels` gives the label that each name stands for. The first of equal names wins.

        Unless they are `complete`, a passing mention counts for nothing, because the reply may
        well have chosen a label that is not known here.
        """
        self._whole = {normalize(name): labels[name] for name in reversed(list(labels))}
        self._whole.pop("", None)
        self._names = Names(labels)
        self._complete = complete

    def __call__(self, reply: str) -> str | None:
        """The one label that the reply gives. A reply that offers several gives none."""
        if label := self._whole.get(normalize(reply)):
            return label
        parsed = parse_reply(reply)
        found = parsed.read(self._stated, self._field)
        if found is None:
            # `Answer: refunds` names a label that does not exist, whatever the prose mentions.
            invented = any(len(each.split()) <= 2 for each in parsed.statements[:1])
            mentions = self._names.find("".join(parsed.statements[:1]))
            is_foreign = not all(each.readable for each in mentions)
            found = [] if invented or is_foreign else self._unmarked(parsed.body)
        return found[0] if len(set(found)) == 1 else None

    def _field(self, value: str) -> str | None:
        return self._whole.get(normalize(value)) if self._complete else None

    def _stated(self, statement: str) -> list[str]:
        if label := self._whole.get(normalize(statement)):
            return [label]
        return self._opening(without_step_numbers(statement), marked=True) or self._direct(
            statement
        )

    def _unmarked(self, body: str) -> list[str]:
        answer = without_step_numbers(without_explanation(body))
        first, *rest = sentences(answer) or [""]
        last = "".join(rest[-1:])
        # What is claimed midway through working that never ends is not an answer.
        if is_unfinished(answer):
            closing = last if len(last.split()) <= _MOST_WORDS_OF_A_CLOSING_LINE else ""
            claims = self._claimed(f"{first}\n{closing}")
            return self._opening(answer) or claims or self._direct(answer)
        conclusions = "\n".join(filter(_CONCLUSION.match, rest[-2:]))
        return (
            self._claimed(conclusions)
            or self._opening(answer)
            or self._claimed(answer)
            or self._direct(answer)
            or self._direct(last)
            or self._claimed("" if is_unfinished(body) else body)
        )

    def _opening(self, text: str, *, marked: bool = False) -> list[str]:
        """The label that the text starts with, and any that are listed along with it."""
        mentions = list(self._names.find(text))
        if not mentions:
            return []
        first, *others = mentions
        on_first_line = first.start < len(first.before) and "\n" not in first.before[1:]
        leads = first.heads_line or (marked and first.start == 0 and not first.everyday)
        if not (on_first_line and leads and first.affirmed):
            return []
        listed = [first]
        for previous, mention in pairwise(mentions):
            if not _side_by_side(previous, mention):
                break
            listed.append(mention)
        # A walk through the options starts a line with each, and says something about it.
        if not marked and first.after[0] != "\n":
            listed += [mention for mention in others if mention.heads_line]
        # A label that only starts a sentence may be its topic, with the verdict still to come.
        if not marked and first.after[0] == ",":
            listed += [mention for mention in others if mention.affirmed and mention.asserted]
        return [mention.label for mention in listed]

    def _claimed(self, text: str) -> list[str]:
        """The labels that prose asserts. To negate `spam` is to assert `not spam`."""
        claims = []
        for mention in self._unlisted(text):
            if mention.affirmed and mention.asserted:
                claims.append(mention.label)
            elif mention.negated and (opposite := self._names.opposite(mention.label)):
                claims.append(opposite)
        return claims

    def _direct(self, text: str) -> list[str]:
        """The labels that a short first sentence claims or, failing that, merely mentions."""
        sentence = first_sentence(text)
        claims = self._claimed(sentence)
        if claims or not self._complete or len(sentence.split()) > _MOST_WORDS_OF_A_DIRECT_ANSWER:
            return claims
        # A rival that heads a later line makes the first one an item of a list.
        rivals = [each for each in self._names.find(text) if each.heads_line and not each.everyday]
        named = [each for each in self._unlisted(sentence) if each.affirmed and not each.everyday]
        named = [each for each in named if "but" not in each.after]
        return [each.label for each in named + rivals] if named else []

    def _unlisted(self, text: str) -> list[Mention]:
        """The mentions that are neither in doubt nor part of a list of labels."""
        mentions = list(self._names.find(text))
        listed = {
            each.start
            for first, second in pairwise(mentions)
            if first.label != second.label and _side_by_side(first, second)
            for each in (first, second)
        }
        return [each for each in mentions if not (each.doubted or each.start in listed)]


def affirms(text: str, phrase: str) -> bool:
    """Whether the text holds the phrase as whole words, other than to negate it."""
    return any(not mention.negated for mention in Names({phrase: phrase}).find(text))


def _side_by_side(first: Mention, second: Mention) -> bool:
    """Whether nothing but the marks of a list stands between two names."""
    if second.start - first.end >= len(first.after) or second.rejected:
        return False
    gap = " ".join(first.after[: second.start - first.end])
    if first.everyday and gap in (".", ":"):  # `B. Lyon`, where Lyon is option A.
        return not second.everyday
    # After a blank line, a label with more on its line starts an explanation.
    if gap.startswith("\n \n") and any(map(is_word, _rest_of_line(second))):
        return False
    return _LIST_MARKS.issuperset(gap.split())


def _rest_of_line(mention: Mention) -> tuple[str, ...]:
    return mention.after[: (*mention.after, "\n").index("\n")]
