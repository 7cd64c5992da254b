"""Prompts as text for other programs."""

import json
import re
from collections.abc import Mapping
from difflib import unified_diff
from pathlib import Path
from typing import Any, Literal, get_args

from burnish.runs.export_retrieval import pool_entries, retrieval_module
from burnish.state.errors import InputError
from burnish.state.layout import arrange
from burnish.state.prompt import Prompt
from burnish.state.value import suggest

Format = Literal["text", "messages", "langchain", "source", "diff", "context", "python", "pool"]

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def export_prompts(
    prompts: Mapping[str, Prompt], baseline: Mapping[str, Prompt], format: str
) -> str:
    """One prompt in a format. Several are a JSON object by name or, as text, go under headings."""
    if format not in get_args(Format):
        raise InputError(f"There is no format '{format}'. {suggest(format, get_args(Format))}")
    if format in ("python", "pool"):
        return _for_retrieval(next(iter(prompts.values())), format)
    if format == "diff":
        return "".join(_diff(name, each, baseline[name]) for name, each in prompts.items())
    if format == "context" or (format == "source" and len(prompts) > 1):
        return _json({name: prompt.source_json() for name, prompt in prompts.items()})
    if len(prompts) > 1 and format == "text":
        return "\n\n".join(f"# {name}\n\n{_text(prompt)}" for name, prompt in prompts.items())
    if len(prompts) > 1:
        return _json({name: _structured(prompt, format) for name, prompt in prompts.items()})
    [(name, prompt)] = prompts.items()
    if format == "source":
        return _source(prompt, baseline.get(name))
    return _text(prompt) if format == "text" else _json(_structured(prompt, format))


def _for_retrieval(prompt: Prompt, format: str) -> str:
    if not prompt.retrieval:
        raise InputError(f"'{format}' is for a prompt that retrieves examples. This one does not.")
    if format == "python":
        return retrieval_module(prompt, prompt.retrieval)
    return _json(pool_entries(prompt, prompt.retrieval))


def _text(prompt: Prompt) -> str:
    return str(prompt.source_json()) if prompt.form == "app" else prompt.text


def _structured(prompt: Prompt, format: str) -> Any:
    if format == "messages":
        return [message.as_dict() for message in prompt.messages]
    return _serialized(prompt, prompt.plain_template())


def _serialized(prompt: Prompt, template: Any) -> Any:
    """LangChain's JSON for a template. A partial that is a function becomes an open variable."""
    from langchain_core.load import dumpd

    partials = template.partial_variables
    stored = {name: each for name, each in partials.items() if name not in prompt.live_partials}
    variables = sorted({*template.input_variables, *partials.keys() - stored.keys()})
    changes = {"partial_variables": stored, "input_variables": variables}
    return dumpd(template.model_copy(update=changes))


def _source(prompt: Prompt, baseline: Prompt | None) -> str:
    """The prompt as the file that it came from or, without one, as text or JSON."""
    file = None if prompt.retrieval else prompt.file
    if file and (written := file.write(*arrange(prompt))):
        return written
    is_unchanged = baseline and arrange(prompt).all == list(baseline.source)
    if file and len(file.gaps) == 1 and is_unchanged:
        return file.write([]) or ""
    if file and file.kind == "langchain":
        return _json(_serialized(prompt, prompt.to_source())) + "\n"
    source = prompt.source_json()
    return source if isinstance(source, str) else _json(source) + "\n"


def _diff(name: str, prompt: Prompt, baseline: Prompt) -> str:
    """A patch from the baseline's file, named from the current folder, to the prompt's."""
    if prompt.retrieval:
        # No patch to the file could bring the pool with it.
        return f"{prompt.diff(baseline)}\n"
    if baseline.file:
        path = Path(baseline.file.path)
        is_near = path.is_relative_to(Path.cwd())
        name = path.relative_to(Path.cwd()).as_posix() if is_near else path.name
    # `patch` reads a name with spaces only up to a tab.
    end = "\t" if " " in name else ""
    old, new = (_LINE.findall(_source(each, baseline)) for each in (baseline, prompt))
    lines = unified_diff(old, new, f"a/{name}{end}", f"b/{name}{end}")
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)
