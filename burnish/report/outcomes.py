"""The test examples in detail: which were fixed or broken, and where the errors lie."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from burnish.report.figures import percent
from burnish.state.counts import count

if TYPE_CHECKING:
    from burnish.state.result import Pair, Result
    from burnish.state.results import RowResult

Outcome = Literal["broken", "fixed", "wrong", "right"]
Confusion = dict[str, dict[str, int]]


class ConfusedPair(NamedTuple):
    gold: str
    given: str
    rows: int


def by_outcome(pairs: Iterable[Pair]) -> dict[Outcome, list[Pair]]:
    """Group the examples. With partial credit, any rise counts as fixed and any fall as broken."""
    groups: dict[Outcome, list[Pair]] = {outcome: [] for outcome in get_args(Outcome)}
    for pair in pairs:
        before, after = pair.before.score, pair.after.score
        if after != before:
            groups["fixed" if after > before else "broken"].append(pair)
        else:
            groups["right" if after == 1 else "wrong"].append(pair)
    return groups


def has_partial_credit(pairs: Iterable[Pair]) -> bool:
    return any(0 < side.score < 1 for pair in pairs for side in (pair.before, pair.after))


def score_table(result: Result) -> list[tuple[str, str, str]]:
    """Each measure's name, with its value for the starting prompt and for the finalist."""
    pairs = result.pairs
    before = Counter(_credit(pair.before) for pair in pairs)
    after = Counter(_credit(pair.after) for pair in pairs)
    names = {"full": "Right", "none": "Wrong"}
    if has_partial_credit(pairs):
        names = {"full": "Fully right", "part": "Partly right", "none": "No credit"}
    names["illegal"] = "No valid answer"
    return [
        ("Score", percent(result.seed_score or 0), percent(result.score or 0)),
        *((name, count(before[credit]), count(after[credit])) for credit, name in names.items()),
    ]


def answers_given(confusion: Confusion) -> list[str]:
    """The matrix's columns: the classes in the order of its rows, then any other answer."""
    return list(dict.fromkeys([*confusion, *(each for row in confusion.values() for each in row)]))


def confused_pairs(confusion: Confusion) -> list[ConfusedPair]:
    """The cells off the diagonal, largest first."""
    cells = [
        ConfusedPair(gold, given, rows)
        for gold, answers in confusion.items()
        for given, rows in answers.items()
        if given != gold
    ]
    return sorted(cells, key=lambda cell: -cell.rows)


def illegal_replies(results: Sequence[RowResult]) -> list[tuple[str, int]]:
    """Each reply that held no valid answer, with how often it came, commonest first."""
    return Counter(each.reply for each in results if _credit(each) == "illegal").most_common()


def _credit(result: RowResult) -> str:
    if result.score:
        return "full" if result.score == 1 else "part"
    return "none" if result.legal else "illegal"
