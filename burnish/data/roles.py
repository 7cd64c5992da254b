"""Which columns are inputs and which is the answer, when the task does not say."""

from collections.abc import Collection, Sequence

from burnish.data.cells import as_text
from burnish.data.names import suggests_answer, suggests_identifier, suggests_input
from burnish.data.table import SAMPLE_ROWS, Table
from burnish.state.errors import InputError

NO_ANSWER = "none"


def free_columns(table: Table, taken: Collection[str | None] = ()) -> list[str]:
    """Columns that could still play a part: not taken, not empty and not a row's identifier."""
    free = [
        name
        for name, cells in table.columns.items()
        if name not in taken and any(map(as_text, cells)) and not _identifies(name, cells)
    ]
    return [name for name in free if not _is_used_up(table, name, taken)]


def infer_answer(table: Table, taken: Collection[str], *, has_inputs: bool) -> str | None:
    free = free_columns(table, taken)
    named = [name for name in free if suggests_answer(name)]
    spare = len(free) if has_inputs else len(free) - 1
    if spare < 1:
        return None
    if len(named) == 1:
        return named[0]
    if spare == 1:
        return free[0] if has_inputs else _second_of_two(table, *free)
    inputs = "" if has_inputs else ", and the inputs with --inputs"
    raise InputError(
        f"Which column of {table.source} holds the answers: {_either(free)}? "
        f"Name it with --answer (`--answer {NO_ANSWER}` if there is none){inputs}."
    )


def infer_input(table: Table, taken: Collection[str | None]) -> str:
    free = free_columns(table, taken)
    if not free:
        raise InputError(f"{table.source} has no column left to be the input.")
    if len(free) > 1:
        raise InputError(
            f"Which columns of {table.source} should the model see: {_either(free)}? Name them "
            "with --inputs, or as {variables} in the prompt. Leave out any that reveal the answer."
        )
    return free[0]


def variety(cells: Sequence[object]) -> float:
    """The share of distinct values, in a sample: near 0 for classes and 1 for free text."""
    sample = [text for cell in cells[:: len(cells) // SAMPLE_ROWS + 1] if (text := as_text(cell))]
    return len(set(sample)) / len(sample) if sample else 0.0


def _second_of_two(table: Table, first: str, second: str) -> str:
    if suggests_input(second) and not suggests_input(first):
        return first
    if variety(table.columns[first]) <= variety(table.columns[second]) / 2:
        raise InputError(
            f"A file of two columns is read as input, then answer, but in {table.source} it is "
            f"'{first}' that looks like the answers. Name the right one with --answer."
        )
    return second


def _identifies(name: str, cells: Sequence[object]) -> bool:
    return suggests_identifier(name) and not suggests_answer(name) and variety(cells) == 1


def _is_used_up(table: Table, name: str, taken: Collection[str | None]) -> bool:
    """Whether every field of a nested column has been taken by its path."""
    first = table.columns[name][0]
    return isinstance(first, dict) and bool(first) and all(f"{name}.{k}" in taken for k in first)


def _either(names: Sequence[str]) -> str:
    *others, last = [f"'{name}'" for name in names]
    return f"{', '.join(others)} or {last}"
