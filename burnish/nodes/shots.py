"""The prompt-formula paper's few-shot study: do examples help at all, and how reliably?"""

from burnish.nodes.guards import Draft, admit, showing
from burnish.nodes.lab import Lab
from burnish.nodes.score import conclude
from burnish.nodes.standing import highest, own_mean
from burnish.scoring import sampling
from burnish.state.formula import FormulaStudy, ShotDesign
from burnish.state.search import Search, Update


def draw_shots(state: Search, lab: Lab) -> Update:
    """Several random draws of each design, from rows outside the development set."""
    study = state.study or FormulaStudy(current=state.leader)
    zero_shot, rng = state.candidates[study.current], state.rng("shots")
    spare = list(range(len(state.dev_rows), len(state.pool)))
    designs = {"1 example": 1, "2 examples": 2}
    if labels := state.setup.labels:
        designs |= {"one a class": len(labels), "two a class": 2 * len(labels)}
    designs = {name: size for name, size in designs.items() if size <= len(spare)}
    drafts = []
    for name, size in designs.items():
        for _ in range(state.recipe.shot_draws):
            order = rng.sample(spare, len(spare))
            rows = sampling.balanced(state.pool, order, size) if "class" in name else order[:size]
            examples = [state.pool[row].but(reasoning="") for row in rows]
            prompt = showing(state, zero_shot.prompt, examples, "inline")
            drafts.append(Draft(prompt, f"few-shot: {name}", zero_shot.id))
    drawn, draws = admit(state, drafts), state.recipe.shot_draws
    shots = [
        ShotDesign(name=name, candidates=tuple(each.id for each in drawn[at * draws :][:draws]))
        for at, name in enumerate(designs)
    ]
    return {"candidates": state.with_changed(*drawn), "study": study.but(shots=tuple(shots))}


def adopt_shots(state: Search, lab: Lab) -> Update:
    """Take the best draw of the best design, but only if that design's mean beats zero-shot."""
    study = state.formula_study

    def scores(ids: tuple[int, ...]) -> list[float]:
        scored = [state.candidates[at] for at in ids if state.candidates[at].marks]
        return [own_mean(state, each) for each in scored]

    shots = [each.scored(found) for each in study.shots if (found := scores(each.candidates))]
    zero_shot = next(iter(scores((study.current,))), None)
    study = study.but(shots=tuple(shots), zero_shot=zero_shot)
    best = max(shots, key=lambda design: design.mean, default=None)
    if best is None or zero_shot is None or best.mean <= zero_shot + 1e-9:
        return {"study": study}
    draws = [state.candidates[at] for at in best.candidates]
    winner = highest(state, state.leader, [state.best, *draws])
    adopted = best.name if winner != state.leader else None
    return conclude(state, lab, winner, []) | {"study": study.but(adopted_shots=adopted)}
