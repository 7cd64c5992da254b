"""Counts a prompt's right, wrong and illegal replies, and which classes it confuses."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from burnish.state.example import Example, Mark
from burnish.state.result import ErrorAnalysis

ILLEGAL = "(illegal)"


def analyse(
    rows: Sequence[Example], marks: Sequence[Mark], labels: Sequence[str] | None
) -> ErrorAnalysis:
    right = sum(mark.score == 1 for mark in marks)
    illegal = sum(mark.score < 1 and not mark.legal for mark in marks)
    confusion: dict[str, Counter[str]] = {label: Counter() for label in labels or ()}
    for row, mark in zip(rows, marks, strict=True):
        confusion.setdefault(row.answer, Counter())[mark.answer if mark.legal else ILLEGAL] += 1
    return ErrorAnalysis(
        right=right,
        wrong=len(marks) - right - illegal,
        illegal=illegal,
        raw_score=fmean(mark.verbatim for mark in marks),
        confusion={gold: dict(given) for gold, given in confusion.items()} if labels else None,
    )
