"""Prompts as files: writing them for other programs, and reading them back."""

import json
import re
import warnings
from pathlib import Path
from typing import Any, Literal, get_args

from burnish.state.errors import InputError
from burnish.state.prompt import Prompt
from burnish.state.value import suggest

Format = Literal["text", "messages", "langchain"]

_ROLE_HEADING = re.compile(r"(?:\A|\n\n)\[(system|user|assistant)\]\n")


def export_prompt(prompt: Prompt, format: str) -> str:
    if format == "text":
        return prompt.text
    if format == "messages":
        messages = [message.model_dump() for message in prompt.messages]
        return json.dumps(messages, indent=2, ensure_ascii=False)
    if format == "langchain":
        from langchain_core.load import dumps

        return dumps(prompt.to_langchain(), pretty=True, ensure_ascii=False)
    raise InputError(f"There is no format '{format}'. {suggest(format, get_args(Format))}")


def read_prompt_file(path: Path) -> Any:
    """A file in any of the three formats, as the `prompt` of a task."""
    try:
        text = path.read_text(encoding="utf-8-sig").removesuffix("\n")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read the prompt file {path}: {error}") from None
    if _ROLE_HEADING.match(text):
        _, *parts = _ROLE_HEADING.split(text)
        return list(zip(parts[::2], parts[1::2], strict=True))
    try:
        content = json.loads(text)
    except ValueError:
        return text
    if isinstance(content, dict) and "lc" in content:
        return _load_template(content)
    return content.get("messages", text) if isinstance(content, dict) else content


def _load_template(content: dict[str, Any]) -> Any:
    from langchain_core import prompts
    from langchain_core.load import load

    allowed: list[Any] = [
        prompts.ChatPromptTemplate,
        prompts.PromptTemplate,
        prompts.SystemMessagePromptTemplate,
        prompts.HumanMessagePromptTemplate,
        prompts.AIMessagePromptTemplate,
    ]
    try:
        with warnings.catch_warnings(action="ignore"):
            return load(content, allowed_objects=allowed)
    except ValueError as error:
        raise InputError(f"That is not a LangChain chat prompt: {error}") from None
