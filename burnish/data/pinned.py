"""Keeping pinned cases apart from the rows that are scored."""

from collections.abc import Sequence
from dataclasses import replace

from burnish.data.dataset import Dataset, Row
from burnish.data.duplicates import near_duplicates_of
from burnish.state.errors import InputError
from burnish.state.example import Example


def with_pinned(dataset: Dataset, pinned: Sequence[Row]) -> Dataset:
    """The dataset with these pinned cases, and without the rows that repeat one of them."""
    cases = _distinct([dataset.example(row) for row in pinned])
    is_pinned = near_duplicates_of(cases)

    def others(rows: Sequence[Row], key: str) -> list[Row]:
        kept = [row for row in rows if not is_pinned(dataset.example(row))]
        if not kept:
            raise InputError(f"Every row of '{key}' is pinned, which leaves none to score.")
        if repeats := len(rows) - len(kept):
            dataset.notes.append(f"Rows of '{key}' left out for being pinned cases: {repeats:,}.")
        return kept

    rows = others(dataset.rows, "data")
    test_rows = dataset.test_rows and others(dataset.test_rows, "test_data")
    return replace(dataset, rows=rows, test_rows=test_rows, pinned=cases)


def with_earlier_cases(dataset: Dataset, cases: Sequence[Example]) -> Dataset:
    """The same with the cases that an earlier run had pinned."""
    if any(case.inputs.keys() != dataset.inputs.keys() for case in cases):
        raise InputError("The earlier run's pinned cases have other inputs. Give --pinned again.")
    rows = [
        Row(tuple(case.inputs[name] for name in dataset.inputs), case.answers) for case in cases
    ]
    return with_pinned(dataset, rows)


def _distinct(cases: Sequence[Example]) -> tuple[Example, ...]:
    by_text: dict[str, Example] = {}
    for case in cases:
        if by_text.setdefault(case.text, case).answers != case.answers:
            raise InputError(f"The pinned case {case.text[:60]!r} has two different answers.")
    return tuple(by_text.values())
