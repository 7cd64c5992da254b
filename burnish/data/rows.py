"""A table's cells as the inputs and answers of rows."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from random import Random
from string import ascii_uppercase
from typing import Any

from burnish.data.answers import Answers
from burnish.data.binding import Binding
from burnish.data.cells import as_input, as_text, lettered
from burnish.data.dataset import Row
from burnish.data.names import suggests_options
from burnish.data.table import SAMPLE_ROWS, Table
from burnish.state.errors import InputError

MAX_INPUT_CHARACTERS = 1_000_000
_LETTERS = frozenset(ascii_uppercase)


def rows_of(table: Table, binding: Binding, answers: Sequence[Answers]) -> Iterator[Row]:
    by_letter = all(len(each) == 1 and each[0] in _LETTERS for each in answers[:SAMPLE_ROWS])
    inputs = []
    for variable, names in binding.inputs.items():
        columns = [table.cells(table.require(name)) for name in names]
        if len(names) == 1:
            options = by_letter or suggests_options(f"{variable} {names[0]}")
            texts = [as_input(cell, options=options) for cell in columns[0]]
        elif binding.answer in names:
            texts, answers = _shuffled_options(columns, right=names.index(binding.answer))
        else:
            texts = [lettered([*map(as_text, cells)]) for cells in zip(*columns, strict=True)]
        _refuse_oversized(table, texts)
        _refuse_numbered_answers(table, texts, answers)
        inputs.append(texts)
    # A test set needs no worked solutions, because its rows are never shown as examples.
    solutions = table.find(binding.reasoning) if binding.reasoning else None
    reasoning = map(as_text, table.cells(solutions)) if solutions else repeat("")
    return map(Row, zip(*inputs, strict=True), answers, reasoning)


def _shuffled_options(columns: list[list[Any]], right: int) -> tuple[list[str], list[Answers]]:
    """Options whose answer is always in one column, mixed so that its place tells nothing."""
    texts: list[str] = []
    letters: list[Answers] = []
    for cells in zip(*columns, strict=True):
        answer = as_text(cells[right])
        options = sorted(set(filter(None, map(as_text, cells))))
        Random(" ".join(options)).shuffle(options)
        texts.append(lettered(options))
        letters.append((ascii_uppercase[options.index(answer)],) if answer else ())
    return texts, letters


def _refuse_oversized(table: Table, texts: list[str]) -> None:
    longest = max(texts, key=len)
    if len(longest) > MAX_INPUT_CHARACTERS:
        raise InputError(
            f"{table.where(texts.index(longest))}: an input has {len(longest):,} characters, "
            f"and the limit is {MAX_INPUT_CHARACTERS:,}."
        )


def _refuse_numbered_answers(table: Table, texts: list[str], answers: Sequence[Answers]) -> None:
    """Answers that count the options would never match their letters, and may start at 0 or 1."""
    sample = [
        (text, each[0]) for text, each in zip(texts[:SAMPLE_ROWS], answers, strict=False) if each
    ]
    lists = all(text.startswith("A. ") and "\nB. " in text for text, _ in sample)
    counted = all(len(answer) == 1 and answer.isdecimal() for _, answer in sample)
    spelled_out = all(f". {answer}\n" in f"{text}\n" for text, answer in sample)
    if lists and counted and not spelled_out:
        raise InputError(
            f"The options in {table.source} are shown by letter, but its answers are numbers. "
            "Say which is which in the task file, as in `label_names: {0: A, 1: B, 2: C, 3: D}`."
        )
