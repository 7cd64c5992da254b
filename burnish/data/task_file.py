"""A task's keys, from a YAML file or from Python."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from burnish.data import promptwizard
from burnish.data.cells import as_text, valid_unicode
from burnish.data.objects import plain_rows
from burnish.data.prompt_file import with_prompt_file
from burnish.data.prompt_objects import plain_prompt
from burnish.data.yaml_text import read_yaml
from burnish.state.errors import InputError
from burnish.state.task import Task

_ROWS_AND_PATHS = {"data", "test_data", "pinned", "examples", "prompt_file", "start_from", "run"}


def read_task_file(path: Path) -> tuple[dict[str, Any], list[str]]:
    """The file's keys with their paths made absolute, and notes. Nothing is validated yet."""
    written = read_yaml(path)
    if not isinstance(written, dict):
        raise InputError(
            f"{path.name} is not a task file, which has keys such as `prompt:` and `data:`. "
            "A file of examples goes after --data."
        )
    keys = {key: value for key, value in written.items() if value is not None}
    notes: list[str] = []
    if promptwizard.is_promptwizard(keys):
        keys, notes = promptwizard.translate(keys)
    folder = path.absolute().parent
    keys = with_prompt_file(keys, folder)
    return {key: _anchored(key, value, folder) for key, value in keys.items()}, notes


def make_task(keys: Mapping[str, Any]) -> Task:
    """Validate the keys, after turning objects and shorthands into plain values."""
    plain = {key: _plain(key, value) for key, value in keys.items() if value is not None}
    # A path keeps its surrogates, which stand for the bytes of a file's name.
    plain |= {key: valid_unicode(plain[key]) for key in plain.keys() - _ROWS_AND_PATHS}
    if isinstance(plain.get("data"), list):
        if "examples" in plain:
            raise InputError("Give either 'data' or 'examples', not both.")
        plain["examples"] = plain.pop("data")
    return Task.parse(plain)


def _anchored(key: str, value: Any, folder: Path) -> Any:
    def absolute(path: str) -> str:
        return str((folder / Path(path).expanduser()).resolve())

    if not isinstance(value, str):
        return value
    if key in ("data", "test_data", "pinned", "prompt_file", "start_from", "run"):
        return absolute(value)
    file, _, function = value.rpartition(":")
    if key in ("metric", "app") and file.endswith((".py", ".json")):
        return f"{absolute(file)}:{function}"
    is_local_file = value.startswith("local:") and value.lower().endswith(".gguf")
    if key in ("model", "optimizer", "judge", "reference_model") and is_local_file:
        return f"local:{absolute(value.removeprefix('local:'))}"
    return value


def _plain(key: str, value: Any) -> Any:
    match key, value:
        case "prompt", _:
            return plain_prompt(value)
        case "prompts", Mapping():
            return {str(name): plain_prompt(prompt) for name, prompt in value.items()}
        case "app", str():
            return _anchored(key, value, Path.cwd())
        case _, os.PathLike():
            return os.fspath(value)
        case "data" | "test_data" | "pinned", str():
            return value
        case "data" | "test_data" | "pinned" | "examples", _:
            return plain_rows(value, key)
        case "inputs", Mapping():
            return {str(variable): _names(columns) for variable, columns in value.items()}
        case "inputs", list() | tuple():
            return _names(value)
        case "inputs", str() | int():
            return _at_commas(str(value))
        case "answer" | "reasoning" | "sheet", int():
            return str(value)
        case "label_names", Mapping():
            return {as_text(code): as_text(name) for code, name in value.items()}
        case "label_names", list() | tuple():
            return {str(code): as_text(name) for code, name in enumerate(value)}
        case "fields" | "prompts", str():
            return _at_commas(value)
        case "keep", str():
            return [value]
        case "price" | "reference_price", str():
            if len(prices := _at_commas(value.replace("$", ""))) != 2:
                raise InputError(f"'{key}' is IN,OUT: dollars a million tokens, such as 0.15,0.60.")
            return prices
    return value


def _names(columns: Any) -> str | list[str]:
    return [*map(str, columns)] if isinstance(columns, list | tuple) else str(columns)


def _at_commas(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]
