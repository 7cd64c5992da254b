"""Reading a prompt from a file, so that the same file can be written back."""

import json
import os
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from burnish.data.files import MEGABYTE, require_file
from burnish.data.prompt_objects import read_prompt
from burnish.state.errors import InputError
from burnish.state.prompt import Prompt
from burnish.state.source_file import FileKind, SourceFile
from burnish.state.template import Message, TemplateFormat

MAX_PROMPT_BYTES = 2 * MEGABYTE

_FORMATS: dict[str, TemplateFormat] = {
    ".jinja": "jinja2",
    ".jinja2": "jinja2",
    ".j2": "jinja2",
    ".mustache": "mustache",
    ".prompty": "jinja2",
}
_FILE_NAME = re.compile(r"[\w./\\~:-]+\.(md|txt|json|jinja2?|j2|mustache|prompty)", re.IGNORECASE)
_OPENING = re.compile(r"\ufeff?(---\n(?:#.*\n)*[\w-]+:(?s:.*?)\n---[ \t]*\n+)?")
_ROLE_HEADING = re.compile(r"(?:\A|\n\n)\[(system|user|assistant|placeholder|tool)\]\n")
_PROMPTY_HEADING = re.compile(
    r"(?:\A\s*|\s*\n)[ \t]*#?[ \t]*(system|user|assistant)[ \t]*:[ \t]*\n+", re.IGNORECASE
)
_PROMPTY_MUSTACHE = re.compile(r"^\s*(template|format|type|kind):\W*mustache\b", re.MULTILINE)
_JSON_CONTENT = re.compile(r'"(?:content|template)"\s*:\s*("(?:[^"\\]|\\.)*")')


