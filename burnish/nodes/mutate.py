"""Mutate: new wordings of the instruction, in different styles of thinking or in fewer words."""

from burnish.programs.edits import instruction_of
from burnish.prompts import instruction
from burnish.prompts.styles import THINKING_STYLES
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft, as_main
from burnish.runtime.rewording import is_short, rewritten, with_rule
from burnish.runtime.trimming import shorter_wording
from burnish.state.search import Search, Update


def mutate(state: Search, runtime: NodeRuntime) -> Update:
    """Ask for a variation in each of some styles. A long prompt only gains a sentence."""
    if state.stage == "shorten":
        return runtime.propose(shorter_wording(state, runtime))
    recipe, best = state.recipe, state.best
    styles = state.rng("styles").sample(THINKING_STYLES, recipe.style_variations)
    current = instruction_of(best.prompt) if is_short(best.prompt) else None
    vary = with_rule if current is None else rewritten
    ask = instruction.mutate(runtime.briefing(best), current, styles)
    return runtime.propose(
        Draft(best, as_main(best, vary(best.prompt, text, runtime.guards)), f"mutation: {style}")
        for reply in runtime.optimizer.ask_all([ask] * recipe.mutate_rounds)
        if reply
        for style, text in zip(styles, reply.instructions, strict=False)
    )
