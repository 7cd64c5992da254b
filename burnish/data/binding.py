"""Tying a prompt's variables, and the answer, to the columns of a table."""

from dataclasses import dataclass

from burnish.data.names import fold, variable_for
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
    declared = {
        variable: tuple(map(table.require, columns))
        for variable, columns in _declared(task, table).items()
    }
    column_of: dict[str, str] = {}

    def variable_in(field: str) -> str | None:
        column = table.find(field)
        for variable, columns in declared.items():
            if isinstance(task.inputs, dict) and fold(variable) == fold(field):
                return variable
            if columns == (column,) and not field.isidentifier():
                return variable
        if column is None:
            return _identifier(field)
        variable = field if field.isidentifier() else variable_for(column)
        column_of[variable] = column
        return variable

    messages = _starting_messages(task, variable_in, table.system_prompt)
    slots = variables(messages)
    inputs = {
        slot: (column_of[slot],) if slot in column_of else declared[slot]
        for slot in slots
        if slot in column_of or slot in declared
    }
    inputs |= {name: cols for name, cols in declared.items() if cols not in inputs.values()}
    unbound = [] if supplied_variables else [slot for slot in slots if slot not in inputs]
    if unbound and (table.named or inputs or len(unbound) > 1):
        raise InputError(
            f"The prompt has {{{unbound[0]}}}, but {table.source} has no such column. "
            f"{table.hint(unbound[0])} To keep the braces as text, double them."
        )

    reasoning = _reasoning(task, table)
    taken = {column for columns in inputs.values() for column in columns} | {reasoning or ""}
    answer = _answer(task, table, taken, has_inputs=bool(inputs))
    if not inputs:
        column = infer_input(table, taken | {answer})
        name = variable_for(column) if table.named else "input"
        inputs = {unbound[0] if unbound else name: (column,)}
    _refuse_leaks(inputs, answer)
    return Binding(with_slots_for(list(inputs), messages), inputs, answer, reasoning)


def bind_without_data(task: Task, *, supplied_variables: bool) -> Binding:
    messages = _starting_messages(task, _identifier)
    declared = list(_declared(task))
    names = declared if supplied_variables and declared else [*variables(messages), *declared]
    inputs: Sources = {name: (name,) for name in names or ["input"]}
    return Binding(with_slots_for(list(inputs), messages), inputs)


def _identifier(field: str) -> str | None:
    return field if field.isidentifier() else None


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


def _starting_messages(task: Task, variable_in: Namer, system_prompt: str = "") -> list[Message]:
    if task.prompt and isinstance(task.prompt, list):
        written = task.prompt
    elif text := str(task.prompt or "").strip() and str(task.prompt):
        written = [Message(role="user", content=text)]
    elif system_prompt:
        return [Message(role="system", content=escape(system_prompt))]
    elif task.description.strip():
        written = [Message(role="user", content=task.description)]
    else:
        raise InputError("Say what the task is, with a --prompt or a --description.")
    return [each.but(content=as_template(each.content, variable_in)) for each in written]


def _reasoning(task: Task, table: Table) -> str | None:
    if not task.reasoning:
        return None
    if task.reasoning.endswith("?"):
        return table.find(task.reasoning) or table.find(task.reasoning[:-1])
    return table.require(task.reasoning)


def _answer(task: Task, table: Table, taken: set[str], *, has_inputs: bool) -> str | None:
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