def with_prompt_file(keys: Mapping[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """The keys, with a `prompt` that is a file's name as `prompt_file`.

    Only the API and the command line may call this: a served graph must read no file.
    """
    prompt = keys.get("prompt")
    if not isinstance(prompt, os.PathLike | str) or keys.get("prompt_file"):
        return dict(keys)
    name = os.fspath(prompt)
    path = folder / os.path.expanduser(name)  # noqa: PTH111 (Path raises on an unknown ~user)
    is_file = bool(re.search(r"[./]", name)) and os.path.isfile(path)  # noqa: PTH113 (or long name)
    if not (is_file or isinstance(prompt, os.PathLike) or _FILE_NAME.fullmatch(name)):
        return dict(keys)
    require_file(path)
    others = {key: value for key, value in keys.items() if key != "prompt"}
    return others | {"prompt_file": str(path.absolute())}


def read_prompt_file(path: Path) -> tuple[Prompt, TemplateFormat | None]:
    """The file's prompt, and its syntax if the file says which."""
    written = _read(path)
    is_crlf = written.count("\r\n") == written.count("\n") > 0
    text = written.replace("\r\n", "\n") if is_crlf else written
    file = SourceFile(path=str(path.absolute()), newline="\r\n" if is_crlf else "\n")
    opening = "".join(each[0] for each in [_OPENING.match(text)] if each)
    body = text[len(opening) :]
    suffixes = [suffix.lower() for suffix in path.suffixes]
    format = next((_FORMATS[suffix] for suffix in suffixes if suffix in _FORMATS), None)
    if not body.strip():
        raise InputError(f"The prompt file {path} is empty.")
    if (given := _json_prompt(body, path)) is not None:
        prompt = read_prompt(given)
        is_list = isinstance(given, list)
        file = _json_file(file.but(kind="json" if is_list else "langchain"), text, prompt.source)
        return prompt.but(file=file), None if is_list else prompt.template_format
    if ".prompty" in suffixes:
        _refuse_unsupported_prompty(body, path)
        format = "mustache" if _PROMPTY_MUSTACHE.search(opening) else format
        return _with_roles(file, "prompty", opening, body), format
    if _ROLE_HEADING.match(body):
        return _with_roles(file, "transcript", opening, body), format
    source = (Message(role="user", content=body),)
    return Prompt(source=source, form="text", file=file.but(gaps=(opening, ""))), format


def _read(path: Path) -> str:
    require_file(path)
    if path.stat().st_size > MAX_PROMPT_BYTES:
        raise InputError(f"{path.name} is past the limit of 2 MB for a prompt file.")
    try:
        return path.read_bytes().decode()
    except OSError as error:
        raise InputError(f"Cannot read the prompt file {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"The prompt file {path} is not UTF-8 text. Save it as UTF-8.") from None


def _with_roles(file: SourceFile, kind: FileKind, opening: str, body: str) -> Prompt:
    """A prompt whose messages each follow a heading. Text before the first is a system message."""
    is_prompty = kind == "prompty"
    end = len(body.rstrip() if is_prompty else body.removesuffix("\n"))
    found = (_PROMPTY_HEADING if is_prompty else _ROLE_HEADING).finditer(body, 0, end)
    headings = [(each[1].lower(), *each.span()) for each in found]
    if not headings or headings[0][1]:
        headings.insert(0, ("system", 0, 0))
    if any(role == "tool" for role, _, _ in headings):
        raise InputError("A text cannot hold tool calls. Export the prompt as `messages`.")
    stops = [*(start for _, start, _ in headings[1:]), end]
    source = [
        Message.parse({"role": role, "content": body[start:stop]})
        for (role, _, start), stop in zip(headings, stops, strict=True)
    ]
    first, *others = [body[start:stop] for _, start, stop in headings]
    gaps = (opening + first, *others, body[end:])
    return Prompt(source=tuple(source), file=file.but(kind=kind, gaps=gaps))


def _refuse_unsupported_prompty(body: str, path: Path) -> None:
    if re.search(r"!\[[^\]]*\]\(", body):
        raise InputError(f"{path.name} holds an image, and Burnish optimizes text prompts only.")
    if re.search(r"^\s*\{\{[^{}]*role[^{}]*\}\}\s*:\s*$", body, re.MULTILINE):
        raise InputError(
            f"{path.name} takes a message's role from a variable. "
            "Give the prompt as a list of messages, with a placeholder for those turns."
        )


def _json_prompt(text: str, path: Path) -> Any:
    """The messages or the LangChain template that the text holds as JSON, or None."""
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        if path.suffix.lower() == ".json":
            raise InputError(f"{path.name} is not valid JSON: {error}") from None
        return None
    match content:
        case {"lc": _}:
            return _load_template(content)
        case {"_type": "prompt", "template": str(template)}:
            from langchain_core.prompts import PromptTemplate

            keys = {key: content.get(key) for key in ("template_format", "partial_variables")}
            given = {key: value for key, value in keys.items() if value}
            return PromptTemplate.from_template(template, **given)
        case {"messages": list(messages)} | list(messages):
            return messages
    if path.suffix.lower() == ".json":
        raise InputError(f"{path.name} holds neither a list of messages nor a LangChain template.")
    return None


def _json_file(file: SourceFile, text: str, messages: Sequence[Message]) -> SourceFile:
    """The file's text around each content, or all of it if a content cannot be found."""
    file = file.but(escapes_unicode=text.isascii() and "\\u" in text)
    found = _JSON_CONTENT.finditer(text)
    gaps, done = [], 0
    for message in file.with_content(messages):
        literal = json.dumps(message.content, ensure_ascii=file.escapes_unicode)
        if not (content := next((each for each in found if each[1] == literal), None)):
            return file.but(gaps=(text,))
        gaps.append(text[done : content.start(1)])
        done = content.end(1)
    return file.but(gaps=(*gaps, text[done:]))


def _load_template(content: dict[str, Any]) -> Any:
    from langchain_core import messages, prompts
    from langchain_core.load import load

    allowed: list[Any] = [
        prompts.ChatPromptTemplate,
        prompts.PromptTemplate,
        prompts.SystemMessagePromptTemplate,
        prompts.HumanMessagePromptTemplate,
        prompts.AIMessagePromptTemplate,
        prompts.ChatMessagePromptTemplate,
        prompts.MessagesPlaceholder,
        messages.SystemMessage,
        messages.HumanMessage,
        messages.AIMessage,
        messages.ToolMessage,
    ]
    try:
        with warnings.catch_warnings(action="ignore"):
            # The default validator refuses jinja2, which a prompt file may be written in.
            return load(content, allowed_objects=allowed, init_validator=None)
    except (ValueError, KeyError, TypeError, NotImplementedError) as error:
        raise InputError(f"That is not a LangChain text prompt: {error}") from None
