"""Redraws the README's diagram from the graph itself. Run it after changing an edge."""

import re
from pathlib import Path

from burnish import build_graph

README = Path(__file__).parent.parent / "README.md"


def diagram() -> str:
    """One line for each node and kind of edge. A dotted edge is conditional."""
    targets: dict[str, list[str]] = {}
    for edge in build_graph().get_graph().edges:
        if edge.source != "__start__" and edge.target != "__end__":
            arrow = "-.->" if edge.conditional else "-->"
            targets.setdefault(f"{edge.source} {arrow}", []).append(edge.target)
    lines = [f"  {start} {' & '.join(ends)}" for start, ends in targets.items()]
    return "\n".join(["```mermaid", "flowchart TD", *lines, "```"])


if __name__ == "__main__":
    text = README.read_text(encoding="utf-8")
    README.write_text(re.sub(r"(?s)```mermaid.*?```", diagram(), text), encoding="utf-8")
