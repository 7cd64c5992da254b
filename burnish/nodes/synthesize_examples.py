"""Synthesize examples: write new ones that answer the critique."""

from dataclasses import replace

from burnish.prompts import examples
from burnish.runtime.demonstrations import with_examples
from burnish.runtime.failures import examples_to_improve
from burnish.runtime.node_runtime import NodeRuntime
from burnish.state.search import Search, Update


def synthesize_examples(state: Search, runtime: NodeRuntime) -> Update:
    """Add the new examples. Where the number of examples is fixed, the oldest make way."""
    if not state.feedback:
        return {}
    best, feedback, variables = state.best, state.feedback[0], list(state.setup.inputs)
    current = examples_to_improve(state, runtime)
    count = state.recipe.synthetic_count or len(current)
    advice = [feedback.text, *state.objections]
    ask = examples.synthesize(
        state.setup.description,
        best.prompt.editable_text,
        current,
        advice,
        variables,
        count,
        is_english=state.baseline.prompt.is_english,
    )
    reply = runtime.optimizer.ask(ask)
    written = reply.usable(variables)[:count][: state.recipe.few_shot_count] if reply else []
    if not written:
        return {}
    kept = best.prompt.examples
    if most := state.recipe.few_shot_count:
        kept = kept[max(0, len(kept) + len(written) - most) :]
    layout = best.prompt.layout if kept or best.prompt.examples else None
    draft = with_examples(
        state, runtime, best, written, "synthetic examples", kept=kept, layout=layout
    )
    return runtime.propose([replace(draft, rows=feedback.rows, critique=feedback.text)])
