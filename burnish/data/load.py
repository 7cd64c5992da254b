"""From a task to its rows."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from burnish.data.answers import Answers, read_answers
from burnish.data.binding import Binding, bind, bind_without_data
from burnish.data.dataset import Dataset, Row
from burnish.data.media import refuse_media
from burnish.data.readers import read_table
from burnish.data.rows import rows_of
from burnish.data.table import Table
from burnish.state.errors import InputError
from burnish.state.task import Task


def load_dataset(task: Task, *, supplied_variables: bool = False) -> Dataset:
    """`supplied_variables` lets the prompt have slots that the user's own chain fills."""
    tables = _tables(task)
    if not tables:
        binding = bind_without_data(task, supplied_variables=supplied_variables)
        return Dataset(binding.messages, _captions(binding), None, [], None, [])

    binding = bind(task, tables[0], supplied_variables=supplied_variables)
    for table in tables:
        refuse_media(table, [name for names in binding.inputs.values() for name in names])
    answers: Sequence[Sequence[Answers]] = [[()] * len(table) for table in tables]
    if column := binding.answer:
        answers = read_answers(task, [(table, table.require(column)) for table in tables])
    notes = [note for table in tables for note in table.notes]
    rows, *test_rows = [
        _usable(table, rows_of(table, binding, golds), binding.answer, notes)
        for table, golds in zip(tables, answers, strict=True)
    ]
    own_test = test_rows[0] if test_rows else None
    dataset = Dataset(binding.messages, _captions(binding), binding.answer, rows, own_test, notes)
    notes.extend([*_notes_on_prompt(task, tables[0], binding), *_notes_on_copies(dataset)])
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


def _notes_on_prompt(task: Task, table: Table, binding: Binding) -> Iterator[str]:
    if table.system_prompt and task.prompt:
        yield f"Your prompt takes the place of the system message in {table.source}."
    elif table.system_prompt:
        yield f"The starting prompt is the system message in {table.source}."
    for variable in binding.inputs:
        if any(f"{{{{{variable}}}}}" in message.content for message in binding.messages):
            yield f"{{{{{variable}}}}} is plain text in the prompt. A variable is {{{variable}}}."


def _notes_on_copies(dataset: Dataset) -> Iterator[str]:
    if conflicts := dataset.distinct.conflicts + dataset.distinct_test.conflicts:
        yield (
            f"Found conflicting answers for {_count(len(conflicts), 'input')}, such as "
            f"{' / '.join(conflicts[0].inputs)[:60]!r}. The commonest answer is used."
        )
    if copies := dataset.groups.copies:
        yield f"Found {_count(copies, 'near-duplicate')} of other rows. Each group counts as one."
    if shared := dataset.groups.shared:
        if not dataset.available:
            raise InputError("Every row of the data is also in 'test_data'. Leave 'test_data' out.")
        yield f"Kept {_count(shared, 'input')} from the search, for being in the test data too."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
