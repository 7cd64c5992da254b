"""Approve, edit or reject each proposal of a run, from a program of your own.

python examples/review.py openai:gpt-4o-mini
"""

from argparse import ArgumentParser
from pathlib import Path

import burnish
from burnish import Decision, Proposal


def decide(proposal: Proposal) -> Decision:
    print(f"\nProposed {proposal.kind}: {proposal.origin}")
    # A model wrote these lines, so they are shown with any control characters escaped.
    for line in [*proposal.diff.splitlines(), proposal.problem]:
        print(line if line.isprintable() else repr(line))
    while True:
        match input("[a]pprove, [e]dit or [r]eject? ").strip().lower()[:1]:
            case "a":
                return Decision(action="approve")
            case "e" if text := input("The new instruction: ").strip():
                return Decision(action="edit", text=text)
            case "r":
                return Decision(action="reject", reason=input("Why? "))


parser = ArgumentParser(description=__doc__)
parser.add_argument("model", help="a model spec, such as openai:gpt-4o-mini")
parser.add_argument("task", nargs="?", default=Path(__file__).parent / "tickets/task.yaml")
parser.add_argument("--max-calls", type=int, default=300)
arguments = parser.parse_args()

result = burnish.optimize(
    arguments.task,
    model=arguments.model,
    max_calls=arguments.max_calls,
    review="each",
    progress=False,
)
while result.proposal:
    result = burnish.resume(result.run, decide(result.proposal), progress=False)
print(f"\n{result.summary}\nThe prompt and its report are in {result.run}.")
