"""A task's rows, bound to the keys that an app takes."""

from collections.abc import Sequence

from burnish.data.dataset import Dataset
from burnish.data.load import load_dataset
from burnish.data.names import suggests_answer, suggests_input
from burnish.data.readers import read_table
from burnish.data.table import Table
from burnish.state.errors import InputError
from burnish.state.prompt import Prompt
from burnish.state.task import Task
from burnish.state.template import Message


def load_app_rows(task: Task, keys: Sequence[str], typed: Sequence[str]) -> Dataset:
    """`keys` are those of the app's input, or empty if it declares none. `typed` hold no text."""
    source = task.examples if task.data is None else task.data
    if source is None:
        raise InputError("An app needs --data: rows to run it on.")
    if keys and not task.inputs:
        task = task.but(inputs=_named_by(keys, read_table(source, task, "examples"), task))
    # The app lays out its own inputs. A slot with a conversion only keeps a column's types.
    slots = " ".join(f"{{{key}!r}}" for key in typed if key in (task.inputs or ()))
    stand_in = Prompt(source=(Message(role="system", content=slots),))
    dataset = load_dataset(task, supplied_variables=True, prompt=stand_in)
    unknown = [name for name in dataset.inputs if name not in keys]
    if keys and unknown and "messages" not in keys:
        raise InputError(
            f"Your app takes {', '.join(keys)}, and has no key for the input '{unknown[0]}'. "
            f"In a task file, say which column fills which: `inputs: {{{keys[0]}: {unknown[0]}}}`."
        )
    return dataset


def _named_by(keys: Sequence[str], table: Table, task: Task) -> dict[str, str] | None:
    """The columns that the keys name, unless the answer could be among them.

    A graph's input is often its whole state, which also has a key for the answer.
    """
    declared = [table.find(name) for name in (task.answer, task.output) if name]
    answers = {*filter(None, declared), *filter(suggests_answer, table.columns)}
    found = {key: table.find(key) for key in keys if key != "messages"}
    named = {key: column for key, column in found.items() if column and column not in answers}
    if not named or not (answers or task.answer or task.rubric):
        return None
    if "messages" in keys:
        said = [name for name in table.columns if suggests_input(name) and name not in answers]
        named |= {name: name for name in said if name not in named.values()}
    return named
