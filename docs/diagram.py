"""Redraws the README's diagram from the graph itself. Run it after changing an edge."""

import re
from pathlib import Path

from langgraph.graph import END, START

from burnish import build_graph

README = Path(__file__).parent.parent / "README.md"
STEPS = ("prepare", "label", "score", "plan", "propose", "review", "verify")
LOOP = set(STEPS) - {"propose"}


def diagram() -> str:
    """Draw the loop, with every component that proposes in one box. A dotted edge is a choice."""
    edges = [
        (edge.source, "-.->" if edge.conditional else "-->", edge.target)
        for edge in build_graph().get_graph().edges
        if edge.source != START and edge.target != END
    ]

    def boxed(node: str) -> str:
        return node if node in LOOP else "propose"

    lines = ["flowchart TD"]
    for step in STEPS:
        leaving = [(arrow, boxed(end)) for start, arrow, end in edges if boxed(start) == step]
        for arrow in sorted({arrow for arrow, _ in leaving}):
            ends = [
                end for end in STEPS if (arrow, end) in leaving and not step == end == "propose"
            ]
            lines.append(f"  {step} {arrow} {' & '.join(ends)}")

    lines += ['  subgraph propose ["propose, in one of these ways"]', "    direction LR"]
    ends_of_chains = {end for start, _, end in edges if start not in LOOP}
    for start, arrow, end in edges:
        if start not in LOOP and end not in LOOP:
            lines.append(f"    {start} {arrow} {end}")
        elif start not in LOOP and start not in ends_of_chains:
            lines.append(f"    {start}")
    return "\n".join(["```mermaid", *lines, "  end", "```"])


if __name__ == "__main__":
    text = README.read_text(encoding="utf-8")
    README.write_text(re.sub(r"(?s)```mermaid.*?```", diagram(), text), encoding="utf-8")
