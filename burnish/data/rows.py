"""A table's cells as the inputs and answers of rows."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from random import Random
from string import ascii_uppercase
from typing import Any

from burnish.data.answers import Answers
from burnish.data.binding import Binding
from burnish.data.cells import as_input, as_text, lettered, parsed
from burnish.data.dataset import Row
from burnish.data.names import suggests_options
from burnish.data.structure import needs_structure, typed_cells, without_field
from burnish.data.table import SAMPLE_ROWS, Table
from burnish.data.turns import as_turns
from burnish.state.errors import InputError
from burnish.state.example import input_text

MAX_INPUT_CHARACTERS = 1_000_000
_LETTERS = frozenset(ascii_uppercase)
_TYPED_SOURCES = (".json", ".jsonl", ".ndjson", ".parquet", "'")
"""How the name ends of a source whose cells have types. Rows from Python have a quoted name."""


def rows_of(table: Table, binding: Binding, answers: Sequence[Answers]) -> Iterator[Row]:
    by_letter = all(len(each) == 1 and each[0] in _LETTERS for each in answers[:SAMPLE_ROWS])
    prompt = binding.prompt
    placeholders = {each.variable for each in prompt.messages if each.role == "placeholder"}
    inputs: list[list[Any]] = []
    for variable, names in binding.inputs.items():
        columns = [table.cells(table.require(name)) for name in names]
        if variable in placeholders:
            inputs.append(_conversations(table, columns))
            continue
        values = None
        if len(names) == 1 and needs_structure(prompt, variable):
            values = _structured(table, binding, names[0])
            texts = [as_text(value) for value in values]
        elif names == (table.history,):
            texts = [input_text(turns) for turns in _conversations(table, columns)]
        elif len(names) == 1:
            options = by_letter or suggests_options(f"{variable} {names[0]}")
            texts = [as_input(cell, options=options) for cell in columns[0]]
        elif binding.answer in names:
            texts, answers = _shuffled_options(columns, right=names.index(binding.answer))
        else:
            texts = [lettered([*map(as_text, cells)]) for cells in zip(*columns, strict=True)]
        _refuse_oversized(table, texts)
        _refuse_numbered_answers(table, texts, answers)
        inputs.append(values or texts)
    # A test set needs no worked solutions, because its rows are never shown as examples.
    solutions = table.find(binding.reasoning) if binding.reasoning else None
    reasoning = map(as_text, table.cells(solutions)) if solutions else repeat("")
    return map(Row, zip(*inputs, strict=True), answers, reasoning, strict=False)


def _conversations(table: Table, columns: list[list[Any]]) -> list[list[Any]]:
    """The turns of each row, from one column or from several in order."""
    rows = [
        [turn for cell in cells for turn in _turns(cell, table.where(at))]
        for at, cells in enumerate(zip(*columns, strict=True))
    ]
    _refuse_oversized(table, ["".join(turn["content"] for turn in turns) for turns in rows])
    return rows


def _turns(cell: Any, where: str) -> list[Any]:
    """A cell's turns. Plain text is one turn of the user's."""
    if not parsed(cell):
        return []
    turns = as_turns(cell, where)
    return [{"role": "user", "content": as_text(cell)}] if turns is None else list(turns)


def _structured(table: Table, binding: Binding, column: str) -> list[Any]:
    cells = table.cells(table.require(column))
    if not table.source.lower().endswith(_TYPED_SOURCES):
        cells = typed_cells(cells, binding.prompt)
    if binding.answer and binding.answer.startswith(f"{column}."):
        path = binding.answer.removeprefix(f"{column}.").split(".")
        cells = [without_field(cell, path) for cell in cells]
    return [as_text(cell) if isinstance(cell, str) else cell for cell in cells]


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
    """Refuse answers that count the options, since they may start at 0 or at 1."""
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
