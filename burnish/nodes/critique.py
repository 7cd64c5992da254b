"""Critique: why a candidate fails where it does."""

from collections.abc import Sequence

from burnish.nodes.batches import rank_by_batches
from burnish.nodes.lab import Lab
from burnish.nodes.mistakes import find_mistakes
from burnish.prompts import examples, instruction
from burnish.state.candidate import Candidate
from burnish.state.example import Example
from burnish.state.search import Feedback, Search, Update

ATTEMPTS_RECALLED = 3


def critique(state: Search, lab: Lab) -> Update:
    """Show the optimizer each parent's mistakes and what was tried, and ask what is wrong."""
    parents = [find_mistakes(state, lab, each) for each in _parents(state)]
    shown = [_evidence(state, parent) for parent in parents]
    asks = [
        instruction.critique(
            state.setup.description, parent.prompt, cases(state, parent, rows), _tried(state)
        )
        for parent, rows in zip(parents, shown, strict=True)
    ]
    feedback = [
        Feedback(parent=parent.id, text=reply.weaknesses, mistakes=tuple(rows))
        for parent, rows, reply in zip(parents, shown, lab.ask_all(asks), strict=True)
        if reply
    ]
    return {"feedback": feedback, "candidates": state.with_changed(*parents)}


def critique_examples(state: Search, lab: Lab) -> Update:
    """Ask what the leader's examples fail to teach."""
    best = state.best
    ask = examples.critique(state.setup.description, best.prompt.instruction, lessons(state))
    reply = lab.ask(ask)
    return {"feedback": [Feedback(parent=best.id, text=reply.weaknesses)] if reply else []}


def lessons(state: Search) -> Sequence[Example]:
    """The examples to improve on: the leader's own or, if it has none, rows that it fails."""
    failed = [state.pool[row] for row in state.best.failures]
    limit = state.recipe.few_shot_count or state.recipe.mistakes_shown
    return (state.best.prompt.examples or failed or state.pool)[-limit:]


def cases(state: Search, parent: Candidate, rows: Sequence[int]) -> list[instruction.Case]:
    return [(state.pool[row], parent.marks[row]) for row in rows]


def _evidence(state: Search, parent: Candidate) -> list[int]:
    """Mistakes from the back of the pool first: those rows decide no race."""
    return (parent.failures or sorted(parent.marks))[::-1][: state.recipe.mistakes_shown]


def _parents(state: Search) -> list[Candidate]:
    best, count = state.best, state.recipe.top_n
    others = [each for each in state.candidates if each is not best and each.status != "rejected"]
    if state.recipe.scoring == "batch":
        siblings = [each for each in others if each.parent == best.parent]
        return [best, *rank_by_batches(siblings)][: count if state.stage == "instruction" else 1]
    # A candidate that is right where the leader is wrong knows something that the leader does not.
    weights = {each.id: _promise(each, best) for each in others}
    weights[best.id] = max(1, sum(weights.values()))
    drawn = state.rng("parents").choices(list(weights), list(weights.values()), k=count)
    if state.stage == "refine" and state.lap == 0:
        drawn[0] = best.id
    return [state.candidates[parent] for parent in dict.fromkeys(drawn)]


def _promise(candidate: Candidate, leader: Candidate) -> float:
    shared = candidate.marks.keys() & leader.marks.keys()
    changes = [candidate.marks[row].score - leader.marks[row].score for row in shared]
    return sum(change > 0 for change in changes) / (1 + sum(change < 0 for change in changes)) ** 2


def _tried(state: Search) -> list[Candidate]:
    return [
        each
        for each in state.candidates
        if each.status == "passed over"
        and each.gain is not None
        and each.prompt.instruction != state.best.prompt.instruction
        and each.prompt.instruction != state.seed.prompt.instruction
    ][-ATTEMPTS_RECALLED:]
