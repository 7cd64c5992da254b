"""Shots: the prompt-formula paper's study of whether examples help, and how reliably."""

from dataclasses import replace

from burnish.runtime.demonstrations import showable, with_examples
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import admit
from burnish.selection import sampling
from burnish.state.formula import FormulaStudy, ShotDesign
from burnish.state.search import Search, Update


def shots(state: Search, runtime: NodeRuntime) -> Update:
    """Propose several random draws of each design. Once they are scored, record their means."""
    study = state.study or FormulaStudy(current=state.best_id)
    if study.shots and not study.shots[0].scores:
        return {"study": _summed_up(study, state)}
    zero_shot, rng = state.candidates[study.current], state.rng("shots")
    spare = showable(state, runtime, list(runtime.pool.values())[state.setup.dev_size :])
    sizes = {"1 example": 1, "2 examples": 2}
    if labels := state.setup.labels:
        sizes |= {"one a class": len(labels), "two a class": 2 * len(labels)}
    designs = []
    for name, size in sizes.items():
        if size > len(spare):
            continue
        drafts = []
        for _ in range(state.recipe.shot_draws):
            order = rng.sample(spare, len(spare))
            rows = sampling.balanced(order, size) if "class" in name else order[:size]
            origin = f"few-shot: {name}"
            draft = with_examples(state, runtime, zero_shot, rows, origin, layout="inline")
            drafts.append(replace(draft, group=name))
        drawn = admit(state, runtime.guards, drafts)
        state = state.but(candidates=state.with_changed(*drawn))
        designs.append(ShotDesign(name=name, candidates=tuple(each.id for each in drawn)))
    study = study.but(shots=tuple(designs))
    return {"candidates": state.candidates, "study": study, "again": bool(designs)}


def _summed_up(study: FormulaStudy, state: Search) -> FormulaStudy:
    designs = []
    for design in study.shots:
        scores = [state.candidates[draw].score for draw in design.candidates]
        if measured := [score for score in scores if score is not None]:
            designs.append(design.scored(measured))
    return study.but(
        shots=tuple(designs),
        zero_shot=state.candidates[study.current].score,
        adopted_shots=state.best.group or None,
    )
