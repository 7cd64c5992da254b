"""Critique: sort a candidate's failures into groups by their cause."""

from collections import Counter
from collections.abc import Sequence

from burnish.prompts import instruction
from burnish.prompts.ask import bullets, clip
from burnish.prompts.briefing import Case
from burnish.runtime.failures import cases_as_text, evidence, survey
from burnish.runtime.node_runtime import NodeRuntime
from burnish.state.candidate import Candidate
from burnish.state.search import Cause, Feedback, Search, Update

ATTEMPTS_RECALLED = 6
CONFUSIONS_LISTED = 8


def critique(state: Search, runtime: NodeRuntime) -> Update:
    """Show the optimizer how each parent fails and what has been tried, and ask why."""
    shown: list[tuple[Candidate, list[Case]]] = []
    for parent in _parents(state):
        if state.recipe.survey_failures:
            survey(state, runtime, parent)
        cases = evidence(state, runtime, parent)
        if cases or not state.recipe.survey_failures or state.objections:
            shown.append((parent, cases))
    asks = [
        instruction.critique(
            runtime.briefing(parent),
            _summary(parent, state, runtime),
            cases_as_text(state, parent, cases),
            _failed_attempts(state),
        )
        for parent, cases in shown
    ]
    feedback = [
        _as_feedback(reply, parent, cases)
        for (parent, cases), reply in zip(shown, runtime.optimizer.ask_all(asks), strict=True)
        if reply and reply.groups
    ]
    return {"feedback": feedback}


def _parents(state: Search) -> list[Candidate]:
    """The best candidate and, if it has just won, the runners-up, to `top_n` in all."""
    best = state.best
    has_just_won = best.move == state.moves - 1
    rivals = [each for each in state.candidates if each.move == best.move and each.id != best.id]
    scored = [each for each in rivals if each.rows and has_just_won]
    return [best, *sorted(scored, key=lambda each: -(each.score or 0))][: state.recipe.top_n]


def _summary(parent: Candidate, state: Search, runtime: NodeRuntime) -> str:
    """Its score and commonest confusions, since the cases show neither how often each happens."""
    results = runtime.results.of(parent.id)
    if not results:
        return ""
    confusions = Counter(
        (runtime.pool[row].answer, result.answer if result.legal else "no allowed answer")
        for row, result in results.items()
        if result.score < 1 and state.setup.labels
    )
    lines = [
        f"{count} times it gave {given} where {right} was right"
        for (right, given), count in confusions.most_common(CONFUSIONS_LISTED)
        if count > 1
    ]
    score = runtime.objective.score(runtime.results, parent.id)
    return f"It scored {score:.0%} on {len(results)} inputs.\n{bullets(lines)}".strip()


def _failed_attempts(state: Search) -> list[str]:
    kept = {change.replace for each in state.lineage(state.best) for change in each.changes}
    lost = [each for each in state.candidates if each.status == "passed over" and each.rows]
    texts = dict.fromkeys(change.replace for each in lost for change in each.changes)
    return [clip(text, 300) for text in texts if text not in kept][-ATTEMPTS_RECALLED:]


def _as_feedback(
    reply: instruction.Diagnosis, parent: Candidate, cases: Sequence[Case]
) -> Feedback:
    failed = {number: case.row.id for number, case in enumerate(cases, 1) if case.result.score < 1}
    causes = [
        Cause(
            text=group.cause,
            prompt=group.prompt if group.prompt in parent.prompts else "",
            rows=tuple(failed[number] for number in group.cases if number in failed),
        )
        for group in reply.groups
    ]
    rows = tuple(case.row.id for case in cases)
    return Feedback(parent=parent.id, causes=tuple(causes), rows=rows)
