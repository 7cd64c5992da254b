"""The test split in detail: what was fixed and broken, and where the errors lie."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from burnish.state.result import Pair
from burnish.state.results import RowResult

Outcome = Literal["fixed", "broken", "wrong", "right"]
Confusion = dict[str, dict[str, int]]


class Mixup(NamedTuple):
    gold: str
    given: str
    rows: int


def by_outcome(pairs: Iterable[Pair]) -> dict[Outcome, list[Pair]]:
    """Under a metric with partial credit, any rise is a fix and any fall a break."""
    groups: dict[Outcome, list[Pair]] = {outcome: [] for outcome in get_args(Outcome)}
    for pair in pairs:
        before, after = pair.before.score, pair.after.score
        if after != before:
            groups["fixed" if after > before else "broken"].append(pair)
        else:
            groups["right" if after == 1 else "wrong"].append(pair)
    return groups


def answers_given(confusion: Confusion) -> list[str]:
    """The matrix's columns: the classes in the order of its rows, then any other answer."""
    return list(dict.fromkeys([*confusion, *(each for row in confusion.values() for each in row)]))


def mixups(confusion: Confusion) -> list[Mixup]:
    """The cells off the diagonal, largest first."""
    cells = [
        Mixup(gold, given, rows)
        for gold, answers in confusion.items()
        for given, rows in answers.items()
        if given != gold
    ]
    return sorted(cells, key=lambda cell: -cell.rows)


def illegal_replies(marks: Sequence[RowResult]) -> list[tuple[str, int]]:
    """Each reply that held no allowable answer, with how often it came, commonest first."""
    return Counter(mark.reply for mark in marks if mark.score < 1 and not mark.legal).most_common()
