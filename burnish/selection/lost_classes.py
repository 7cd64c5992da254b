"""Whether the finalist has stopped finding classes that the baseline finds."""

from collections import Counter
from collections.abc import Sequence
from math import comb

from burnish.selection.aggregate import class_of
from burnish.selection.statistics import SIGNIFICANCE
from burnish.state.example import Example, Grade

_LEAST_MISS_RATE = 0.15
"""Rare classes are harder than the rest, so even a good prompt may miss this share of them."""
_WELL_KNOWN_CLASS = 5
"""Right rows that make a class's loss count, however many other classes are gained."""
MOST_ROWS_TO_CHECK = 16


def lost_classes(
    rows: Sequence[Example], before: Sequence[Grade], after: Sequence[Grade]
) -> list[str]:
    """The classes that only the baseline finds, less those that chance would explain.

    Among many classes with a row or two each, any change of prompt loses some and gains others.
    """
    old, new = _found_classes(rows, before), _found_classes(rows, after)
    lost = [label for label, _ in old.most_common() if label not in new]
    gained = [label for label in new if label not in old]
    if len(gained) > len(lost):
        # A class's rows tend to fail together, so two or three of them say little more than one.
        lost = [label for label in lost if old[label] >= _WELL_KNOWN_CLASS]
    has_collapsed = len(new) <= 1 and len(old) > len(new)
    if not has_collapsed and _sign_test(len(lost), len(gained)) > SIGNIFICANCE:
        lost = [
            label
            for label in lost
            if _chance_of_loss(old, label, _miss_rate(rows, before, after, label)) <= SIGNIFICANCE
        ]
    spelling = {class_of(row.answer): row.answer for row in rows}
    return [spelling[label] for label in lost]


def rows_to_check(
    rows: Sequence[Example], after: Sequence[Grade], unscored: Sequence[Example]
) -> list[Example]:
    """The unscored rows that could best show a lost class: those of the largest not yet found."""
    found = _found_classes(rows, after)
    sizes = Counter(class_of(row.answer) for row in [*rows, *unscored])
    at_risk = [row for row in unscored if class_of(row.answer) not in found]
    return sorted(at_risk, key=lambda row: -sizes[class_of(row.answer)])[:MOST_ROWS_TO_CHECK]


def _found_classes(rows: Sequence[Example], grades: Sequence[Grade]) -> Counter[str]:
    """How many rows of each class a prompt got right."""
    pairs = zip(rows, grades, strict=True)
    return Counter(class_of(row.answer) for row, grade in pairs if _is_right(grade))


def _is_right(grade: Grade) -> bool:
    return grade.score > 0.5


def _sign_test(lost: int, gained: int) -> float:
    """The chance of so many more classes lost than gained, were both as likely."""
    total = lost + gained
    return sum(comb(total, count) for count in range(gained + 1)) / (1 << total)


def _miss_rate(
    rows: Sequence[Example], before: Sequence[Grade], after: Sequence[Grade], label: str
) -> float:
    """How often the finalist misses a row of another class that the baseline got right."""
    misses = [
        not _is_right(new)
        for row, old, new in zip(rows, before, after, strict=True)
        if _is_right(old) and class_of(row.answer) != label
    ]
    return max(_LEAST_MISS_RATE, sum(misses) / max(1, len(misses)))


def _chance_of_loss(found: Counter[str], label: str, miss_rate: float) -> float:
    """A bound on the chance that random misses wipe out any class found as often as this one."""
    return sum(miss_rate**count for count in found.values() if count >= found[label])
