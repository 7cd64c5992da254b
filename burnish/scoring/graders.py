"""The metrics that compare a reply with one gold answer at a time."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction

from burnish.scoring import extract
from burnish.scoring.mathematics import evaluate
from burnish.state.example import Example, Grade

Metric = Callable[[str, Example], Grade]
Grader = Callable[[str, str, Example], Grade]
"""Grades a reply against one of a row's acceptable answers."""

_TOLERANCE = Fraction(1, 100_000)
_ARTICLES = ("a", "an", "the")
_FINAL_AND = re.compile(r"(?:^| )and ")
_LONGEST_QUOTE = 80


def best_over_answers(grader: Grader) -> Metric:
    """Make a metric that takes the best grade over a row's acceptable answers."""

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
    wanted = read_number(gold)
    if wanted is None:  # Such as "unanswerable", among numbers.
        return exact(reply, gold, example)
    found = read_number(without_echo(reply, example), "\n".join(example.texts.values()))
    if found is None:
        as_text = exact(reply, gold, example)
        return as_text if as_text.score else illegal(reply, "single number as its answer")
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


def read_number(reply: str, question: str = "") -> Fraction | None:
    """Return the number that a reply gives, in closed form or as a numeral."""
    value = evaluate(extract.simplify(extract.readings(reply)[-1]), question)
    return extract.extract_number(reply, question) if value is None else value


def without_echo(reply: str, example: Example) -> str:
    """Remove from a JSON reply the fields that only repeat the row's inputs."""
    record = extract.extract_json(extract.without_thinking(reply)) or {}
    kept = {key: value for key, value in record.items() if key not in example.texts}
    # An input may itself be a label, so a value is an echo only if it stands beside another.
    inputs = list(example.texts.values())
    kept = {key: value for key, value in kept.items() if value not in inputs} or kept
    return reply if len(kept) == len(record) else json.dumps(kept, ensure_ascii=False)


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
    """Count the words other than articles, and the signs of currency and mathematics."""
    signs = [each for each in extract.normalize(text).split() if _is_sign(each[0])]
    return Counter(word for word in (*extract.words(text), *signs) if word not in _ARTICLES)


def _is_sign(character: str) -> bool:
    return unicodedata.category(character) in ("Sc", "Sm")


def _overlap(answer: str, found: Counter[str], wanted: Counter[str]) -> Grade:
    """Score the harmonic mean of precision and recall."""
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
