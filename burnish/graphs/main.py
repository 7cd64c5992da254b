"""The whole graph: prepare, score the seed, run the stages, review, verify."""

from collections.abc import Callable
from typing import Any, Literal

from langgraph.graph import END, START, StateGraph
from langgraph.store.base import BaseStore
from langgraph.types import Checkpointer

from burnish.graphs import examples, formula, framing, instruction, reasoning, sequential
from burnish.graphs.compiled import BurnishGraph
from burnish.graphs.wiring import NEXT_STAGE, Wiring
from burnish.graphs.workshop import Workshop
from burnish.models.specs import Model
from burnish.nodes.advance import advance
from burnish.nodes.calibrate import calibrate
from burnish.nodes.context import Context
from burnish.nodes.label import invent, label
from burnish.nodes.review import review_finalist
from burnish.nodes.score import score_edit, score_seed
from burnish.nodes.verify import verify
from burnish.state.recipe import Stage
from burnish.state.search import Output, Search
from burnish.state.task import Task

ENTRIES: dict[Stage | None, str] = {
    "format": "fill_placeholders",
    "formula": "fill_placeholders",
    "shots": "draw_shots",
    "examples": "select_examples",
    "instruction": "mutate",
    "refine": "critique",
    "sequential": "critique_examples",
    "reasoning": "reason",
    "framing": "intent",
    None: "review_finalist",
}


def build_graph(
    model: Model | None = None,
    optimizer: Model | None = None,
    *,
    judge: Model | None = None,
    metric: Callable[..., Any] | None = None,
    checkpointer: Checkpointer = None,
    store: BaseStore | None = None,
) -> BurnishGraph:
    """The optimizer as a compiled graph. Its input has the task file's keys.

    A call's `context` overrides the models and the metric. The store keeps the reply journal and
    the spending: without one, they last only as long as this graph does.
    """
    defaults = Context(model=model, optimizer=optimizer, judge=judge, metric=metric)
    return assemble(Workshop(defaults), checkpointer=checkpointer, store=store)


def assemble(
    workshop: Workshop,
    *,
    input_schema: type[Task] = Task,
    context_schema: type[Any] = Context,
    checkpointer: Checkpointer = None,
    store: BaseStore | None = None,
) -> BurnishGraph:
    graph = StateGraph(Search, context_schema, input_schema=input_schema, output_schema=Output)
    graph.add_node("prepare", workshop.prepare, input_schema=input_schema)  # type: ignore[call-overload]
    wiring = Wiring(graph, workshop)
    wiring.add(
        label=label, invent=invent, calibrate=calibrate, score_seed=score_seed, advance=advance
    )
    wiring.chain(START, "prepare")
    wiring.branch("prepare", route_answers)
    wiring.chain("label", "calibrate")
    wiring.chain("invent", "calibrate", "score_seed", NEXT_STAGE)
    graph.add_conditional_edges(NEXT_STAGE, route_stage, [*ENTRIES.values(), "critique_again"])

    for stage in (formula, examples, instruction, sequential, reasoning, framing):
        stage.wire(wiring)

    wiring.add(review_finalist=review_finalist, score_edit=score_edit, verify=verify)
    wiring.branch("review_finalist", route_finalist)
    wiring.branch("score_edit", route_edit)
    wiring.chain("verify", END)
    return BurnishGraph.of(graph.compile(checkpointer, store=store, name="burnish"))


def route_answers(state: Search) -> Literal["label", "invent", "calibrate"]:
    if state.setup.answers_from == "model":
        return "label"
    return "invent" if state.setup.answers_from == "synthesis" else "calibrate"


def route_stage(state: Search) -> str:
    return sequential.route_sequence(state) if state.stage == "sequential" else ENTRIES[state.stage]


def route_finalist(state: Search) -> Literal["review_finalist", "score_edit", "critique", "verify"]:
    if state.problem:
        return "review_finalist"
    if state.pending:
        return "score_edit"
    return "critique" if state.sent_back else "verify"


def route_edit(state: Search) -> Literal["review_finalist", "verify"]:
    return "review_finalist" if state.problem else "verify"
