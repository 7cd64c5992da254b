"""Imports the app that `file.py:name` or `langgraph.json:graph` names."""

import inspect
import json
import os
import sys
from annotationlib import Format
from functools import lru_cache
from hashlib import sha256
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from dotenv import dotenv_values

from burnish.state.errors import InputError
from burnish.state.value import suggest


def import_app(source: str) -> Any:
    """The object that the source names. Its module runs once."""
    file, _, name = source.rpartition(":")
    path = Path(file).expanduser().resolve()
    if not name or path.suffix not in (".py", ".json"):
        raise InputError(f"Write the app as file.py:name or langgraph.json:graph, not '{source}'.")
    if path.suffix == ".json":
        return _from_manifest(path, name)
    return _member(_import_file(path), name, file)


@lru_cache
def _from_manifest(path: Path, name: str) -> Any:
    """Import a graph as LangGraph Server does, with the project's packages and environment."""
    try:
        manifest = json.loads(path.read_bytes())
        graphs = dict(manifest["graphs"])
        folders = [path.parent / each for each in manifest.get("dependencies") or ()]
        env = manifest.get("env") or {}
        env = env if isinstance(env, str) else dict(env)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError, KeyError, TypeError:
        raise InputError(f'{path} is not a langgraph.json, which lists "graphs".') from None
    if name not in graphs:
        raise InputError(f"{path.name} has no graph '{name}'. {suggest(name, graphs)}")
    for folder in folders:
        _add_to_path(folder, folder / "src")
    for key, value in (dotenv_values(path.parent / env) if isinstance(env, str) else env).items():
        os.environ.setdefault(key, str(value or ""))
    entry = graphs[name]
    place, _, member = str(entry.get("path") if isinstance(entry, dict) else entry).rpartition(":")
    is_file = place.endswith(".py")
    module = _import_file((path.parent / place).resolve()) if is_file else _import(place)
    found = _member(module, member, place)
    try:
        return _made(found)
    except Exception as error:
        raise _failed_to_load(name, error) from error


def _made(entry: Any) -> Any:
    """A graph, from an entry that may be a function of nothing or of a config."""
    if not inspect.isfunction(entry) or inspect.iscoroutinefunction(entry):
        return entry
    match list(inspect.signature(entry, annotation_format=Format.STRING).parameters):
        case []:
            return entry()
        case ["config"]:
            return entry({"configurable": {}})
    return entry


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"The app's file '{path}' does not exist.")
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    _add_to_path(root)
    if root == path.parent:
        return _import(f"app_{sha256(bytes(path) + path.read_bytes()).hexdigest()[:12]}", path)
    parts = path.relative_to(root).with_suffix("").parts
    return _import(".".join(part for part in parts if part != "__init__"))


@lru_cache
def _import(name: str, script: Path | None = None) -> ModuleType:
    try:
        spec = spec_from_file_location(name, script) if script else None
        if not (spec and spec.loader):
            return import_module(name)
        # Dataclasses and type hints in the file look their module up by name.
        module = sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise _failed_to_load(script or name, error) from error
    return module


def _failed_to_load(app: object, error: BaseException) -> InputError:
    return InputError(f"The app '{app}' failed to load. {type(error).__name__}: {error}")


def _member(module: ModuleType, name: str, place: str) -> Any:
    if not hasattr(module, name):
        public = [each for each in vars(module) if not each.startswith("_")]
        raise InputError(f"'{place}' has no '{name}'. {suggest(name, public)}")
    return getattr(module, name)


def _add_to_path(*folders: Path) -> None:
    found = [str(folder.resolve()) for folder in folders if folder.is_dir()]
    sys.path[:0] = [folder for folder in found if folder not in sys.path]
