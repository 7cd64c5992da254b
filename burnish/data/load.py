"""From a task to its rows."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from burnish.data.answers import Answers, read_answers
from burnish.data.binding import Binding, bind, bind_without_data
from burnish.data.dataset import Dataset, Row
from burnish.data.media import refuse_media
from burnish.data.pinned import with_pinned
from burnish.data.readers import read_table
from burnish.data.rows import rows_of
from burnish.data.starting_prompt import has_prompt, notes_on_prompt
from burnish.data.structure import needs_structure
from burnish.data.table import SAMPLE_ROWS, Table
from burnish.state.errors import InputError
from burnish.state.example import input_text
from burnish.state.prompt import Prompt
from burnish.state.task import Task

_NO_INPUT: tuple[object, ...] = ("", None, [], {})


def load_dataset(
    task: Task,
    *,
    supplied_variables: bool = False,
    prompt: Prompt | None = None,
    allow_jinja2: bool = True,
) -> Dataset:
    """The task's rows, bound to its prompt or to `prompt` in its place.

    `supplied_variables` lets the prompt have slots that the user's own chain fills.
    """
    if prompt:
        task = task.but(prompt=prompt, prompt_file=None, template_format=None)
    options = {"supplied_variables": supplied_variables, "allow_jinja2": allow_jinja2}
    tables = _tables(task)
    if not tables:
        binding = bind_without_data(task, **options)
        notes = list(notes_on_prompt(task, binding.prompt))
        return Dataset(binding.prompt, _captions(binding), None, [], None, notes)

    binding = bind(task, tables[0], **options)
    for table in tables:
        refuse_media(table, [name for names in binding.inputs.values() for name in names])
    answers: Sequence[Sequence[Answers]] = [[()] * len(table) for table in tables]
    if column := binding.answer:
        answers = read_answers(task, [(table, table.require(column)) for table in tables])
    notes = [note for table in tables for note in table.notes]
    rows, *others = [
        _usable(table, rows_of(table, binding, golds), binding.answer, notes)
        for table, golds in zip(tables, answers, strict=True)
    ]
    own_test = None if task.test_data is None else others[0]
    bound = binding.prompt
    if not bound.rows:
        bound = bound.but(constants=_constants(binding, rows))
    dataset = Dataset(bound, _captions(binding), binding.answer, rows, own_test, notes)
    if task.pinned is not None:
        if len(others[-1]) < len(tables[-1]):
            raise InputError(f"A pinned case in {tables[-1].source} lacks its input or its answer.")
        dataset = with_pinned(dataset, others[-1])
    notes.extend([*_notes_on_prompt(task, tables[0], binding), *notes_on_copies(dataset)])
    if not supplied_variables:
        _try_rendering(dataset)
    return dataset


def read_records(path: Path) -> list[dict[str, Any]]:
    """The rows of any supported file, with their cells as they were written."""
    columns = read_table(path, Task()).columns
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _tables(task: Task) -> list[Table]:
    """The data, then any test data, then any pinned cases."""
    if task.data is not None and task.examples is not None:
        raise InputError("Give either 'data' or 'examples', not both.")
    source = task.examples if task.data is None else task.data
    if source is None:
        if task.test_data is not None:
            raise InputError("'test_data' needs 'data' too: the search never sees the test rows.")
        if task.pinned is not None:
            raise InputError("'pinned' needs 'data' too: pinned cases count toward no score.")
        return []
    tables = [read_table(source, task, "examples")]
    if task.test_data is not None:
        tables.append(read_table(task.test_data, task, "test_data"))
    if task.pinned is not None:
        tables.append(read_table(task.pinned, task, "pinned"))
    return tables


def _captions(binding: Binding) -> dict[str, str]:
    return {variable: ", ".join(columns) for variable, columns in binding.inputs.items()}


def _constants(binding: Binding, rows: Sequence[Row]) -> tuple[str, ...]:
    """The variables that are the same in every row, if any other differs."""
    same = [
        name
        for at, name in enumerate(binding.inputs)
        if all(row.inputs[at] == rows[0].inputs[at] for row in rows)
    ]
    return tuple(same) if len(same) < len(binding.inputs) else ()


def _try_rendering(dataset: Dataset) -> None:
    """Fail before any call is paid for, if the template's logic cannot take a row's values."""
    prompt = dataset.prompt.but(retrieval=None)
    if not any(needs_structure(prompt, variable) for variable in dataset.inputs):
        return
    for row in [*dataset.rows[:SAMPLE_ROWS], *(dataset.test_rows or ())[:SAMPLE_ROWS]]:
        example = dataset.example(row)
        try:
            prompt.render(example.inputs)
        except InputError as error:
            raise InputError(f"{error}. The row starts {example.text[:60]!r}.") from None


def _usable(table: Table, rows: Iterable[Row], answer: str | None, notes: list[str]) -> list[Row]:
    usable = []
    lacking: dict[str, list[int]] = {"input": [], "answer": []}
    for at, row in enumerate(rows):
        if not any(row.inputs) and all(value in _NO_INPUT for value in row.inputs):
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
    if table.system_prompt and has_prompt(task):
        yield f"Your prompt takes the place of the system message in {table.source}."
    elif table.system_prompt:
        yield f"The starting prompt is the system message in {table.source}."
    yield from notes_on_prompt(task, binding.prompt)


def notes_on_copies(dataset: Dataset) -> Iterator[str]:
    if conflicts := dataset.distinct.conflicts + dataset.distinct_test.conflicts:
        shown = " / ".join(map(input_text, conflicts[0].inputs))[:60]
        yield (
            f"Found conflicting answers for {_count(len(conflicts), 'input')}, such as "
            f"{shown!r}. The commonest answer is used."
        )
    if copies := dataset.groups.copies:
        yield f"Found {_count(copies, 'near-duplicate')} of other rows. Each group counts as one."
    if shared := dataset.groups.shared:
        if not dataset.available:
            raise InputError("Every row of the data is also in 'test_data'. Leave 'test_data' out.")
        yield f"Kept {_count(shared, 'input')} from the search, for being in the test data too."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
