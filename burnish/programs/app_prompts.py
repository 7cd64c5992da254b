"""Finds an app's starting prompts: those that were given, or those in its graph's context."""

from annotationlib import Format
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, get_type_hints

from langchain_core.runnables import Runnable
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from burnish.data.prompt_objects import read_prompt
from burnish.state.errors import InputError
from burnish.state.prompt import Prompt
from burnish.state.task import Task
from burnish.state.value import suggest

Marks = Mapping[str, Any]
"""What LangGraph Studio reads about a field: `langgraph_type` and `langgraph_nodes`."""


def find_prompts(app: Any, task: Task) -> dict[str, Prompt]:
    given = task.prompts if isinstance(task.prompts, dict) else {}
    if not isinstance(app, Runnable) and not given:
        raise InputError(
            "An app that is a function needs 'prompts': a dict from each name to its starting text."
        )
    values = given
    if schema := getattr(app, "context_schema", None):
        values = _in_context(schema, task, given)
    elif not given:
        raise InputError(
            "This app declares no context, so its prompts cannot be found. If it reads them from "
            "`configurable`, give 'prompts' as a dict from name to text. Otherwise give, as the "
            "app, a function that builds it from such a dict."
        )
    return {name: _read(name, value, task) for name, value in values.items()}


def context_marks(schema: Any) -> dict[str, Marks]:
    """The fields of a dataclass, a Pydantic model or a TypedDict, each with its marks."""
    if is_dataclass(schema):
        declared = [each for each in fields(schema) if each.init]
        return {
            each.name: each.metadata.get("json_schema_extra", each.metadata) for each in declared
        }
    if issubclass(schema, BaseModel):
        infos = schema.model_fields
    else:
        hints = get_type_hints(schema, include_extras=True, format=Format.FORWARDREF)
        infos = {name: FieldInfo.from_annotation(hint) for name, hint in hints.items()}
    extras = {name: info.json_schema_extra for name, info in infos.items()}
    return {name: extra if isinstance(extra, dict) else {} for name, extra in extras.items()}


def _in_context(schema: Any, task: Task, given: Mapping[str, Any]) -> dict[str, Any]:
    marks = context_marks(schema)
    for name in [*(task.prompts or ()), *task.app_context]:
        if name not in marks:
            raise InputError(f"The app's context has no field '{name}'. {suggest(name, marks)}")
    sources = {name: _read(name, each, task).to_source() for name, each in given.items()}
    values = _filled(schema, {**task.app_context, **sources}) | dict(given)
    marked = [name for name in marks if marks[name].get("langgraph_type") == "prompt"]
    named = [name for name in marks if "prompt" in name.lower()]
    texts = [name for name in named if isinstance(values.get(name, ""), str)]
    chosen = list(task.prompts or marked or texts)
    if not chosen:
        raise InputError(
            f"No field of the app's context is named like a prompt. Name them with --prompts. "
            f"It has: {', '.join(marks)}."
        )
    return {name: values.get(name) for name in chosen}


def _filled(schema: Any, values: dict[str, Any]) -> dict[str, Any]:
    """The context's values with its defaults, as the app will see them."""
    try:
        context = schema(**values)
    except (TypeError, ValueError) as error:
        problem = " ".join(str(error).split())
        raise InputError(
            f"The app's context cannot be made: {problem} Give its values in 'app_context'."
        ) from None
    if isinstance(context, dict):
        return context
    return {name: getattr(context, name) for name in context_marks(schema)}


def _read(name: str, value: Any, task: Task) -> Prompt:
    if not value:
        raise InputError(
            f"The prompt '{name}' has no starting text. In a task file, write "
            f"`prompts: {{{name}: ...}}`, or name the others with --prompts."
        )
    if isinstance(value, str):
        return Prompt.of_text(value, task.template_format)
    try:
        return read_prompt(value)
    except InputError as error:
        raise InputError(str(error).replace("'prompt'", f"The prompt '{name}'")) from None
