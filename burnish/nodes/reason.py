"""Reasoning: a chain of thought for each example."""

from burnish.nodes.guards import Draft, propose, showing
from burnish.nodes.lab import Lab
from burnish.prompts import examples
from burnish.scoring import sampling
from burnish.state.search import Search, Update

# Reasoning is long, and a few examples are enough to set the pattern.
REASONED_EXAMPLES = 4


def reason(state: Search, lab: Lab) -> Update:
    """Explain the leader's examples, or a few fresh ones. Worked solutions in the data are kept."""
    best, recipe = state.best, state.recipe
    if not recipe.generate_reasoning:
        return {}
    chosen = list(best.prompt.examples)
    if recipe.scoring != "batch":
        spare = list(range(len(state.pool)))[len(state.pool) // 2 :]
        state.rng("reasoning").shuffle(spare)
        rows = sampling.balanced(state.pool, spare, recipe.few_shot_count or REASONED_EXAMPLES)
        chosen = [state.pool[row] for row in rows]
    if unexplained := [example for example in chosen if not example.reasoning]:
        reply = lab.ask(examples.reason(best.prompt.without_inputs, unexplained))
        if not reply:
            return {}
        chains = iter(reply.reasonings)
        chosen = [each if each.reasoning else each.but(reasoning=next(chains)) for each in chosen]
    prompt = showing(state, best.prompt, chosen, best.prompt.layout)
    return propose(state, [Draft(prompt, "examples with reasoning", best.id)])
