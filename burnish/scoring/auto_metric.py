"""What the gold answers say about a task: which metric suits it, and what its classes are."""

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
from math import sqrt
from random import Random
from statistics import median

from burnish.scoring import extract
from burnish.scoring.choice import CHOICE_METRICS, CLOSED_SETS
from burnish.scoring.tool_calls import read_gold

Answers = Sequence[tuple[str, ...]]

_SAMPLE = 2_000
_MOST_CODES = 150
_NEARLY_ALL = 0.95
_MOST_WORDS_OF_A_PHRASE = 4
_FUNCTION_WORDS = extract.word_set("a an the is are was of to in on for and it i you")
_WORKED_SOLUTION = re.compile(r"\n#### ")


def choose_metric(answers: Answers) -> str:
    """Choose the metric for `auto`, given each row's acceptable answers."""
    rows = answers if len(answers) <= _SAMPLE else Random(0).sample(answers, _SAMPLE)
    golds = Counter(row[0].strip() for row in rows if row)
    metric = _metric_for(golds) if golds else "exact"
    is_imbalanced = metric in ("choice", "exact") and _are_imbalanced(_classes(golds))
    return "macro_f1" if is_imbalanced else metric


def _metric_for(golds: Counter[str]) -> str:
    def nearly_all(matching: list[str]) -> bool:
        return sum(golds[gold] for gold in matching) >= _NEARLY_ALL * golds.total()

    if _are_tool_calls(golds):
        return "tool_calls"
    if all(gold[:1] + gold[-1:] in ("{}", "[]") and _is_json(gold) for gold in golds):
        return "json" if any("{" in gold for gold in golds) else "set"
    numbers = {gold: value for gold in golds if (value := _amount(gold)) is not None}
    if nearly_all(list(numbers)) and not _are_versions(golds):
        values = Counter(numbers[gold] for gold in golds.elements() if gold in numbers)
        return "choice" if _are_codes(values) else "number"
    if nearly_all([gold for gold in golds if gold.isupper() and extract.option_letter(gold)]):
        return "choice"
    if not any(map(extract.words, golds)):
        return "exact"
    if _are_lists(golds):
        return "set"
    if _are_classes(_classes(golds)):
        return "choice"
    return "f1" if _are_prose(list(golds)) else "exact"


def find_labels(answers: Answers, metric: str) -> tuple[str, ...] | None:
    """Return every class in its commonest spelling, sorted. None for free text and numbers."""
    if metric in ("number", "f1", "set", "json", "tool_calls"):
        return None
    if metric not in CHOICE_METRICS and choose_metric(answers) not in CHOICE_METRICS:
        return None
    labels: dict[str, str] = {}
    for spelling, _ in Counter(chain.from_iterable(answers)).most_common():
        labels.setdefault(extract.normalize(spelling), spelling.strip())
    return tuple(sorted(labels.values(), key=_natural_order)) or None


def _natural_order(label: str) -> tuple[bool, Fraction, str]:
    value = extract.parse_number(label)
    return value is None, value or Fraction(0), label


def _classes(golds: Counter[str]) -> Counter[str]:
    """Count the rows of each answer, however it is spelled."""
    classes: Counter[str] = Counter()
    for gold, count in golds.items():
        classes[extract.normalize(gold)] += count
    return classes


def _are_imbalanced(classes: Counter[str]) -> bool:
    """Whether these are classes, and always giving the commonest would score well."""
    if len(classes) < 2 or not _are_classes(classes):
        return False
    share, even_share = max(classes.values()) / classes.total(), 1 / len(classes)
    # A few rows of balanced classes are often uneven by chance.
    standard_error = sqrt(even_share * (1 - even_share) / classes.total())
    return share >= 0.5 and share - even_share >= max(0.15, 2 * standard_error)


def _are_tool_calls(golds: Counter[str]) -> bool:
    """Whether the answers are calls. In a log, answers in words stand among them."""
    calls = {gold: read_gold(gold) for gold in golds}
    calling = sum(golds[gold] for gold in golds if calls[gold])
    unreadable = sum(golds[gold] for gold in golds if calls[gold] is None)
    return calling > max(unreadable, 0.05 * (golds.total() - golds["[]"]))


def _are_versions(golds: Counter[str]) -> bool:
    """Whether a final zero matters, as in 3.9 and 3.10. Amounts are padded alike, or not at all."""
    decimals = [gold for gold in golds if re.fullmatch(r"\d+\.\d+", gold)]
    padded = [gold for gold in decimals if re.search(r"[1-9]0+$", gold.partition(".")[2])]
    if not padded or len({len(gold.partition(".")[2]) for gold in decimals}) == 1:
        return False
    has_twin = any(gold.rstrip("0") in golds for gold in padded)
    return _are_classes(golds) or (has_twin and len(decimals) == len(golds))


def _is_json(gold: str) -> bool:
    return extract.extract_json(gold, list if gold[0] == "[" else dict) is not None


def _amount(gold: str) -> Fraction | None:
    """Return the gold's value, unless a leading zero shows it to be a code such as a postcode."""
    if re.match(r"0\d", gold):
        return None
    return extract.parse_number(_WORKED_SOLUTION.split(gold)[-1])


def _are_codes(values: Counter[Fraction]) -> bool:
    """Whether numbers stand for classes: they count up from about 0, and do not thin out."""
    rows, distinct = values.total(), len(values)
    if any(value.denominator != 1 for value in values) or distinct > _MOST_CODES:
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
    """Whether the answers vary in length and share short items, unlike `Paris, France`."""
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
    """Whether the answers are short and repeat, so that a new row seldom brings a new one."""
    if any(set(golds).issubset(names) for names in CLOSED_SETS):
        return True
    once = sum(count == 1 for count in golds.values())
    return (
        len(golds) < golds.total()
        and once <= max(3, 0.3 * golds.total())
        and median(len(gold.split()) for gold in golds) <= 2 * _MOST_WORDS_OF_A_PHRASE
    )


def _are_prose(golds: list[str]) -> bool:
    """Whether the answers are sentences. Word overlap would not suit a sorted list or a query."""
    sentences = sum(
        len(gold.split()) > _MOST_WORDS_OF_A_PHRASE
        and (gold[-1] in ".!?" or not _FUNCTION_WORDS.isdisjoint(gold.split()))
        for gold in golds
    )
    return sentences >= len(golds) / 2
