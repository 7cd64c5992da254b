"""Review: the graph waits for a person. A node restarts when it resumes, so these call no model."""

from collections.abc import Mapping

import yaml
from langgraph.types import interrupt

from burnish.nodes.guards import Draft, admit, objection, showing
from burnish.nodes.lab import Lab
from burnish.nodes.question import question_last
from burnish.state.candidate import Candidate
from burnish.state.errors import InputError
from burnish.state.example import Example
from burnish.state.prompt import Prompt
from burnish.state.review import Decision, Proposal, ProposalKind
from burnish.state.search import Search, Update
from burnish.state.template import Message, parse_slots, slots


def awaiting_review(state: Search) -> Candidate | None:
    unseen = (each for each in state.pending if each.status == "proposed")
    return next(unseen, None) if state.setup.review == "each" else None


def review(state: Search, lab: Lab) -> Update:
    """Put one proposal to the reviewer."""
    candidate = awaiting_review(state)
    if candidate is None:
        return {"sent_back": False}
    parent = state.candidates[candidate.parent or 0]
    new_examples = candidate.prompt.instruction == parent.prompt.instruction
    decision = _ask(state, "examples" if new_examples else "instruction", candidate, parent)
    if decision.action == "approve":
        return _decided(state, candidate.but(status="approved"))
    if decision.action == "reject":
        return _rejection(state, candidate, decision)
    return _edit(state, candidate, decision, candidate.but(status="passed over"))


def review_finalist(state: Search, lab: Lab) -> Update:
    """Put the finalist to the reviewer, before the test split is touched."""
    best = state.best
    if state.setup.review == "never" or best.id == state.seed.id:
        return _decided(state)
    decision = _ask(state, "finalist", best, state.seed)
    if decision.action == "approve":
        return _decided(state)
    if decision.action == "edit":
        return _edit(state, best, decision)
    fallback = state.candidates[best.parent or 0]
    while fallback.id and fallback.status != "adopted":
        fallback = state.candidates[fallback.parent or 0]
    retry = {"leader": fallback.id, "stage": "refine", "moves": state.moves + 1, "round": 0}
    return _rejection(state, best, decision) | retry


def _ask(state: Search, kind: ProposalKind, candidate: Candidate, older: Candidate) -> Decision:
    parent = state.candidates[candidate.parent or 0]
    scores = {"seed": state.seed.score, "parent": parent.score, "proposal": candidate.score}
    prompt = candidate.prompt
    proposal = Proposal(
        kind=kind,
        candidate=candidate.id,
        origin=candidate.origin,
        messages=prompt.messages,
        diff=prompt.diff(older.prompt),
        critique=candidate.critique,
        scores={name: score for name, score in scores.items() if score is not None},
        editable=_as_yaml(state, prompt) if kind == "examples" else prompt.instruction,
        problem=state.problem,
    )
    return interrupt(proposal.model_dump(), response_schema=Decision)


def _decided(state: Search, *changed: Candidate) -> Update:
    return {"candidates": state.with_changed(*changed), "sent_back": False, "problem": ""}


def _rejection(state: Search, candidate: Candidate, decision: Decision) -> Update:
    reason = decision.reason.strip() or "The reviewer gave no reason."
    rejected = candidate.but(status="rejected", objection=reason)
    return _decided(state, rejected) | {
        "sent_back": True,
        "objections": [*state.objections, reason],
    }


def _edit(state: Search, original: Candidate, decision: Decision, *replaced: Candidate) -> Update:
    """An edit that fails a guard leaves the proposal waiting, with the reason."""
    try:
        prompt = _edited(state, original.prompt, decision.text.strip())
    except InputError as error:
        return {"problem": str(error), "sent_back": False}
    if fault := objection(state, prompt):
        return {"problem": f"Your edit was not taken. {fault}", "sent_back": False}
    [edit] = admit(state, [Draft(prompt, "the reviewer's edit", original.id)])
    approved = [] if edit.id == state.leader else [edit.but(status="approved")]
    return _decided(state, *replaced, *approved)


def _edited(state: Search, prompt: Prompt, text: str) -> Prompt:
    """Examples as YAML, a whole message with its variables, or else the instruction."""
    if (rows := _as_rows(state, text)) is not None:
        return showing(state, prompt, rows, prompt.layout)
    template = parse_slots(text)
    if template is None:
        edited = prompt.but(instruction=text)
        asks_instruction = prompt.question and prompt == question_last(prompt.but(question=""))
        return question_last(edited.but(question="")) if asks_instruction else edited
    if unknown := [name for name in slots(template) if name not in prompt.variables]:
        known = ", ".join(f"{{{name}}}" for name in prompt.variables)
        raise InputError(f"The prompt has no variable {{{unknown[0]}}}. Its variables: {known}.")
    written = Prompt.of([Message(role="user", content=template)])
    frame = prompt.frame.but(before=written.frame.before, after=written.frame.after)
    edited = prompt.but(frame=frame, instruction=written.instruction, question="")
    return question_last(edited) if prompt.question and slots(frame.before) else edited


def _own_keys(state: Search) -> list[str]:
    """What an example's answer and reasoning are called. No variable has a space in its name."""
    return [f"the {key}" if key in state.setup.inputs else key for key in ("answer", "reasoning")]


def _as_yaml(state: Search, prompt: Prompt) -> str:
    answer, reasoning = _own_keys(state)
    rows = [
        each.inputs
        | ({reasoning: each.reasoning} if each.reasoning else {})
        | {answer: each.answer}
        for each in prompt.examples
    ]
    return yaml.safe_dump(rows, sort_keys=False, allow_unicode=True)


def _as_rows(state: Search, text: str) -> list[Example] | None:
    answer, reasoning = _own_keys(state)
    needed = [*state.setup.inputs, answer]
    if text != "[]" and not text.lstrip("- ").startswith(tuple(f"{key}:" for key in needed)):
        return None
    try:
        rows = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"Your examples are not valid YAML: {error}") from None
    if not isinstance(rows, list):
        return None
    for row in rows:
        if not isinstance(row, Mapping) or not all(isinstance(row.get(key), str) for key in needed):
            raise InputError(f"Each example needs the keys {', '.join(needed)}.")
    return [
        Example(
            inputs={name: row[name] for name in state.setup.inputs},
            answers=(row[answer],),
            reasoning=str(row.get(reasoning, "")),
        )
        for row in rows
    ]
