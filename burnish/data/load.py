"""From a task to its rows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from random import Random
from string import ascii_uppercase
from typing import Any

from burnish.data.answers import Answers, read_answers
from burnish.data.binding import Binding, bind, bind_without_data
from burnish.data.cells import as_input, as_text, lettered
from burnish.data.dataset import Dataset, Row
from burnish.data.names import suggests_options
from burnish.data.readers import read_table
from burnish.data.table import SAMPLE_ROWS, Table
from burnish.state.errors import InputError
from burnish.state.task import Task

MAX_INPUT_CHARACTERS = 1_000_000


def load_dataset(task: Task, *, supplied_variables: bool = False) -> Dataset:
    """`supplied_variables` lets the prompt have slots that the user's own chain fills."""
    tables = _tables(task)
    if not tables:
        binding = bind_without_data(task, supplied_variables=supplied_variables)
        return Dataset(binding.messages, _captions(binding), None, [], None, [])

    binding = bind(task, tables[0], supplied_variables=supplied_variables)
    answers: Sequence[Sequence[Answers]] = [[()] * len(table) for table in tables]
    if column := binding.answer:
        answers = read_answers(task, [(table, table.require(column)) for table in tables])
    notes = [note for table in tables for note in table.notes]
    rows, *test_rows = [
        _usable(table, _rows(table, binding, golds), binding.answer, notes)
        for table, golds in zip(tables, answers, strict=True)
    ]
    own_test = test_rows[0] if test_rows else None
    dataset = Dataset(binding.messages, _captions(binding), binding.answer, rows, own_test, notes)
    notes.extend(_notes_on_copies(dataset))
    return dataset


def read_records(path: Path) -> list[dict[str, Any]]:
    """The rows of any supported file, with their cells as they were written."""
    columns = read_table(path, Task()).columns
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _tables(task: Task) -> list[Table]:
    """The data, then any test data."""
    if task.data is not None and task.examples is not None:
        raise InputError("Give either 'data' or 'examples', not both.")
    source = task.examples if task.data is None else task.data
    if source is None:
        if task.test_data is not None:
            raise InputError("'test_data' needs 'data' too: the search never sees the test rows.")
        return []
    tables = [read_table(source, task, "examples")]
    if task.test_data is not None:
        tables.append(read_table(task.test_data, task, "test_data"))
    return tables


def _captions(binding: Binding) -> dict[str, str]:
    return {variable: ", ".join(columns) for variable, columns in binding.inputs.items()}


def _rows(table: Table, binding: Binding, answers: Sequence[Answers]) -> Iterator[Row]:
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
        inputs.append(texts)
    # A test set needs no worked solutions, because its rows are never shown as examples.
    solutions = table.find(binding.reasoning) if binding.reasoning else None
    reasoning = map(as_text, table.cells(solutions)) if solutions else repeat("")
    return map(Row, zip(*inputs, strict=True), answers, reasoning)


_LETTERS = frozenset(ascii_uppercase)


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


def _usable(table: Table, rows: Iterable[Row], answer: str | None, notes: list[str]) -> list[Row]:
    usable = []
    lacking: dict[str, list[int]] = {"input": [], "answer": []}
    for at, row in enumerate(rows):
        if not any(row.inputs):
            lacking["input"].append(at)
        elif answer and not row.answers:
            lacking["answer"].append(at)
        else:
            usable.append(row)
    if not usable:
        needed = f"both an input and an answer in '{answer}'" if answer else "an input"
        raise InputError(f"No row of {table.source} has {needed}.")
    notes.extend(
        f"Left out {_count(len(places), 'row')} with no {what} "
        f"({'the first at ' if len(places) > 1 else ''}{table.where(places[0])})."
        for what, places in lacking.items()
        if places
    )
    return usable


def _notes_on_copies(dataset: Dataset) -> Iterator[str]:
    if conflicts := dataset.distinct.conflicts + dataset.distinct_test.conflicts:
        yield (
            f"Found conflicting answers for {_count(len(conflicts), 'input')}, such as "
            f"{' / '.join(conflicts[0].inputs)[:60]!r}. The commonest answer is used."
        )
    if shared := len(dataset.distinct.rows) - len(dataset.available):
        if not dataset.available:
            raise InputError("Every row of the data is also in 'test_data'. Leave 'test_data' out.")
        yield f"Kept {_count(shared, 'input')} from the search, for being in the test data too."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
