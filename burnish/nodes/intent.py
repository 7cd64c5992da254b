"""Task intent: keywords that keep the model on the task."""

from burnish.nodes.guards import Draft, propose
from burnish.nodes.lab import Lab
from burnish.prompts import instruction
from burnish.state.search import Search, Update

MOST_KEYWORDS = 5


def intent(state: Search, lab: Lab) -> Update:
    best = state.best
    ask = instruction.intent(state.setup.description, best.prompt)
    reply = lab.ask(ask) if state.recipe.generate_intent else None
    if not reply or not any(reply.keywords):
        return {}
    keywords = ", ".join(dict.fromkeys(word.rstrip(".") for word in reply.keywords[:MOST_KEYWORDS]))
    prompt = best.prompt.but(intent=f"This task calls for: {keywords}.")
    return propose(state, [Draft(prompt, "task intent", best.id)])
