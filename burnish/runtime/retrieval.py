"""Candidates whose examples are retrieved for each input."""

from collections.abc import Iterator, Sequence

from burnish.programs.single_prompt import SinglePrompt
from burnish.runtime.demonstrations import with_examples
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft, as_main
from burnish.state.example import Example
from burnish.state.retrieval import Retrieval
from burnish.state.search import Search

COUNTS = (6, 16)


def retrieval_drafts(
    rows: Sequence[Example], state: Search, runtime: NodeRuntime
) -> Iterator[Draft]:
    """The best wording with these rows as its pool, once for each count of examples."""
    if not (state.recipe.retrieval and isinstance(runtime.evaluator.program, SinglePrompt)):
        return
    best = state.best
    [showing_all] = with_examples(state, runtime, best, rows, "").prompts.values()
    # Masking can make two rows the same.
    pool = tuple({row.key: row for row in showing_all.examples}.values())
    variables = tuple(name for name in pool[0].inputs if name not in best.prompt.fixed_variables)
    most = min(state.recipe.few_shot_count or max(COUNTS), max(1, len(pool) // 2))
    for count in sorted({min(count, most) for count in COUNTS}):
        retrieval = Retrieval(
            pool=pool, count=count, variables=variables, embeddings=state.setup.embeddings
        )
        prompt = showing_all.but(examples=(), retrieval=retrieval)
        # No row is ruled out for scoring, since a row never retrieves itself.
        yield Draft(best, as_main(best, prompt), f"the {count} nearest of {len(pool)} examples")
