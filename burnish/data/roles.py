"""Which columns are inputs and which is the answer, when the task does not say."""

from collections.abc import Collection, Sequence

from burnish.data.cells import as_text
from burnish.data.names import (
    is_bare_identifier,
    suggests_answer,
    suggests_identifier,
    suggests_input,
)
from burnish.data.table import SAMPLE_ROWS, Table
from burnish.state.errors import InputError

NO_ANSWER = "none"


def free_columns(table: Table, taken: Collection[str | None] = ()) -> list[str]:
    """The columns that are not taken, hidden, empty or a row's identifier."""
    return [name for name in _filled(table, taken) if not _identifies(name, table.columns[name])]


def infer_answer(table: Table, taken: Collection[str | None], *, has_inputs: bool) -> str | None:
    free = free_columns(table, taken)
    named = [name for name in free if suggests_answer(name)]
    spare = len(free) if has_inputs else len(free) - 1
    if spare < 1:
        # `ticket_id` only numbers the rows, but `product_id` may be what the prompt has to find.
        doubtful = [
            name
            for name in _filled(table, taken)
            if name not in free and not is_bare_identifier(name)
        ]
        if doubtful:
            raise _which_answer(table, doubtful)
        return None
    if len(named) == 1:
        return named[0]
    if spare == 1 and _last_could_answer(table, free):
        return free[-1]
    raise _which_answer(table, free, inputs_too=spare > 1 and not has_inputs)


def infer_input(table: Table, taken: Collection[str | None]) -> str:
    free = free_columns(table, taken)
    empty = [name for name, cells in table.columns.items() if not any(map(as_text, cells))]
    # With its inputs lost, a file of labels would otherwise pass for a file of unlabelled inputs.
    alone = len(free) == 1 and not any(taken)
    if not free or (alone and (suggests_answer(free[0]) or variety(table.cells(free[0])) < 0.5)):
        cause = f" The column '{empty[0]}' is empty." if empty else ""
        raise InputError(
            f"No column of {table.source} looks like an input.{cause} Name one with --inputs."
        )
    if len(free) > 1:
        is_agent_log = table.conversation and "tool_results" in free
        hint = " To grade the tool calls, use `--metric tool_calls`." if is_agent_log else ""
        raise InputError(
            f"Which columns of {table.source} should the model see: {_either(free)}? Name them "
            "with --inputs, or as {variables} in the prompt. Leave out any that reveal the answer."
            + hint
        )
    return free[0]


def variety(cells: Sequence[object]) -> float:
    """The share of distinct values, in a sample: near 0 for classes and 1 for free text."""
    sample = [text for cell in cells[:: len(cells) // SAMPLE_ROWS + 1] if (text := as_text(cell))]
    return len(set(sample)) / len(sample) if sample else 0.0


def _filled(table: Table, taken: Collection[str | None]) -> list[str]:
    used = {*taken, *table.hidden}
    return [
        name
        for name, cells in table.columns.items()
        if name not in used and any(map(as_text, cells)) and not _is_used_up(table, name, used)
    ]


def _which_answer(table: Table, names: Sequence[str], inputs_too: bool = False) -> InputError:
    return InputError(
        f"Which column of {table.source} holds the answers: {_either(names)}? "
        f"Name it with --answer (`--answer {NO_ANSWER}` if there is none)"
        f"{', and the inputs with --inputs' if inputs_too else ''}."
    )


def _last_could_answer(table: Table, free: Sequence[str]) -> bool:
    """Two columns are input, then answer, unless they look to be the other way round."""
    first, last = table.columns[free[0]], table.columns[free[-1]]
    return not suggests_input(free[-1]) and variety(first) > variety(last) / 2


def _identifies(name: str, cells: Sequence[object]) -> bool:
    return suggests_identifier(name) and not suggests_answer(name) and variety(cells) == 1


def _is_used_up(table: Table, name: str, taken: Collection[str | None]) -> bool:
    """Whether every field of a nested column has been taken by its path."""
    paths = table.field_paths(name)
    return bool(paths) and all(path in taken for path in paths)


def _either(names: Sequence[str]) -> str:
    *others, last = [f"'{name}'" for name in names]
    return f"{', '.join(others)} or {last}" if others else last
