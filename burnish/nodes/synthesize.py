"""Synthesis: a new instruction, or new examples, written from a critique."""

from burnish.nodes.critique import cases, lessons
from burnish.nodes.guards import Draft, propose, reworded, showing
from burnish.nodes.lab import Lab
from burnish.prompts import examples, instruction
from burnish.state.search import Search, Update


def synthesize(state: Search, lab: Lab) -> Update:
    """Rewrite each parent's instruction to answer its critique."""
    parents = [state.candidates[feedback.parent] for feedback in state.feedback]
    asks = [
        instruction.synthesize(
            state.setup.description,
            parent.prompt,
            feedback.text,
            cases(state, parent, feedback.mistakes),
            state.objections,
        )
        for parent, feedback in zip(parents, state.feedback, strict=True)
    ]
    drafts = [
        Draft(reworded(parent.prompt, reply.instruction), "a rewrite", parent.id, feedback.text)
        for parent, feedback, reply in zip(parents, state.feedback, lab.ask_all(asks), strict=True)
        if reply
    ]
    return propose(state, drafts)


def synthesize_examples(state: Search, lab: Lab) -> Update:
    """Write examples that answer the critique. The paper swaps them in; a race adds them."""
    if not state.feedback:
        return {}
    recipe, best, critique = state.recipe, state.best, state.feedback[0].text
    variables, current = list(state.setup.inputs), lessons(state)
    count = recipe.synthetic_count or len(current)
    advice = [critique, *state.objections]
    reply = lab.ask(
        examples.synthesize(
            state.setup.description, best.prompt.instruction, current, advice, variables, count
        )
    )
    drafted = [draft.as_example(variables) for draft in reply.examples] if reply else []
    written = list({each.key: each for each in drafted if each.key and each.answer}.values())
    if not written:
        return {}
    if recipe.scoring == "batch":
        prompt = showing(state, best.prompt, written[:count][: recipe.few_shot_count], "inline")
    else:
        shown = [*best.prompt.examples, *written[:count]][-(recipe.few_shot_count or 0) :]
        prompt = showing(state, best.prompt, shown, best.prompt.layout)
    return propose(state, [Draft(prompt, "synthetic examples", best.id, critique)])
