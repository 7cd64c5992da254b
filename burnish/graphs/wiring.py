"""The few moves from which every stage is wired."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from langgraph.graph import StateGraph

from burnish.graphs.workshop import Component, Workshop
from burnish.nodes.review import awaiting_review, review
from burnish.state.search import Search

NEXT_STAGE = "advance"


class Wiring:
    def __init__(self, graph: StateGraph[Any, Any, Any, Any], workshop: Workshop) -> None:
        self.graph = graph
        self._workshop = workshop

    def add(self, **components: Component) -> None:
        for name, component in components.items():
            self.graph.add_node(name, self._workshop.node(name, component), input_schema=Search)

    def chain(self, *names: str) -> None:
        for source, target in pairwise(names):
            self.graph.add_edge(source, target)

    def branch(self, source: str, route: Callable[[Search], str]) -> None:
        """The router's `Literal` return type names the targets."""
        self.graph.add_conditional_edges(source, route)

    def review(self, name: str, *, then: str, rejected: str | None = None) -> None:
        """A review that repeats for each waiting proposal, and may send a rejection back."""

        def route_review(state: Search) -> str:
            if awaiting_review(state):
                return name
            return rejected if rejected and state.sent_back and not state.pending else then

        self.add(**{name: review})
        self.graph.add_conditional_edges(name, route_review, [name, then, rejected or then])
