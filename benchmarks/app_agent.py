"""A shop's support agent with four tools. It is graded on its first step: one model call a row."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from typing import Any, Literal

import yaml
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime
from pydantic import BaseModel, ValidationError

from benchmarks.app_task import TEST_ROWS, TRAIN_ROWS, AppTask
from benchmarks.task import Row

TEMPLATES = Path(__file__).with_suffix(".yaml")
TRAIN_WORDINGS = 4
REPLY_TOKENS = 64


class TrackOrder(BaseModel):
    """Look up where an order is."""

    order: int


class CancelOrder(BaseModel):
    """Cancel an order."""

    order: int


class Refund(BaseModel):
    """Refund an order."""

    order: int
    reason: Literal["damaged", "wrong_item", "unwanted"]


class Escalate(BaseModel):
    """Hand the case to a team."""

    team: Literal["billing", "carrier", "safety", "legal"]


TOOLS: dict[str, type[BaseModel]] = {
    tool.__name__: tool for tool in (TrackOrder, CancelOrder, Refund, Escalate)
}


@dataclass
class Context:
    system_prompt: str = (
        "You are the support agent of an online shop. Handle the customer's message by calling "
        "the one tool that fits best, without asking questions first.\n\n"
        "- Use TrackOrder for questions about a delivery.\n"
        "- Use CancelOrder for an order that has not shipped.\n"
        "- Use Refund for goods that have arrived and are damaged, wrong or unwanted.\n"
        "- Use Escalate for anything else. Charges, invoices and discounts go to billing.\n\n"
        "Never make up an order number. If there is nothing to do, call no tool and reply in one "
        "sentence."
    )


def agent(data: Path) -> AppTask:
    """The rows are made from templates, so `data` is not read."""
    train = _rows(TRAIN_ROWS, slice(TRAIN_WORDINGS))
    test = _rows(TEST_ROWS, slice(TRAIN_WORDINGS, None))
    return AppTask("agent", _build, asdict(Context()), _read, train, test, REPLY_TOKENS)


def _build(model: BaseChatModel) -> Any:
    with_tools = model.bind_tools(list(TOOLS.values()))

    def act(state: MessagesState, runtime: Runtime[Context]) -> dict[str, Any]:
        system = ("system", runtime.context.system_prompt)
        return {"messages": [with_tools.invoke([system, *state["messages"]])]}

    graph = StateGraph(MessagesState, context_schema=Context)
    return graph.add_node(act).add_edge(START, "act").compile()


def _read(replies: Sequence[AIMessage]) -> str | None:
    """The calls as JSON. A call that is malformed or breaks its schema is no answer."""
    reply = replies[-1]
    if reply.invalid_tool_calls or any(name in reply.text for name in TOOLS):
        return None
    try:
        for call in reply.tool_calls:
            TOOLS[call["name"]].model_validate(call["args"], strict=True)
    except KeyError, ValidationError:
        return None
    return _as_label([{"name": call["name"], "args": call["args"]} for call in reply.tool_calls])


def _rows(count: int, wordings: slice) -> list[Row]:
    """Distinct rows, from each situation in turn, in the chosen ones of its wordings."""
    templates = yaml.safe_load(TEMPLATES.read_bytes())
    rng = Random(count)
    rows: dict[str, Row] = {}
    while len(rows) < count:
        situation = templates["situations"][len(rows) % len(templates["situations"])]
        values = {name: rng.choice(options) for name, options in templates["values"].items()}
        values["order"] = rng.randrange(1000, 10000)
        wording = rng.choice(situation["wordings"][wordings]).format(**values)
        request = f"{values['opening']} {wording} {values['closing']}".strip()
        rows[request] = Row({"request": request}, _as_label(_calls(situation, values["order"])))
    return rng.sample(list(rows.values()), count)


def _calls(situation: dict[str, Any], order: int) -> list[dict[str, Any]]:
    if not (name := situation["tool"]):
        return []
    values = situation | {"order": order}
    return [{"name": name, "args": {key: values[key] for key in TOOLS[name].model_fields}}]


def _as_label(calls: list[dict[str, Any]]) -> str:
    return json.dumps(calls, sort_keys=True)
