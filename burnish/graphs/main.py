"""The graph: one loop of plan, propose, review and score, and then the final test."""

from collections.abc import Callable
from typing import Any, Literal

from langgraph.graph import END, START, StateGraph
from langgraph.store.base import BaseStore
from langgraph.types import Checkpointer

from burnish.graphs.adapter import NodeAdapter
from burnish.graphs.compiled import BurnishGraph
from burnish.models.specs import Model
from burnish.nodes.critique import critique
from burnish.nodes.critique_examples import critique_examples
from burnish.nodes.fix_format import fix_format
from burnish.nodes.formula import formula
from burnish.nodes.intent import intent
from burnish.nodes.label import label
from burnish.nodes.mutate import mutate
from burnish.nodes.persona import persona
from burnish.nodes.plan import plan
from burnish.nodes.prune import prune
from burnish.nodes.reason import reason
from burnish.nodes.review import review
from burnish.nodes.score import score
from burnish.nodes.select_examples import select_examples
from burnish.nodes.shots import shots
from burnish.nodes.synthesize import synthesize
from burnish.nodes.synthesize_examples import synthesize_examples
from burnish.nodes.validate import validate
from burnish.nodes.verify import verify
from burnish.runtime.context import Context
from burnish.runtime.factory import RuntimeFactory
from burnish.state.recipe import Proposer
from burnish.state.search import Output, Search
from burnish.state.task import Task

NEXT_NODE = {
    label: score,
    score: plan,
    fix_format: review,
    critique: synthesize,
    synthesize: review,
    prune: review,
    mutate: review,
    select_examples: review,
    critique_examples: synthesize_examples,
    synthesize_examples: validate,
    reason: validate,
    validate: review,
    intent: review,
    persona: review,
    formula: review,
    shots: review,
}


def build_graph(
    model: Model | None = None,
    optimizer: Model | None = None,
    *,
    app: Any = None,
    judge: Model | None = None,
    metric: Callable[..., Any] | None = None,
    checkpointer: Checkpointer = None,
    store: BaseStore | None = None,
) -> BurnishGraph:
    """Build the optimizer as a compiled graph. Its input has the task file's keys.

    A call's `context` overrides the models and the metric. The store keeps the rows, the results,
    the replies and the spending.
    """
    defaults = Context(app=app, model=model, optimizer=optimizer, judge=judge, metric=metric)
    return assemble(NodeAdapter(RuntimeFactory(defaults)), checkpointer=checkpointer, store=store)


def assemble(
    adapter: NodeAdapter,
    *,
    input_schema: type[Task] = Task,
    context_schema: type[Any] = Context,
    checkpointer: Checkpointer = None,
    store: BaseStore | None = None,
) -> BurnishGraph:
    graph = StateGraph(Search, context_schema, input_schema=input_schema, output_schema=Output)
    graph.add_node("prepare", adapter.prepare, input_schema=input_schema)  # type: ignore[call-overload]
    for component in (*NEXT_NODE, plan, review, verify):
        graph.add_node(component.__name__, adapter.node(component), input_schema=Search)

    graph.add_edge(START, "prepare")
    graph.add_conditional_edges("prepare", route_prepare)
    graph.add_conditional_edges("plan", route_plan)
    for component, following in NEXT_NODE.items():
        graph.add_edge(component.__name__, following.__name__)
    graph.add_conditional_edges("review", route_review)
    graph.add_edge("verify", END)
    return BurnishGraph.of(graph.compile(checkpointer, store=store, name="burnish"))


def route_prepare(state: Search) -> Literal["label", "score"]:
    return "label" if state.needs_answers else "score"


def route_plan(state: Search) -> Literal[Proposer, "review"]:
    return state.move.proposer if state.move else "review"


def route_review(state: Search) -> Literal["review", "score", "verify"]:
    if state.problem or state.awaiting_review:
        return "review"
    return "verify" if state.stop_reason and not state.pending else "score"
