"""What can be told of an app without running it: its keys, nodes, tools and store."""

from collections.abc import Collection, Iterator
from inspect import unwrap
from types import CodeType
from typing import Any, Union, get_args, get_origin, get_type_hints

from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool
from langgraph.pregel import Pregel
from langgraph.store.base import BaseStore
from pydantic import BaseModel

from burnish.programs.app_prompts import context_marks

AnyRunnable = Runnable[Any, Any]
# Where LangChain's and LangGraph's Runnables keep the ones inside them.
_HOLDERS = ("bound", "steps", "steps__", "mapper", "runnables", "tools_by_name", "tools", "deps")


def input_keys(app: AnyRunnable) -> tuple[str, ...]:
    """The keys that its input takes. Empty if it does not say."""
    if builder := getattr(app, "builder", None):
        return tuple(key for key in builder.schemas[builder.input_schema] if key != "__root__")
    try:
        return tuple(app.get_input_jsonschema().get("properties", ()))
    except TypeError, ValueError, NameError:
        return ()


def typed_keys(app: AnyRunnable) -> list[str]:
    """The keys of a graph's input that hold a number, a boolean, a list or a record."""
    schema = getattr(getattr(app, "builder", None), "input_schema", None)
    hints = get_type_hints(schema) if schema else {}
    return [key for key, hint in hints.items() if key != "messages" and _is_typed(hint)]


def _is_typed(hint: Any) -> bool:
    kind = get_origin(hint) or hint
    if kind is Union:
        return str not in get_args(hint) and any(map(_is_typed, get_args(hint)))
    is_class = isinstance(kind, type) and kind is not str
    return is_class and issubclass(kind, int | float | Collection | BaseModel)


def output_keys(app: AnyRunnable) -> tuple[str, ...]:
    """The keys of a graph's final state. Empty for any other Runnable."""
    channels = app.output_channels if isinstance(app, Pregel) else ()
    return () if isinstance(channels, str) else tuple(channels)


def tools_in(app: AnyRunnable) -> list[BaseTool]:
    return [part for part in _parts(app, set()) if isinstance(part, BaseTool)]


def graphs_in(app: AnyRunnable) -> list[Pregel[Any, Any, Any, Any]]:
    return [part for part in _parts(app, set()) if isinstance(part, Pregel)]


def store_of(app: AnyRunnable) -> BaseStore | None:
    return next((graph.store for graph in graphs_in(app) if graph.store), None)


def nodes_reading(app: AnyRunnable, field: str) -> tuple[str, ...]:
    """The nodes that a context's field is marked for, or else those whose code names it."""
    if not isinstance(app, Pregel):
        return ()
    marks = context_marks(app.context_schema).get(field, {}) if app.context_schema else {}
    return tuple(marks.get("langgraph_nodes", ())) or tuple(
        name
        for name, node in app.nodes.items()
        if any(_names(code, field) for part in _parts(node.bound, set()) for code in _code(part))
    )


def _parts(app: AnyRunnable, seen: set[int]) -> Iterator[AnyRunnable]:
    if id(app) in seen:
        return
    seen.add(id(app))
    yield app
    for inner in _inside(app):
        if isinstance(inner, Runnable):
            yield from _parts(inner, seen)


def _inside(app: AnyRunnable) -> Iterator[Any]:
    if isinstance(app, Pregel):
        yield from (node.bound for node in app.nodes.values())
        return
    for holder in _HOLDERS:
        held = getattr(app, holder, None)
        if isinstance(held, dict):
            yield from held.values()
        else:
            yield from held if isinstance(held, list | tuple | Iterator) else [held]
    for function in () if isinstance(app, BaseTool) else _functions(app):
        yield from RunnableLambda(function).deps


def _functions(app: AnyRunnable) -> list[Any]:
    functions = [getattr(app, name, None) for name in ("func", "afunc")]
    return [unwrap(each) for each in functions if hasattr(each, "__code__") and callable(each)]


def _code(app: AnyRunnable) -> list[CodeType]:
    return [function.__code__ for function in _functions(app)]


def _names(code: CodeType, name: str) -> bool:
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return name in (*code.co_names, *code.co_consts) or any(_names(each, name) for each in inner)
