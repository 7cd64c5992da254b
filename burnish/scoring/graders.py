"""The metrics that compare a reply with one gold answer at a time."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction

from burnish.scoring import extract
from burnish.state.example import Example, Grade

Metric = Callable[[str, Example], Grade]
Grader = Callable[[str, str, Example], Grade]
"""Grades a reply against one of a row's acceptable answers."""

_TOLERANCE = Fraction(1, 100_000)
_ARTICLES = ("a", "an", "the")
_FINAL_AND = re.compile(r"(?:^| )and ")
_LONGEST_QUOTE = 80


def best_over_answers(grader: Grader) -> Metric:
    def metric(reply: str, example: Example) -> Grade:
        grades = (grader(reply, gold, example) for gold in example.answers or ("",))
        return max(grades, key=lambda grade: grade.score)

    return metric


def exact(reply: str, gold: str, example: Example) -> Grade:
    readings = extract.readings(reply)
    wanted = extract.normalize(gold)
    # The whole reply comes last, for a gold answer that itself says "Answer:" or is JSON.
    for reading in (*readings, extract.without_thinking(reply)):
        if reading and extract.normalize(reading) == wanted:
            return Grade(score=1, answer=reading)
    return wrong(readings[-1], gold) if readings[-1] else illegal(reply, "answer")


def number(reply: str, gold: str, example: Example) -> Grade:
    wanted = extract.extract_number(gold)
    if wanted is None:  # Such as "unanswerable", among numbers.
        return exact(reply, gold, example)
    found = extract.extract_number(reply, "\n".join(example.texts.values()))
    if found is None:
        return illegal(reply, "single number as its answer")
    if abs(found - wanted) <= _TOLERANCE * min(Fraction(1), abs(wanted)):
        return Grade(score=1, answer=_decimal(found))
    return wrong(_decimal(found), _decimal(wanted))


def contains(reply: str, gold: str, example: Example) -> Grade:
    answer = extract.extract_text(reply)
    if not (answer and extract.words(gold)):
        return exact(reply, gold, example)
    if extract.affirms(answer, gold) or answer == gold.strip():
        return Grade(score=1, answer=answer)
    return Grade(score=0, answer=answer, reason=f"The answer does not say {quote(gold)}.")


def f1(reply: str, gold: str, example: Example) -> Grade:
    answer = extract.extract_text(reply)
    found, wanted = _content_words(answer), _content_words(gold)
    if not (found and wanted):
        return exact(reply, gold, example)
    return _overlap(answer, found, wanted)


def same_set(reply: str, gold: str, example: Example) -> Grade:
    if not extract.extract_text(reply):
        return illegal(reply, "list")
    wanted = dict.fromkeys(map(extract.normalize, extract.extract_items(gold)), 1)
    items = extract.extract_items(reply)
    if items and extract.normalize(items[-1]) not in wanted:
        items[-1:] = [item for item in _FINAL_AND.split(items[-1], maxsplit=1) if item]
    found = dict.fromkeys(map(extract.normalize, items), 1)
    return _overlap(", ".join(items), Counter(found), Counter(wanted))


def wrong(answer: str, gold: str) -> Grade:
    return Grade(score=0, answer=answer, reason=f"It gave {quote(answer)}, not {quote(gold)}.")


def illegal(reply: str, kind: str) -> Grade:
    answer = extract.readings(reply)[-1]
    return Grade(score=0, answer=answer, legal=False, reason=f"The reply gives no {kind}.")


def quote(text: str) -> str:
    line = " ".join(text.split())
    return repr(line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE] + "…")


def _decimal(value: Fraction) -> str:
    if value.denominator == 1:
        return str(value)
    return f"{Decimal(value.numerator) / value.denominator:.15g}"


def _content_words(text: str) -> Counter[str]:
    return Counter(word for word in extract.words(text) if word not in _ARTICLES)


def _overlap(answer: str, found: Counter[str], wanted: Counter[str]) -> Grade:
    """The harmonic mean of precision and recall."""
    if found == wanted:
        return Grade(score=1, answer=answer)
    differences = {"lacks": wanted - found, "adds": found - wanted}
    faults = " and ".join(
        f"{verb} {quote_some(each)}" for verb, each in differences.items() if each
    )
    score = 2 * (found & wanted).total() / (found.total() + wanted.total())
    return Grade(score=score, answer=answer, reason=f"The answer {faults}.")


def quote_some(names: Iterable[str], limit: int = 5) -> str:
    every = list(names)
    more = f" and {len(every) - limit} more" if len(every) > limit else ""
    return ", ".join(map(quote, every[:limit])) + more
