"""What the plan settles and says about retrieval, before any model is called."""

from collections import Counter
from collections.abc import Sequence

from burnish.models.specs import is_chain
from burnish.recipes.selectors import asks_in_batches
from burnish.runtime.context import Context
from burnish.state.candidate import Prompts
from burnish.state.embeddings import name_in, new_key
from burnish.state.errors import InputError
from burnish.state.example import Example
from burnish.state.nearest import bm25_ranker
from burnish.state.setup import Setup

MANY_ANSWERS = 5
FEWEST_ROWS, MOST_ROWS, QUERIES, CHARACTERS = 50, 500, 200, 500
PROMISING_LEAD = 0.3
"""How much oftener than the commonest answer a row's nearest neighbour must be right."""


def with_retrieval(
    setup: Setup, prompts: Prompts, pool: Sequence[Example], context: Context
) -> Setup:
    """The setup with its embeddings and any note. Giving embeddings turns retrieval on."""
    inherited = next(iter(prompts.values())).retrieval
    if inherited and asks_in_batches(setup.recipe):
        raise InputError("A prompt that retrieves its examples takes one input a call. Use auto.")
    key = inherited.embeddings if inherited else ""
    if context.embeddings:
        key = key or new_key(context.embeddings)
        setup = setup.but(recipe=setup.recipe.but(retrieval=True))
    obstacle = _obstacle(setup, context)
    if not setup.recipe.retrieval:
        note = "" if obstacle or inherited else _suggestion(pool)
    elif obstacle:
        note = f"Retrieval does not apply, and is left out: {obstacle}."
    else:
        note = key and f"Calls to {name_in(key)} are not counted in the usage or the cap."
    return setup.but(embeddings=key, notes=(*setup.notes, note) if note else setup.notes)


def _obstacle(setup: Setup, context: Context) -> str:
    if setup.app or is_chain(context.model):
        return "it is for one prompt on a model, not for an app or a chain"
    if not setup.shows_examples:
        return "this run shows no examples"
    if "examples" not in setup.recipe.order or setup.recipe.example_choice != "sets":
        return "it needs the examples stage of the auto recipe"
    return ""


def _suggestion(pool: Sequence[Example]) -> str:
    """Suggest retrieval if there are many answers, and rows with like words share theirs."""
    rows = pool[:MOST_ROWS]
    answers = Counter(row.answer for row in rows)
    recurring = sum(count > 1 for count in answers.values())
    if len(rows) < FEWEST_ROWS or recurring < MANY_ANSWERS:
        return ""
    texts = [row.text[:CHARACTERS] for row in rows]
    rank = bm25_ranker(texts)
    agreeing = [
        row.answer == rows[next(other for other in rank(texts[at]) if other != at)].answer
        for at, row in enumerate(rows[:QUERIES])
    ]
    agreement, chance = sum(agreeing) / len(agreeing), max(answers.values()) / len(rows)
    if agreement < chance + PROMISING_LEAD:
        return ""
    return (
        f"Try --set retrieval=true: {agreement:.0%} of rows have the answer of the row most like "
        f"them, and only {chance:.0%} have the commonest answer."
    )
