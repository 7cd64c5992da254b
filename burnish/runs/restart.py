"""The state that a fork starts from, with everything set aside that its settings would not make."""

from collections.abc import Collection
from typing import get_args

from burnish.recipes.stages import NEEDS, agenda
from burnish.runs.entry import BEFORE_SCORING
from burnish.runtime.guards import Guards
from burnish.state.candidate import Candidate
from burnish.state.recipe import Proposer, Recipe, Stage
from burnish.state.search import Search
from burnish.state.setup import Setup

_SHOW_EXAMPLES = [name for name, needs in NEEDS.items() if needs.examples]
_EDIT = ["critique", "prune"]
# Whose candidates each setting shapes. One that is not listed may have shaped them all.
_SHAPED_BY: dict[str, Collection[str]] = {
    **dict.fromkeys(["stages", "skip", "repeat", "effort", "max_prompt_tokens"], ()),
    **dict.fromkeys(["few_shot_count", "example_choice", "example_pool"], _SHOW_EXAMPLES),
    **dict.fromkeys(["refine_instruction", "survey_failures", "rewrite"], _EDIT),
    **dict.fromkeys(["top_n", "mistakes_shown", "edit_styles"], _EDIT),
    "refine_rounds": [*_EDIT, "mutate"],
    "mutate_rounds": ["mutate"],
    "style_variations": ["mutate"],
    "retrieval": ["select_examples"],
    "question_last": [*_EDIT, "fix_format", "formula", "select_examples"],
    "sequential_rounds": ["critique_examples", "critique"],
    "synthetic_count": ["critique_examples"],
    "validate_examples": ["critique_examples", "reason"],
    "generate_reasoning": ["reason"],
    "generate_intent": ["intent"],
    "generate_persona": ["persona"],
    "bare_base": ["formula"],
    "shot_draws": ["shots"],
}
# Raising one of these adds work, and undoes none.
_ROUNDS = ("refine_rounds", "sequential_rounds")


def restarted(old: Search, setup: Setup, settings: Collection[str], *, regraded: bool) -> Search:
    """The state for a fork with these `settings`. A changed search starts its stages again."""
    graded_alike = not regraded and _grading(setup) == _grading(old.setup)
    if graded_alike and setup.recipe == old.recipe:
        # A search that its budget ended may have a higher cap now.
        if old.stop_reason == "budget" and setup.cap != old.setup.cap:
            old = old.but(stop_reason=None, agenda=agenda(setup.recipe), node=BEFORE_SCORING)
        return old.but(setup=setup)

    candidates = _obeying(old, setup, settings)
    lineage = old.lineage(old.best)
    best = next(each for each in lineage if candidates[each.id].status == "adopted")
    state = Search(
        setup=setup,
        pool=old.pool,
        candidates=candidates,
        agenda=agenda(setup.recipe),
        objections=old.objections,
        notes=old.notes,
        node=old.node if old.needs_answers else BEFORE_SCORING,
    )
    if graded_alike:
        state = state.but(results=old.results, best_id=best.id, moves=old.moves)
        # What went on a prompt that is set aside must not starve the search for another.
        return state.but(spent=old.spent) if best.id == old.best_id else state
    # Results from another model, metric or selector say nothing now, so the best must win again.
    unscored = [each.but(score=None, rows=0) for each in candidates]
    if best.id:
        unscored[best.id] = unscored[best.id].but(status="approved")
    return state.but(candidates=unscored)


def _grading(setup: Setup) -> object:
    """Everything that a stored result depends on."""
    graders = [each for role, each in setup.endpoints.items() if role != "optimizer"]
    models = [(each.name, each.edition, each.options.but(timeout=None)) for each in graders]
    return setup.metric, setup.recipe.scoring, models


def _obeying(old: Search, setup: Setup, settings: Collection[str]) -> list[Candidate]:
    """The candidates, of which only those stand that the new settings would have made too."""
    guards = Guards(old.baseline.prompts, setup.recipe, setup.locked)
    old_guards = Guards(old.baseline.prompts, old.recipe, setup.locked)
    outdated = _outdated_proposers(old.recipe, setup.recipe, settings)
    names_stages = {"stages", "skip"}.intersection(settings)
    dropped = set(get_args(Stage)) - set(setup.recipe.order) if names_stages else set()
    candidates = [old.baseline]
    for each in old.candidates[1:]:
        lineage = old.lineage(each)
        is_outdated = any(_authors(kin) & outdated or kin.stage in dropped for kin in lineage)
        was_barred = bool(old_guards.objection(each.prompts))
        if objection := guards.objection(each.prompts):
            each = each.but(status="rejected", objection=objection, outdated=is_outdated)
        elif was_barred or each.pending or (is_outdated and each.status != "rejected"):
            # Unlike a rejected candidate, it can be proposed again.
            objection = "It was made under other settings."
            each = each.but(status="passed over", objection=objection, outdated=True)
        candidates.append(each)
    return candidates


def _authors(candidate: Candidate) -> set[str]:
    """Who shaped it. Any component may carry on the edits that came from a critique."""
    return {candidate.proposer, "critique"} if candidate.changes else {candidate.proposer}


def _outdated_proposers(old: Recipe, new: Recipe, settings: Collection[str]) -> set[str]:
    outdated: set[str] = set()
    for name in settings:
        before, after = getattr(old, name), getattr(new, name)
        if after < before if name in _ROUNDS else after != before:
            outdated.update(_SHAPED_BY.get(name, get_args(Proposer)))
    return outdated
