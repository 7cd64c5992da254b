"""The prompt that a task starts from, wherever the task gives it."""

from collections.abc import Iterator
from pathlib import Path

from burnish.data.prompt_file import read_prompt_file
from burnish.data.slots import IsInput, Namer, detect_format, with_slots
from burnish.state.errors import InputError
from burnish.state.prompt import Prompt
from burnish.state.task import Task
from burnish.state.template import Message, TemplateFormat


def starting_prompt(
    task: Task, namer: Namer, is_input: IsInput, system_prompt: str = "", *, allow_jinja2: bool
) -> Prompt:
    """The task's prompt, with its syntax settled and its slots marked."""
    prompt, own_format = _written(task, system_prompt)
    if own_format and task.template_format not in (None, own_format) and prompt.is_langchain:
        raise InputError(f"The prompt is a {own_format} template. Leave 'template_format' out.")
    format = task.template_format or own_format or detect_format(prompt.source, is_input)
    if not allow_jinja2 and (format == "jinja2" or prompt.uses_jinja2):
        raise InputError(
            "A jinja2 template is code, and is not accepted here. "
            "Write the prompt as f-string or mustache, and name which in 'template_format'."
        )
    if isinstance(task.prompt, Prompt) or prompt.is_langchain:
        return prompt
    if format != "f-string":
        return prompt.but(template_format=format)
    return prompt.but(source=tuple(with_slots(prompt.source, namer, is_input)))


def notes_on_prompt(task: Task, prompt: Prompt) -> Iterator[str]:
    """The guesses that were made in reading it."""
    is_guessed = not (
        task.template_format or isinstance(task.prompt, Prompt) or prompt.is_langchain
    )
    if is_guessed and prompt.template_format != "f-string":
        yield f"The prompt is read as {prompt.template_format}. 'template_format' changes that."
    if prompt.file and prompt.file.gaps[0].lstrip("\ufeff").startswith("---"):
        yield f"The front matter of {Path(prompt.file.path).name} is kept, and is not sent."
    if prompt.file and prompt.added_inputs and not task.inputs:
        yield f"The prompt has no variable for '{prompt.added_inputs[0]}', which is sent after it."
    if prompt.template_format == "f-string":
        for name in prompt.variables:
            if any(f"{{{{{name}}}}}" in message.content for message in prompt.source):
                yield f"{{{{{name}}}}} is plain text in the prompt. A variable is {{{name}}}."


def has_prompt(task: Task) -> bool:
    return bool(
        task.prompt_file or (task.prompt.strip() if isinstance(task.prompt, str) else task.prompt)
    )


def _written(task: Task, system_prompt: str) -> tuple[Prompt, TemplateFormat | None]:
    """The prompt, and its syntax if that is known."""
    if task.prompt_file and task.prompt:
        raise InputError("Give either 'prompt' or 'prompt_file', not both.")
    if task.prompt_file:
        return read_prompt_file(Path(task.prompt_file).expanduser())
    if isinstance(task.prompt, Prompt):
        return task.prompt, task.prompt.template_format
    if isinstance(task.prompt, list) and task.prompt:
        return Prompt(source=tuple(task.prompt)), None
    if isinstance(task.prompt, str) and has_prompt(task):
        return Prompt(source=(Message(role="user", content=task.prompt),), form="text"), None
    if system_prompt:
        message = Message(role="system", content=system_prompt, syntax="plain")
        return Prompt(source=(message,)), "f-string"
    if not task.description.strip():
        raise InputError("Say what the task is, with a --prompt or a --description.")
    return Prompt(source=(Message(role="user", content=task.description),)), None
