"""Prompt formulas: sequential forward selection over binary features."""

import re
from collections.abc import Collection

from burnish.nodes.guards import Draft, admit, reworded
from burnish.nodes.lab import Lab
from burnish.nodes.question import question_last
from burnish.nodes.standing import gain_over, highest, own_mean
from burnish.prompts import formula as wording
from burnish.state.candidate import Candidate
from burnish.state.formula import FEATURES, FeatureTrial, FormulaTexts, SelectionStep
from burnish.state.prompt import Prompt
from burnish.state.search import Search, Update

ILLEGAL_SHARE = 0.1
FORMAT_FEATURES = ("answers", "format")


def points_to_format(state: Search) -> bool:
    """Whether the leader often gives no allowable answer, and nothing has been tried for that."""
    return state.study is None and _often_illegal(state.best)


def _often_illegal(candidate: Candidate) -> bool:
    marks = candidate.marks.values()
    return sum(not mark.legal and mark.score < 1 for mark in marks) > ILLEGAL_SHARE * len(marks)


def fill_placeholders(state: Search, lab: Lab) -> Update:
    """Settle the base prompt, and the text of each feature."""
    earlier = state.formula_study
    texts = _texts(state, lab)
    left_out = _left_out(state, texts)
    features = FORMAT_FEATURES if state.stage == "format" else (*FEATURES, *texts.features)
    adopted = [step.added for step in earlier.path if step.added]
    study = earlier.but(
        texts=texts,
        base=state.leader,
        current=state.leader,
        offered=tuple(each for each in features if each not in left_out and each not in adopted),
        left_out={name: why for name, why in left_out.items() if name in features},
        inherited=tuple(adopted),
        selected=tuple(adopted),
    )
    if state.recipe.scoring == "race":
        return {"study": study}
    # The paper starts from a bare question, where a race builds on the leader.
    bare = reworded(state.seed.prompt, texts.base)
    if "inline" not in left_out:
        bare = _asking(bare, wording.inputs_below(list(state.setup.inputs)))
    [base] = admit(state, [Draft(bare, "the base prompt, with no feature", state.seed.id)])
    start = state.seed if base.status == "rejected" else base
    study = study.but(base=start.id, current=start.id)
    return {"study": study, "candidates": state.with_changed(base)}


def try_features(state: Search, lab: Lab) -> Update:
    """Propose the current formula with each of the remaining features."""
    study = state.formula_study
    features = [each for each in study.offered if each not in study.selected]
    drafts = [
        Draft(compose(state, (*study.selected, each)), f"the feature '{each}'", study.current)
        for each in features
    ]
    tried = admit(state, drafts)
    trying = {feature: each.id for feature, each in zip(features, tried, strict=True)}
    return {"candidates": state.with_changed(*tried), "study": study.but(trying=trying)}


def add_feature(state: Search, lab: Lab) -> Update:
    """Add the feature that helped most. If none helped, the selection is over."""
    study = state.formula_study
    current = state.candidates[study.current]
    tried = {feature: state.candidates[at] for feature, at in study.trying.items()}
    winner = state.leader
    if state.recipe.scoring != "race":
        winner = highest(state, current.id, [current, *tried.values()])
    added = next((name for name, each in tried.items() if each.id == winner != current.id), None)
    trials = [_trial(state, name, each, current) for name, each in tried.items()]
    if not any(trials):
        return {"study": study.but(offered=(), trying={})}
    step = SelectionStep(
        start=study.selected,
        score=own_mean(state, current),
        trials=tuple(filter(None, trials)),
        added=added,
    )
    study = study.but(path=(*study.path, step), trying={})
    if added is None:
        were_last = _goes_last(state) and any(each.prompt.question for each in tried.values())
        return {"study": study if were_last else study.but(offered=())}
    study = study.but(selected=(*study.selected, added), current=winner)
    if state.stage == "format" and not _often_illegal(state.best):
        study = study.but(offered=())
    return {"study": study, "round": state.round + 1}


def compose(state: Search, features: Collection[str]) -> Prompt:
    """The base prompt with these features on."""
    study = state.formula_study
    base = state.candidates[study.base].prompt
    on = [each for each in features if each not in study.left_out and each not in study.inherited]
    prompt = base.but(rules=(*wording.sentences(study.texts, on), *base.rules))
    if "inline" in on:
        prompt = _asking(prompt, wording.inputs_inline(list(state.setup.inputs)))
    return question_last(prompt) if _goes_last(state) else prompt


def _goes_last(state: Search) -> bool:
    """A format fix follows the input. If a step finds no help there, it is tried in front."""
    has_helped = all(step.added for step in state.formula_study.path)
    return state.stage == "format" and state.recipe.question_last and has_helped


def _texts(state: Search, lab: Lab) -> FormulaTexts:
    """The user's own texts come first, then the optimizer's, then plain ones."""
    setup, seed = state.setup, state.seed.prompt
    given = setup.formula.model_dump(exclude_defaults=True)
    written = {}
    if state.stage != "format" and not given.keys() >= wording.Placeholders.model_fields.keys():
        ask = wording.fill_placeholders(
            setup.description, seed.without_inputs, list(setup.inputs), state.pool[-3:]
        )
        usable = reply.usable() if (reply := lab.ask(ask)) else {}
        written = {name: reworded(seed, text).instruction for name, text in usable.items()}
        # Features are scored, but every formula stands on the base, so it must be about the task.
        task = " ".join([setup.description, seed.without_inputs])
        if not _stems(written.get("base", "")) & _stems(task):
            written.pop("base", None)
    plain = {
        "base": seed.instruction or setup.description,
        "answers": wording.allowable_answers(setup.labels) if setup.labels else "",
        "format": wording.plain_format(setup.metric),
    }
    return FormulaTexts.model_validate(plain | written | given)


def _stems(text: str) -> set[str]:
    return set(re.findall(r"\b\w{5}", text.casefold())) - {"which", "there", "these", "their"}


def _left_out(state: Search, texts: FormulaTexts) -> dict[str, str]:
    frame = state.seed.prompt.frame
    can_lay_out = frame.query_is_bare and frame.inputs == set(state.setup.inputs)
    reasons = {
        "action": not texts.action and "the optimizer model wrote no usable text for it",
        "competencies": not texts.competencies
        and "the optimizer model wrote no usable text for it",
        "answers": not texts.answers and "the answers are free text, so none can be listed",
        "format": bool(state.setup.answer_format and not state.setup.formula.format)
        and "the prompt states its own answer format, which every formula keeps",
        "inline": not can_lay_out
        and "the prompt sets its inputs among text of its own, which every formula keeps",
    }
    return {feature: reason for feature, reason in reasons.items() if reason}


def _asking(prompt: Prompt, query: str) -> Prompt:
    return prompt.but(frame=prompt.frame.asking(query), question="")


def _trial(state: Search, feature: str, tried: Candidate, start: Candidate) -> FeatureTrial | None:
    effect = gain_over(state, tried, start)
    if effect is None:
        return None
    score = own_mean(state, tried)
    return FeatureTrial(
        feature=feature, candidate=tried.id, score=score, effect=effect, rows=len(tried.marks)
    )
