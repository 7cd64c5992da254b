"""Which column of a table each of a prompt's variables means."""

from burnish.data.cells import parsed
from burnish.data.names import fold, suggests_answer, variable_for
from burnish.data.table import SAMPLE_ROWS, Table
from burnish.state.errors import InputError
from burnish.state.prompt import Prompt
from burnish.state.task import Task

Sources = dict[str, tuple[str, ...]]
"""The column behind each variable or, for a list of options, its several columns."""


class Variables:
    """The task's declared inputs, and the columns that its prompt turns out to name."""

    def __init__(self, task: Task, table: Table) -> None:
        self._task = task
        self._table = table
        self._declared = {
            variable: tuple(map(table.require, columns))
            for variable, columns in declared_inputs(task, table).items()
        }

    def variable_for(self, field: str) -> str | None:
        if not (found := self._lookup(field)):
            head, *steps = field.split(".")
            if steps and all(map(str.isidentifier, steps)) and self._table.find(head):
                raise no_such_column(self._table, field)
            return identifier(field)
        return identifier(field) or found[0]

    def is_input(self, field: str) -> bool:
        is_answer = suggests_answer(field) or fold(field) == fold(self._task.answer or "")
        return not is_answer and self._lookup(field) is not None

    def inputs(self, prompt: Prompt) -> Sources:
        """In the prompt's order, and then those that it does not mention."""
        slots = [slot for message in prompt.source for slot in message.slots]
        fields = {variable: typed.lstrip("\\")[1:-1] for typed, variable in slots}
        placed: Sources = {}
        for name in [*prompt.source_variables, *prompt.added_inputs]:
            found = self._lookup(fields.get(name, name)) or self._lookup(name)
            if found and (name not in prompt.partials or name in self._declared):
                placed[name] = found[1]
        # A name inside a mustache section is a column unless the section's items have it.
        inner = {*placed, *prompt.partials, *self._nested_keys(placed)}
        for name in prompt.source_names:
            if name not in inner and self.is_input(name) and (found := self._lookup(name)):
                placed[name] = found[1]
        others = self._declared.items()
        return placed | {name: cols for name, cols in others if cols not in placed.values()}

    def _nested_keys(self, inputs: Sources) -> set[str]:
        columns = [self._table.cells(column) for each in inputs.values() for column in each]
        cells = [parsed(cell) for column in columns for cell in column[:SAMPLE_ROWS]]
        items = [item for cell in cells for item in (cell if isinstance(cell, list) else [cell])]
        return {key for item in items if isinstance(item, dict) for key in item}

    def _lookup(self, field: str) -> tuple[str, tuple[str, ...]] | None:
        if field in self._declared:
            return field, self._declared[field]
        column = self._table.find(field)
        for variable, columns in self._declared.items():
            if fold(variable) == fold(field) or columns == (column,):
                return variable, columns
        return (variable_for(column), (column,)) if column else None


def identifier(field: str) -> str | None:
    return field if field.isidentifier() else None


def no_such_column(table: Table, field: str, prompt: Prompt | None = None) -> InputError:
    problem = f"The prompt has {{{field}}}, but {table.source} has no such column."
    if prompt and field in prompt.placeholders:
        problem = f"No column of {table.source} fills the prompt's placeholder '{field}'."
    elif prompt and prompt.template_format != "f-string":
        problem = f"The prompt has the variable '{field}', but {table.source} has no such column."
    else:
        return InputError(f"{problem} {table.hint(field)} To keep the braces as text, double them.")
    return InputError(f"{problem} {table.hint(field)}")


def declared_inputs(task: Task, table: Table | None = None) -> Sources:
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
