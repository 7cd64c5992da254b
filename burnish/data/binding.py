"""Tying a prompt's variables, and the answer, to the columns of a table."""

from collections.abc import Callable
from dataclasses import dataclass

from burnish.data.names import fold, suggests_answer, variable_for
from burnish.data.roles import NO_ANSWER, infer_answer, infer_input
from burnish.data.slots import Namer, as_template, with_slots_for
from burnish.data.table import Table
from burnish.state.errors import InputError
from burnish.state.task import Task
from burnish.state.template import Message, escape, variables

Sources = dict[str, tuple[str, ...]]
"""The column behind each variable or, for a list of options, its several columns."""


@dataclass(frozen=True)
class Binding:
    messages: list[Message]
    inputs: Sources
    answer: str | None = None
    reasoning: str | None = None


def bind(task: Task, table: Table, *, supplied_variables: bool) -> Binding:
    known = _Variables(task, table)
    messages = _starting_messages(task, known.variable_for, known.is_input, table.system_prompt)
    slots = variables(messages)
    inputs = known.inputs(slots)
    unbound = [] if supplied_variables else [slot for slot in slots if slot not in inputs]
    # A lone variable may have any name when the file has no names of its own.
    if unbound and (table.named or inputs or len(unbound) > 1):
        raise _no_such_column(table, unbound[0])

    reasoning = _reasoning(task, table)
    taken = {reasoning, *(column for columns in inputs.values() for column in columns)}
    answer = _answer(task, table, taken, has_inputs=bool(inputs))
    if not inputs:
        column = infer_input(table, taken | {answer})
        name = variable_for(column) if table.named else "input"
        inputs = {unbound[0] if unbound else name: (column,)}
    _refuse_leaks(inputs, answer)
    return Binding(with_slots_for(list(inputs), messages), inputs, answer, reasoning)


def bind_without_data(task: Task, *, supplied_variables: bool) -> Binding:
    declared = list(_declared(task))
    messages = _starting_messages(task, _identifier, declared.__contains__)
    names = declared if supplied_variables and declared else [*variables(messages), *declared]
    inputs: Sources = {name: (name,) for name in names or ["input"]}
    return Binding(with_slots_for(list(inputs), messages), inputs)


class _Variables:
    """The task's declared inputs, and the columns that its prompt turns out to name."""

    def __init__(self, task: Task, table: Table) -> None:
        self._task = task
        self._table = table
        self._declared = {
            variable: tuple(map(table.require, columns))
            for variable, columns in _declared(task, table).items()
        }
        self._sources = dict(self._declared)

    def variable_for(self, field: str) -> str | None:
        if not (found := self._lookup(field)):
            head, *steps = field.split(".")
            if steps and all(map(str.isidentifier, steps)) and self._table.find(head):
                raise _no_such_column(self._table, field)
            return _identifier(field)
        usual, columns = found
        variable = _identifier(field) or usual
        self._sources[variable] = columns
        return variable

    def is_input(self, field: str) -> bool:
        is_answer = suggests_answer(field) or fold(field) == fold(self._task.answer or "")
        return not is_answer and self._lookup(field) is not None

    def inputs(self, slots: list[str]) -> Sources:
        """In the prompt's order, and then those that it does not mention."""
        placed = {slot: self._sources[slot] for slot in slots if slot in self._sources}
        others = self._declared.items()
        return placed | {name: cols for name, cols in others if cols not in placed.values()}

    def _lookup(self, field: str) -> tuple[str, tuple[str, ...]] | None:
        if field in self._declared:
            return field, self._declared[field]
        column = self._table.find(field)
        for variable, columns in self._declared.items():
            if fold(variable) == fold(field) or columns == (column,):
                return variable, columns
        return (variable_for(column), (column,)) if column else None


def _identifier(field: str) -> str | None:
    return field if field.isidentifier() else None


def _no_such_column(table: Table, field: str) -> InputError:
    return InputError(
        f"The prompt has {{{field}}}, but {table.source} has no such column. "
        f"{table.hint(field)} To keep the braces as text, double them."
    )


def _declared(task: Task, table: Table | None = None) -> Sources:
    if isinstance(task.inputs, dict):
        pairs = [
            (variable_for(name), (columns,) if isinstance(columns, str) else tuple(columns))
            for name, columns in task.inputs.items()
        ]
    else:
        columns = dict.fromkeys(
            table.require(name) if table else name for name in task.inputs or ()
        )
        pairs = [(variable_for(column), (column,)) for column in columns]
    if len(dict(pairs)) < len(pairs) or not all(columns for _, columns in pairs):
        raise InputError("'inputs': give each variable a name of its own, and a column.")
    return dict(pairs)


def _starting_messages(
    task: Task, namer: Namer, is_input: Callable[[str], bool], system_prompt: str = ""
) -> list[Message]:
    written = task.prompt
    if isinstance(written, str):
        written = [Message(role="user", content=written)] if written.strip() else []
    if not written and system_prompt:
        return [Message(role="system", content=escape(system_prompt))]
    if not written and not task.description.strip():
        raise InputError("Say what the task is, with a --prompt or a --description.")
    return [
        message.but(content=as_template(message.content, namer, is_input))
        for message in written or [Message(role="user", content=task.description)]
    ]


def _reasoning(task: Task, table: Table) -> str | None:
    if not task.reasoning:
        return None
    if task.reasoning.endswith("?"):
        return table.find(task.reasoning) or table.find(task.reasoning[:-1])
    return table.require(task.reasoning)


def _answer(task: Task, table: Table, taken: set[str | None], *, has_inputs: bool) -> str | None:
    if not task.answer:
        return infer_answer(table, taken, has_inputs=has_inputs)
    if fold(task.answer) == NO_ANSWER and not table.find(task.answer):
        return None
    return table.require(task.answer)


def _refuse_leaks(inputs: Sources, answer: str | None) -> None:
    for variable, columns in inputs.items():
        if answer and len(columns) == 1 and f"{answer}.".startswith(f"{columns[0]}."):
            raise InputError(
                f"The input {{{variable}}} would show the model the answer, '{answer}'. Take it "
                "out of the prompt and the inputs, or double its braces to keep them as text."
            )
