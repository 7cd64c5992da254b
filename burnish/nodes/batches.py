"""PromptWizard's way of scoring: several questions share one call."""

from collections.abc import Sequence

from burnish.nodes.lab import Lab
from burnish.prompts.examples import answer_together
from burnish.state.candidate import Candidate
from burnish.state.search import Search


def score_in_batches(state: Search, lab: Lab) -> tuple[int, list[Candidate]]:
    """A lone synthesis is adopted unscored, as published. Of several, the best goes on.

    The paper first filters at a score of 0.5. The best either passes that filter or, since none
    does, goes on all the same.
    """
    pending, recipe = state.pending, state.recipe
    if len(pending) == 1 and state.node != "mutate":
        return pending[0].id, []
    rows = state.rows_open_to(*pending)
    state.rng("batches").shuffle(rows)
    scored = {each.id: each.but(marks={}) for each in pending}
    flawless = list(scored.values())
    for batch in in_batches(state, rows)[: min(recipe.max_batches, recipe.min_correct_batches)]:
        answered = answer_batch(state, lab, flawless, batch)
        scored |= {each.id: each for each in answered}
        flawless = [each for each in answered if each.marks and not each.failures]
    ranked = rank_by_batches(list(scored.values()))
    return ranked[0].id if ranked else state.leader, list(scored.values())


def rank_by_batches(candidates: Sequence[Candidate]) -> list[Candidate]:
    scored = [each for each in candidates if each.marks]
    return sorted(scored, key=lambda each: -sum(mark.score for mark in each.marks.values()))


def in_batches(state: Search, rows: Sequence[int]) -> list[Sequence[int]]:
    size = state.recipe.batch_size
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def answer_batch(
    state: Search, lab: Lab, candidates: Sequence[Candidate], rows: Sequence[int]
) -> list[Candidate]:
    """One call for each candidate, with every one of its answers graded."""
    examples = [state.pool[row] for row in rows]
    asks = [answer_together(each.prompt.without_inputs, examples) for each in candidates]
    answered = []
    for candidate, reply in zip(candidates, lab.ask_all(asks, "model", len(rows)), strict=True):
        trials = lab.grade(list(zip(reply.answers, examples, strict=True))) if reply else []
        marks = {row: trial.mark for row, trial in zip(rows, trials, strict=False) if trial}
        answered.append(candidate.but(marks=candidate.marks | marks))
    return answered
