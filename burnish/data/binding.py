"""Tying a prompt's variables, and the answer, to the columns of a table."""

import re
from dataclasses import dataclass

from burnish.data.names import fold, suggests_input, variable_for
from burnish.data.roles import NO_ANSWER, free_columns, infer_answer, infer_input
from burnish.data.starting_prompt import has_prompt, starting_prompt
from burnish.data.structure import needs_structure, tags_of
from burnish.data.table import Table
from burnish.data.variables import Sources, Variables, declared_inputs, identifier, no_such_column
from burnish.state.errors import InputError
from burnish.state.layout import regions
from burnish.state.prompt import Prompt
from burnish.state.regions import MAX_CLOSING_TEXT
from burnish.state.retrieval import RETRIEVED
from burnish.state.task import Task
from burnish.state.template import Message


@dataclass(frozen=True)
class Binding:
    prompt: Prompt
    inputs: Sources
    answer: str | None = None
    reasoning: str | None = None


def bind(
    task: Task, table: Table, *, supplied_variables: bool, allow_jinja2: bool = True
) -> Binding:
    known = Variables(task, table)
    prompt = starting_prompt(
        task, known.variable_for, known.is_input, table.system_prompt, allow_jinja2=allow_jinja2
    )
    if RETRIEVED in prompt.placeholders and not table.find(RETRIEVED):
        raise InputError(
            f"The prompt has a placeholder {{{RETRIEVED}}}, but no pool to fill it from. "
            "Give the folder of the run that it came from."
        )
    inputs = known.inputs(prompt)
    history = _history(prompt, table, inputs)
    # A placeholder that ends the prompt, and that no column is named for, takes the input too.
    conversation = _closing_placeholder(prompt, inputs)
    inputs = {name: columns for name, columns in inputs.items() if name not in history}
    unbound = [] if supplied_variables else _unbound(prompt, inputs | history)
    if inputs:
        unbound += [name for name in prompt.added_inputs if name not in inputs]
    # A lone variable may have any name when the file has no names of its own.
    if unbound and (inputs or len(unbound) > 1 or (table.named and unbound != [conversation])):
        raise no_such_column(table, unbound[0], prompt)

    reasoning = _reasoning(task, table)
    taken = {reasoning, *(column for each in (inputs | history).values() for column in each)}
    answer = _answer(task, table, taken, has_inputs=bool(inputs))
    if not inputs:
        column = infer_input(table, taken | {answer})
        name = variable_for(column) if table.named else "input"
        name = unbound[0] if unbound else conversation or name
        inputs = {name: (*history.pop(name, ()), column)}
    elif not task.inputs:
        inputs |= _user_turn(prompt, table, taken | {answer})
    _refuse_leaks(prompt, inputs, answer)
    prompt = _with_inputs(task, prompt, list(inputs), list(history))
    return Binding(prompt, history | inputs, answer, reasoning)


def bind_without_data(
    task: Task, *, supplied_variables: bool, allow_jinja2: bool = True
) -> Binding:
    declared = list(declared_inputs(task))
    prompt = starting_prompt(task, identifier, declared.__contains__, allow_jinja2=allow_jinja2)
    needed = [*_unbound(prompt, {}), *prompt.added_inputs, *declared]
    names = declared if supplied_variables and declared else needed
    inputs: Sources = {name: (name,) for name in names or ["input"]}
    return Binding(_with_inputs(task, prompt, list(inputs), []), inputs)


def _unbound(prompt: Prompt, inputs: Sources) -> list[str]:
    """The variables that the prompt cannot do without, and that no column fills."""
    optional = {name for name, each in prompt.placeholders.items() if not each.required}
    filled = {*inputs, *prompt.partials, *optional}
    return [name for name in prompt.source_variables if name not in filled]


def _closing_placeholder(prompt: Prompt, bound: Sources) -> str | None:
    last = prompt.source[-1]
    is_free = last.role == "placeholder" and last.variable not in {*bound, *prompt.partials}
    return last.variable if is_free else None


def _history(prompt: Prompt, table: Table, bound: Sources) -> Sources:
    """The variables that hold earlier turns: the prompt's own placeholders, or a new one."""
    last, history = prompt.source[-1], (table.history or "history",)
    found = {
        name: columns
        for name, columns in bound.items()
        if (name in prompt.placeholders and (name != last.variable or columns == history))
        or (name not in prompt.source_names and columns == history and columns[0] in table.hidden)
    }
    if not table.history or history in bound.values() or prompt.placeholders.keys() & bound:
        return found
    free = [name for name in prompt.placeholders if name not in prompt.partials]
    if not free and prompt.is_langchain and table.named:
        return {}  # The user's app does not send this column.
    return {next(iter(free), variable_for(table.history)): history}


def _user_turn(prompt: Prompt, table: Table, taken: set[str | None]) -> Sources:
    """The input of a file that reads as a system prompt, whose variables only set the scene."""
    if not (prompt.file and prompt.form == "text") or prompt.added_inputs:
        return {}
    text = regions(prompt, 0)
    if not text.blocks or len(text.source) - text.blocks[-1].end <= MAX_CLOSING_TEXT:
        return {}
    spare = [name for name in free_columns(table, taken) if suggests_input(name)]
    if len(spare) > 1:
        raise InputError(
            f"Which column of {table.source} is the user's turn: {', '.join(spare)}? "
            "Name the inputs with --inputs."
        )
    return {variable_for(name): (name,) for name in spare}


def _with_inputs(task: Task, prompt: Prompt, inputs: list[str], history: list[str]) -> Prompt:
    """The prompt with a place for every input, and with a user's turn."""
    named = prompt.source_names
    added = tuple(name for name in inputs if name not in named)
    prompt = prompt.but(
        partials={name: each for name, each in prompt.partials.items() if name not in inputs},
        added_inputs=added,
        added_history=next((name for name in history if name not in named), ""),
    )
    source = list(prompt.source)
    if added and prompt.form == "text" and (prompt.file or history):
        return prompt.but(source=(source[0].but(role="system"),))
    if not has_prompt(task) and source[0].role == "user":
        # A description is not a source that has to come back as it was.
        return prompt.but(source=tuple(prompt.but(added_history="").messages), added_inputs=())
    roles = {message.role for message in source}
    if prompt.form == "messages" and not added and not roles & {"user", "placeholder"}:
        return prompt.but(source=_last_slot_as_user(prompt))
    return prompt


def _last_slot_as_user(prompt: Prompt) -> tuple[Message, ...]:
    """Make the last message with a slot the user's, since several providers require one."""
    source = prompt.source
    at = max(at for at, each in enumerate(source) if prompt.syntax(each).tags(each.content))
    return (*source[:at], source[at].but(role="user"), *source[at + 1 :])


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


def _refuse_leaks(prompt: Prompt, inputs: Sources, answer: str | None) -> None:
    read = set(re.findall(r"\w+", " ".join(tags_of(prompt))))
    for variable, columns in inputs.items():
        if answer and len(columns) == 1 and f"{answer}.".startswith(f"{columns[0]}."):
            # A template may read a record's other fields. The rows then leave the answer out.
            is_unread = answer != columns[0] and answer.rpartition(".")[2] not in read
            if is_unread and needs_structure(prompt, variable):
                continue
            raise InputError(
                f"The input {{{variable}}} would show the model the answer, '{answer}'. Take it "
                "out of the prompt and the inputs, or double its braces to keep them as text."
            )
