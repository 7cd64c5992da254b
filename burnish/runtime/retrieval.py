"""Candidates whose examples are retrieved for each input."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from burnish.programs.single_prompt import SinglePrompt
from burnish.runtime.demonstrations import with_examples
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft, as_main
from burnish.state.candidate import Candidate
from burnish.state.example import Example
from burnish.state.retrieval import Retrieval
from burnish.state.search import Search

FEW, MANY = 6, 16


def retrieval_drafts(
    rows: Sequence[Example], state: Search, runtime: NodeRuntime
) -> Iterator[Draft]:
    """Drafts with these rows as their pool: on the best wording, and on the starting one."""
    if not (state.recipe.retrieval and isinstance(runtime.evaluator.program, SinglePrompt)):
        return
    most = min(state.recipe.few_shot_count or MANY, max(1, len(rows) // 2))
    few = min(FEW, most)
    yield _draft(state.best, rows, few, state, runtime)
    if state.best.prompt.source != state.baseline.prompt.source:
        # Near examples can teach what the edits did, or clash with them.
        draft = _draft(state.baseline, rows, few, state, runtime)
        yield replace(draft, origin=f"{draft.origin}, without the edits")
    if most > few:
        yield _draft(state.best, rows, min(MANY, most), state, runtime)


def _draft(
    parent: Candidate, rows: Sequence[Example], count: int, state: Search, runtime: NodeRuntime
) -> Draft:
    [showing_all] = with_examples(state, runtime, parent, rows, "").prompts.values()
    # Masking can make two rows the same.
    pool = tuple({row.key: row for row in showing_all.examples}.values())
    variables = tuple(name for name in pool[0].inputs if name not in showing_all.fixed_variables)
    retrieval = Retrieval(
        pool=pool, count=count, variables=variables, embeddings=state.setup.embeddings
    )
    prompt = showing_all.but(examples=(), retrieval=retrieval)
    # No row is ruled out for scoring, since a row never retrieves itself.
    return Draft(parent, as_main(parent, prompt), f"the {count} nearest of {len(pool)} examples")
