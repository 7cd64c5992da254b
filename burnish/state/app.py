"""A user's app as the state knows it: where it is and how it is called, but none of its code."""

from pydantic import JsonValue

from burnish.state.value import Value


class AppSetup(Value):
    source: str | None = None
    """`file.py:name` or `langgraph.json:graph`. None for an object, which the caller supplies."""
    context: dict[str, JsonValue] = {}
    """Fixed values for the fields of its context that are not optimized."""
    input_keys: tuple[str, ...] = ()
    """The keys that its input takes, where it declares them."""
    history: str = ""
    """The variable that holds a row's earlier turns."""
    output: str | None = None
    """The key or dotted path of the final state that is graded."""
    fields: tuple[str, ...] = ()
    """Where there is no `output`: the keys of the final state that are graded as one record."""
    nodes: dict[str, tuple[str, ...]] = {}
    """For each prompt, the nodes that are known to read it before the app has run."""
    tools: tuple[str, ...] = ()
