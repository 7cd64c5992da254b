"""Counts a prompt's right, wrong and illegal replies, and which classes it confuses."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from burnish.state.example import Example
from burnish.state.result import ErrorAnalysis
from burnish.state.results import RowResult

ILLEGAL = "(illegal)"


def analyse(
    rows: Sequence[Example], results: Sequence[RowResult], labels: Sequence[str] | None
) -> ErrorAnalysis:
    right = sum(result.score == 1 for result in results)
    illegal = sum(result.score < 1 and not result.legal for result in results)
    confusion: dict[str, Counter[str]] = {label: Counter() for label in labels or ()}
    for row, result in zip(rows, results, strict=True):
        confusion.setdefault(row.answer, Counter())[result.answer if result.legal else ILLEGAL] += 1
    return ErrorAnalysis(
        right=right,
        wrong=len(results) - right - illegal,
        illegal=illegal,
        raw_score=fmean(result.verbatim for result in results),
        confusion={gold: dict(given) for gold, given in confusion.items()} if labels else None,
    )
