"""What the gold answers say about a task: which metric suits it, and what its classes are."""

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
from random import Random
from statistics import median

from burnish.scoring import extract
from burnish.scoring.choice import CHOICE_METRICS, CLOSED_SETS

Answers = Sequence[tuple[str, ...]]

_SAMPLE = 2_000
_MOST_CLASSES = 150
_NEARLY_ALL = 0.95
_MOST_WORDS_OF_A_PHRASE = 4
_FUNCTION_WORDS = extract.word_set("a an the is are was of to in on for and it i you")
_WORKED_SOLUTION = re.compile(r"\n#### ")


def choose_metric(answers: Answers) -> str:
    """The metric for `auto`, given each row's acceptable answers."""
    rows = answers if len(answers) <= _SAMPLE else Random(0).sample(answers, _SAMPLE)
    golds = Counter(row[0].strip() for row in rows if row)
    if not golds:
        return "exact"

    def nearly_all(matching: list[str]) -> bool:
        return sum(golds[gold] for gold in matching) >= _NEARLY_ALL * golds.total()

    if all(gold[:1] + gold[-1:] in ("{}", "[]") and _is_json(gold) for gold in golds):
        return "json" if any("{" in gold for gold in golds) else "set"
    numbers = {gold: value for gold in golds if (value := _amount(gold)) is not None}
    if nearly_all(list(numbers)):
        values = Counter(numbers[gold] for gold in golds.elements() if gold in numbers)
        return "choice" if _are_codes(values) else "number"
    if nearly_all([gold for gold in golds if gold.isupper() and extract.option_letter(gold)]):
        return "choice"
    if not any(map(extract.words, golds)):
        return "exact"
    if _are_lists(golds):
        return "set"
    plain = {gold: extract.normalize(gold) for gold in golds}
    if _are_classes(Counter(plain[gold] for gold in golds.elements())):
        return "choice"
    return "f1" if _are_prose(list(golds)) else "exact"


def find_labels(answers: Answers, metric: str) -> tuple[str, ...] | None:
    """Every class in its commonest spelling, sorted. None for free text and numbers."""
    if metric in ("number", "f1", "set", "json"):
        return None
    if metric not in CHOICE_METRICS and choose_metric(answers) != "choice":
        return None
    labels: dict[str, str] = {}
    for spelling, _ in Counter(chain.from_iterable(answers)).most_common():
        labels.setdefault(extract.normalize(spelling), spelling.strip())
    return tuple(sorted(labels.values(), key=_natural_order)) or None


def _natural_order(label: str) -> tuple[bool, Fraction, str]:
    value = extract.parse_number(label)
    return value is None, value or Fraction(0), label


def _is_json(gold: str) -> bool:
    return extract.extract_json(gold, list if gold[0] == "[" else dict) is not None


def _amount(gold: str) -> Fraction | None:
    """The gold's value, unless a leading zero shows it to be a code such as a postcode."""
    if re.match(r"0\d", gold):
        return None
    return extract.parse_number(_WORKED_SOLUTION.split(gold)[-1])


def _are_codes(values: Counter[Fraction]) -> bool:
    """Codes count up from about zero without a gap. Counts and sums thin out towards the ends."""
    rows, distinct = values.total(), len(values)
    if any(value.denominator != 1 for value in values) or distinct > _MOST_CLASSES:
        return False
    if set(values) <= {0, 1} or (distinct == 2 and rows >= 10):
        return True
    if min(values) not in (-1, 0, 1) or max(values) - min(values) + 1 != distinct:
        return False
    if distinct <= 5:
        return rows > distinct
    by_value = [count for _, count in sorted(values.items())]
    tail = by_value[-max(2, distinct // 5) :]
    return rows >= 5 * distinct and sum(tail) / len(tail) >= 0.6 * rows / distinct


def _are_lists(golds: Counter[str]) -> bool:
    """Lists vary in length and share their short items, unlike `Paris, France` or prose."""
    lists = [[item.strip() for item in re.split("[,;]", gold)] for gold in golds]
    items = Counter(item for each in lists for item in set(each))
    shared = sum(count for count in items.values() if count > 1)
    return (
        len({len(each) for each in lists}) > 1
        and sum(len(each) > 1 for each in lists) >= len(lists) / 4
        and shared >= items.total() / 2
        and median(len(item.split()) for item in items) <= _MOST_WORDS_OF_A_PHRASE
    )


def _are_classes(golds: Counter[str]) -> bool:
    """The share of answers seen only once estimates how often a new row brings a new answer."""
    if any(set(golds).issubset(names) for names in CLOSED_SETS):
        return True
    once = sum(count == 1 for count in golds.values())
    return (
        len(golds) <= _MOST_CLASSES
        and len(golds) < golds.total()
        and once <= max(3, 0.3 * golds.total())
        and median(len(gold.split()) for gold in golds) <= 2 * _MOST_WORDS_OF_A_PHRASE
    )


def _are_prose(golds: list[str]) -> bool:
    """Word overlap ignores order, so it suits sentences but not a sorted list or a query."""
    sentences = sum(
        len(gold.split()) > _MOST_WORDS_OF_A_PHRASE
        and (gold[-1] in ".!?" or not _FUNCTION_WORDS.isdisjoint(gold.split()))
        for gold in golds
    )
    return sentences >= len(golds) / 2
