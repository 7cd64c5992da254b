"""Formula: forward selection over a prompt formula's features, one step for each move."""

from contextlib import suppress

from burnish.programs.edits import EditError, with_query
from burnish.runtime.formulas import compose, features_left_out, formula_texts
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft, admit, as_main
from burnish.runtime.rewording import is_short, rewritten
from burnish.selection.full_scoring import highest
from burnish.state.formula import FEATURES, FeatureTrial, FormulaStudy, SelectionStep
from burnish.state.search import Search, Update


def formula(state: Search, runtime: NodeRuntime) -> Update:
    """Add the feature that helped most in the last step, and try each of the others on top."""
    if state.study and state.study.trying:
        study = _with_best_feature(state.study, state, runtime)
    else:
        state, study = _start(state, runtime)
    features = [each for each in study.offered if each not in study.selected]
    base, current = state.candidates[study.base], state.candidates[study.current]
    drafts = [
        Draft(
            current,
            as_main(base, compose(state, study, base.prompt, (*study.selected, feature))),
            f"the feature '{feature}'",
            study.rows_shown,
        )
        for feature in features
    ]
    tried = admit(state, runtime.guards, drafts)
    trying = {feature: each.id for feature, each in zip(features, tried, strict=True)}
    return {
        "candidates": state.with_changed(*tried),
        "study": study.but(trying=trying),
        "again": bool(trying),
    }


def _start(state: Search, runtime: NodeRuntime) -> tuple[Search, FormulaStudy]:
    """Settle the text of each feature, and the base prompt."""
    texts, shown = formula_texts(state, runtime)
    left_out = features_left_out(state, runtime, texts)
    base = state.best
    if state.recipe.bare_base and is_short(state.baseline.prompt):
        bare = rewritten(state.baseline.prompt, texts.base, runtime.guards)
        if "inline" not in left_out:
            with suppress(EditError):
                bare = with_query(bare, list(state.setup.inputs), inline=False)
        origin = "the base prompt, with no feature"
        draft = Draft(state.baseline, as_main(state.baseline, bare), origin, shown)
        [proposed] = admit(state, runtime.guards, [draft])
        state = state.but(candidates=state.with_changed(proposed))
        base = state.baseline if proposed.status == "rejected" else proposed
    study = FormulaStudy(
        texts=texts,
        base=base.id,
        current=base.id,
        rows_shown=tuple(shown),
        offered=tuple(each for each in (*FEATURES, *texts.features) if each not in left_out),
        left_out=left_out,
    )
    return state, study


def _with_best_feature(study: FormulaStudy, state: Search, runtime: NodeRuntime) -> FormulaStudy:
    """Record the step that was just scored. If no feature helped, the selection is over."""
    objective, results = runtime.objective, runtime.results
    trials = [
        FeatureTrial(
            feature=feature,
            candidate=tried,
            score=objective.score(results, tried),
            effect=effect,
            rows=len(results.of(tried)),
        )
        for feature, tried in study.trying.items()
        if (effect := objective.gain(results, tried, study.current)) is not None
    ]
    if not trials:
        return study.but(offered=())
    winner = state.best_id
    if state.recipe.bare_base:
        # A formula grows from its own base, even while the starting prompt is still ahead.
        winner = highest([each.candidate for each in trials], study.current, objective, results)
    added = next(
        (each.feature for each in trials if each.candidate == winner != study.current), None
    )
    score = objective.score(results, study.current)
    step = SelectionStep(start=study.selected, score=score, trials=tuple(trials), added=added)
    study = study.but(path=(*study.path, step))
    if added is None:
        return study.but(offered=())
    return study.but(selected=(*study.selected, added), current=winner)
