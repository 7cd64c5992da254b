"""Reason: give each example a chain of thought."""

from burnish.prompts import examples
from burnish.prompts.briefing import without_inputs
from burnish.runtime.demonstrations import showable, with_examples
from burnish.runtime.node_runtime import NodeRuntime
from burnish.selection import sampling
from burnish.state.search import Search, Update

# Reasoning is long, and a few examples are enough to set the pattern.
REASONED_EXAMPLES = 4


def reason(state: Search, runtime: NodeRuntime) -> Update:
    """Explain the chosen examples, or a few fresh ones. Worked solutions in the data are kept."""
    best, recipe = state.best, state.recipe
    if recipe.example_choice == "mistakes":
        chosen = [runtime.pool.get(each.id, each) for each in best.prompt.examples]
    else:
        rows = state.rng("reasoning").sample(list(runtime.pool.values()), len(runtime.pool))
        count = min(recipe.few_shot_count or REASONED_EXAMPLES, max(1, len(rows) // 2))
        chosen = sampling.balanced(showable(state, runtime, rows), count)
    if unexplained := [example for example in chosen if not example.reasoning]:
        instruction, is_english = without_inputs(best.prompt), state.baseline.prompt.is_english
        ask = examples.reason(instruction, unexplained, is_english=is_english)
        reply = runtime.optimizer.ask(ask)
        if not reply:
            return {}
        chains = iter(reply.reasonings)
        chosen = [each if each.reasoning else each.but(reasoning=next(chains)) for each in chosen]
    layout = best.prompt.layout if best.prompt.examples else None
    origin = "examples with reasoning"
    draft = with_examples(state, runtime, best, chosen, origin, layout=layout, reasoning=True)
    return runtime.propose([draft])
