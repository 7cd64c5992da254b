"""Review: wait for a person. A node restarts when it resumes, so this one calls no model."""

from langgraph.types import interrupt

from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import admit
from burnish.runtime.reviewer_edits import editable_text, reviewers_draft
from burnish.state.candidate import Candidate
from burnish.state.errors import InputError
from burnish.state.recipe import Move
from burnish.state.review import Decision, Proposal, ProposalKind
from burnish.state.search import Search, Update


def review(state: Search, runtime: NodeRuntime) -> Update:
    """Put one proposal to the reviewer or, once the search has ended, the finalist."""
    if state.stop_reason:
        return _review_finalist(state, runtime)
    candidate = state.awaiting_review
    if candidate is None:
        return {}
    parent = state.candidates[candidate.parent or 0]
    only_examples = all(
        prompt.editable_text == parent.prompts[name].editable_text
        for name, prompt in candidate.prompts.items()
    )
    decision = _ask(state, "examples" if only_examples else "instruction", candidate, parent)
    if decision.action == "approve":
        return _decided(state, candidate.but(status="approved"))
    if decision.action == "reject":
        # A synthesis can be told the reason, so it is tried again.
        again = bool(state.feedback) and len(state.pending) == 1
        return _rejection(state, candidate, decision) | {"again": again}
    replaced = candidate.but(status="passed over", objection="The reviewer edited it.")
    return _edit(state, runtime, candidate, parent, decision, replaced)


def _review_finalist(state: Search, runtime: NodeRuntime) -> Update:
    best = state.best
    if state.setup.review == "never" or best.id in (state.baseline.id, state.final_edit):
        return _decided(state)
    if state.final_edit is not None:
        return {"final_edit": None, "problem": _why_it_lost(state.candidates[state.final_edit])}
    decision = _ask(state, "finalist", best, state.baseline)
    if decision.action == "approve":
        return _decided(state)
    if decision.action == "edit":
        update = _edit(state, runtime, best, state.baseline, decision)
        edits = [each.id for each in update.get("candidates", ()) if each.pending]
        return update | {"final_edit": next(iter(edits), None)}
    fallback = next(each for each in state.ancestors(best) if each.status == "adopted")
    return _rejection(state, best, decision) | {
        "best_id": fallback.id,
        "agenda": [Move(stage="refine", proposer="critique")],
        "gained": False,
        "repeated": True,
        "stop_reason": None,
    }


def _ask(state: Search, kind: ProposalKind, candidate: Candidate, older: Candidate) -> Decision:
    parent = state.candidates[candidate.parent or 0]
    scores = {"seed": state.baseline.score, "parent": parent.score, "proposal": candidate.score}
    proposal = Proposal(
        kind=kind,
        candidate=candidate.id,
        origin=candidate.origin,
        messages=list(candidate.prompts[candidate.first_change(older)].messages),
        diff=candidate.diff(older),
        critique=candidate.critique,
        scores={name: score for name, score in scores.items() if score is not None},
        editable=editable_text(state, candidate, older, examples=kind == "examples"),
        problem=state.problem,
    )
    decision: Decision = interrupt(proposal.model_dump(mode="json"), response_schema=Decision)
    return decision


def _decided(state: Search, *changed: Candidate) -> Update:
    return {"candidates": state.with_changed(*changed), "problem": ""}


def _rejection(state: Search, candidate: Candidate, decision: Decision) -> Update:
    reason = decision.reason.strip() or "The reviewer gave no reason."
    rejected = candidate.but(status="rejected", objection=reason)
    return _decided(state, rejected) | {"objections": [*state.objections, reason]}


def _edit(
    state: Search,
    runtime: NodeRuntime,
    original: Candidate,
    older: Candidate,
    decision: Decision,
    *replaced: Candidate,
) -> Update:
    """Admit the reviewer's edit. One that fails a guard leaves the proposal waiting."""
    try:
        draft = reviewers_draft(state, runtime, original, older, decision.text)
    except InputError as error:
        return {"problem": str(error)}
    if objection := runtime.guards.objection({**original.prompts, **draft.prompts}):
        return {"problem": f"Your edit was not taken. {objection}"}
    [edit] = admit(state, runtime.guards, [draft])
    approved = [] if edit.id == state.best_id else [edit.but(status="approved")]
    return _decided(state, *replaced, *approved)


def _why_it_lost(edit: Candidate) -> str:
    if edit.status == "rejected":
        return f"Your edit was not taken. {edit.objection}"
    if edit.gain is None:
        return "The cap leaves nothing to score your edit with. Raise it."
    return f"Your edit did not beat the finalist ({edit.gain:+.0%})."
