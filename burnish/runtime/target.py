"""What a task optimizes: its starting prompts and its rows, and its app if it has one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import Runnable

from burnish.data.app_rows import load_app_rows
from burnish.data.dataset import Dataset
from burnish.data.identifiers import mask_identifiers
from burnish.data.load import load_dataset
from burnish.data.names import fold
from burnish.data.starting_prompt import has_prompt
from burnish.models.faults import mask_environment_keys
from burnish.models.specs import is_chain
from burnish.programs import app_parts
from burnish.programs.app import build_app
from burnish.programs.app_import import import_app
from burnish.programs.app_output import ANSWER_KEYS
from burnish.programs.app_prompts import find_prompts
from burnish.programs.meter import PAUSED
from burnish.runtime.context import Context
from burnish.state.app import AppSetup
from burnish.state.candidate import ONLY_PROMPT
from burnish.state.errors import InputError
from burnish.state.prompt import Prompt
from burnish.state.task import Task
from burnish.state.value import suggest


@dataclass(frozen=True)
class Target:
    prompts: dict[str, Prompt]
    dataset: Dataset
    app: AppSetup | None = None

    @property
    def likely_calls(self) -> int:
        """A guess at the model calls for one row, until some rows have been run."""
        return 2 if self.app and (self.app.tools or len(self.prompts) > 1) else 1

    @property
    def likely_share(self) -> float:
        """A guess at the share of the prompts that one row reads. An agent reads them all."""
        if not self.app or self.app.tools:
            return 1
        return self.likely_calls / len(self.prompts)


def load_target(
    task: Task, context: Context, dataset: Dataset | None = None, *, allow_jinja2: bool = True
) -> Target:
    """Load the prompts and rows. Imports and builds any app, but calls no model."""
    if context.app is not None or task.app:
        return _load_app(task, context)
    if task.prompts or task.app_context:
        raise InputError("'prompts' and 'app_context' are for an app. Name it with --app.")
    dataset = dataset or load_dataset(
        task, supplied_variables=is_chain(context.model), allow_jinja2=allow_jinja2
    )
    if task.output:
        dataset.notes.append("'output' is for an app, and is ignored.")
    return Target({ONLY_PROMPT: dataset.prompt}, dataset)


def _load_app(task: Task, context: Context) -> Target:
    if has_prompt(task):
        raise InputError("An app has 'prompts', not a 'prompt'. Leave --prompt out.")
    _refuse_secrets(task)
    source = task.app if context.app is None else None
    app = import_app(source) if source else context.app
    if not (isinstance(app, Runnable) or callable(app)):
        raise InputError(
            f"The app is of the type {type(app).__name__}. Give a compiled graph, a Runnable, or a "
            "function from a dict of prompts to one."
        )
    prompts = find_prompts(app, task)
    runnable = _built(app, task, prompts)
    graphs = app_parts.graphs_in(runnable)
    if any(graph.interrupt_before_nodes or graph.interrupt_after_nodes for graph in graphs):
        raise InputError(PAUSED)
    keys = app_parts.input_keys(runnable)
    dataset = load_app_rows(task, keys, app_parts.typed_keys(runnable))
    state_keys = app_parts.output_keys(runnable)
    setup = AppSetup(
        source=source,
        context=task.app_context,
        input_keys=keys,
        history=dataset.prompt.added_history,
        output=_output(task, dataset, state_keys),
        fields=_fields_in_state(task, dataset, state_keys),
        nodes={name: app_parts.nodes_reading(runnable, name) for name in prompts},
        tools=tuple(dict.fromkeys(tool.name for tool in app_parts.tools_in(runnable))),
    )
    return Target(prompts, dataset, setup)


def _refuse_secrets(task: Task) -> None:
    for name, value in task.app_context.items():
        text = json.dumps({name: value})
        if "[KEY]" in mask_identifiers(text) or mask_environment_keys(text) != text:
            raise InputError(
                f"'app_context.{name}' looks like a secret, and would be stored with the run. "
                "Have the app read it from the environment."
            )


def _built(app: Any, task: Task, prompts: dict[str, Prompt]) -> Runnable[Any, Any]:
    try:
        return build_app(app, task.app_context, prompts).runnable
    except Exception as error:
        raise InputError(f"Your app raised {type(error).__name__}: {error}") from error


def _fields_in_state(task: Task, dataset: Dataset, keys: Sequence[str]) -> tuple[str, ...]:
    """The graded fields, if they are keys of a graph's state and not just its inputs."""
    fields = set(task.fields)
    return tuple(task.fields) if fields <= set(keys) and fields - set(dataset.inputs) else ()


def _output(task: Task, dataset: Dataset, keys: Sequence[str]) -> str | None:
    """The key of a graph's state that is graded. None for its last message, or for all of it."""
    if task.output:
        first = task.output.partition(".")[0]
        if keys and first not in keys:
            raise InputError(f"The app's final state has no '{first}'. {suggest(first, keys)}")
        return task.output
    written = [key for key in keys if key not in dataset.inputs]
    if named := [key for key in written if fold(key) == fold(dataset.answer or "")]:
        return named[0]
    if _fields_in_state(task, dataset, keys):
        return None
    if not keys or {"messages", "structured_response"} & set(keys):
        return None
    likely = [key for key in written if key in ANSWER_KEYS] or written
    if len(likely) == 1:
        return likely[0]
    raise InputError(
        f"Which key of the app's final state is its answer: {', '.join(written or keys)}? "
        "Name it with --output, or name several with --fields."
    )
