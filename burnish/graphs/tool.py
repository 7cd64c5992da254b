"""The graph as a tool, whose caller is a model and is not trusted."""

from collections.abc import Mapping
from typing import Any, Literal

from langchain_core.runnables import Runnable, RunnableLambda
from pydantic import Field, create_model

from burnish.data.starting_prompt import has_prompt
from burnish.data.task_file import make_task
from burnish.graphs.allowed import CAP_KEYS, TOOL_KEYS
from burnish.runtime.budget import DEFAULT_CAP
from burnish.scoring.metrics import METRIC_NAMES
from burnish.state.errors import InputError
from burnish.state.task import Task
from burnish.state.usage import Limits
from burnish.state.value import Value

DESCRIPTION = "Optimize a prompt on examples, and test the result on held-out ones."


class ChatMessage(Value):
    role: Literal["system", "user", "assistant", "placeholder"]
    content: str


# These keys could otherwise name a file, a function or a jinja2 template.
_NARROWED: dict[str, Any] = {
    "prompt": (str | list[ChatMessage], Field("", description="The starting prompt.")),
    "template_format": (Literal["f-string", "mustache"], "f-string"),
    "test_data": (list[dict[str, Any]] | None, Field(None, description="Rows to test on.")),
    "pinned": (list[dict[str, Any]] | None, Field(None, description="Cases that must hold.")),
    "metric": (Literal[METRIC_NAMES], Field("auto", description="How a reply is graded.")),
}


def for_an_agent(graph: Runnable[Any, Any], fixed: Mapping[str, Any]) -> Runnable[Any, Any]:
    """The graph with the operator's `fixed` task keys, taking only the safe ones of the rest."""
    operators = make_task(fixed)
    form = _form(fixed, operators)

    def admit(keys: Mapping[str, Any]) -> dict[str, Any]:
        chosen = form.parse(keys).model_dump()
        return {**chosen, **fixed, **_caps(make_task(chosen).cap, operators.cap)}

    chain: Runnable[Any, Any] = RunnableLambda(admit) | graph | _without_test_rows
    return chain.with_types(input_type=form)


def _form(fixed: Mapping[str, Any], operators: Task) -> type[Value]:
    taken = {key for key, value in fixed.items() if value is not None} - CAP_KEYS
    if has_prompt(operators) or operators.app:
        taken |= {"prompt", "template_format"}
    if operators.data or operators.examples:
        taken |= {"examples", "test_data", "pinned"}
    fields: dict[str, Any] = {
        key: _NARROWED.get(key, (field.annotation, field))
        for key, field in Task.model_fields.items()
        if key in TOOL_KEYS - taken
    }
    return create_model("Task", __base__=Value, **fields)


def _caps(asked: Limits, operators: Limits) -> dict[str, Any]:
    """The cap keys for an agent's run. It can only lower the operator's cap, or the default."""
    if not asked:
        return {}
    ceiling = operators or DEFAULT_CAP
    cap = asked.lowered_to(ceiling)
    if any(limit not in (None, getattr(cap, measure)) for measure, limit in asked):
        raise InputError(f"This tool allows a run at most {ceiling}. Lower the cap.")
    return {"max_calls": cap.calls, "max_tokens": cap.tokens, "max_cost": cap.cost}


def _without_test_rows(output: dict[str, Any]) -> dict[str, Any]:
    """Remove the test rows from the result, so that an agent cannot fit a prompt to them."""
    result = output.get("result")
    return output | {"result": result.but(pairs=())} if result else output
