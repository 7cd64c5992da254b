"""Expert persona: who the model is told that it is."""

from burnish.nodes.guards import Draft, propose
from burnish.nodes.lab import Lab
from burnish.prompts import instruction
from burnish.state.search import Search, Update


def persona(state: Search, lab: Lab) -> Update:
    best = state.best
    ask = instruction.persona(state.setup.description, best.prompt)
    reply = lab.ask(ask) if state.recipe.generate_persona else None
    if not reply:
        return {}
    prompt = best.prompt.but(persona=reply.persona)
    return propose(state, [Draft(prompt, "an expert persona", best.id)])
