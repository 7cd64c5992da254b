"""Mutation: new wordings of the instruction, each in a different style of thinking."""

from burnish.nodes.guards import Draft, propose, reworded
from burnish.nodes.lab import Lab
from burnish.prompts import instruction
from burnish.prompts.styles import THINKING_STYLES
from burnish.state.search import Search, Update


def mutate(state: Search, lab: Lab) -> Update:
    """Draw some thinking styles, and ask several times for a variation in each."""
    recipe, best = state.recipe, state.best
    styles = state.rng("styles").sample(THINKING_STYLES, recipe.style_variations)
    ask = instruction.mutate(state.setup.description, best.prompt, styles)
    drafts = [
        Draft(reworded(best.prompt, text), f"mutation: {style}", best.id)
        for reply in lab.ask_all([ask] * recipe.mutate_rounds)
        if reply
        for style, text in zip(styles, reply.instructions, strict=False)
    ]
    return propose(state, drafts)
