"""What the search did: the edits that it tried, how each candidate fared, and what it spent."""

from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from burnish.report.wording import stage_phrase
from burnish.runs.history import History, Step
from burnish.selection.effects import Effect, effect_of
from burnish.selection.objective import Objective
from burnish.selection.strata import estimated_gain
from burnish.state.candidate import Candidate, CandidateId, Change

FEWEST_SHARED_ROWS = 8
"""Candidates that have met fewer rows in common than this are not compared."""


class Finding(NamedTuple):
    """A group of failures, the edit that was written for it, and what the edit did."""

    change: Change
    candidate: CandidateId
    cause: str
    effect: Effect
    """For an edit that names no group, that of all its candidate's edits together."""
    kept: bool
    """Whether the best candidate descends from the edit."""


class CandidateSummary(NamedTuple):
    candidate: Candidate
    gain: float | None
    """Its gain over the best candidate of the time, if they met enough of the same rows."""
    rows: int
    """The rows behind the gain or, without one, behind its score."""
    reason: str
    """Why it lost or, where its gain does not say so, why it won."""
    has_lost: bool


class Point(NamedTuple):
    tokens: int
    score: float


class Curve(NamedTuple):
    """The score of each candidate that became the best, against the spending at the time."""

    points: list[Point]
    rows: int
    """How many rows they are all scored on."""
    tokens: int
    """The spending at the end of the search."""


@dataclass
class StageTotal:
    name: str
    candidates: int = 0
    adopted: int = 0
    tokens: int = 0


def findings(history: History) -> list[Finding]:
    """Each edit once, those that were kept first, and then by the rows that they mended."""
    state = history.state
    lineage = state.lineage(state.best)
    kept = {candidate.id for candidate in lineage}
    found: dict[Change, Finding] = {}
    for candidate in (*lineage, *state.candidates):
        critique = "\n".join(dict.fromkeys(candidate.critique.splitlines()))
        for change in candidate.changes:
            # A drop answers no failure.
            if (cause := change.cause or critique) and change not in found:
                effect = _effect(change, candidate, history)
                found[change] = Finding(change, candidate.id, cause, effect, candidate.id in kept)
    return sorted(found.values(), key=lambda each: (not each.kept, -each.effect.mended))


def _effect(change: Change, candidate: Candidate, history: History) -> Effect:
    results, parent = history.results, candidate.parent or 0
    if change.cause:
        return effect_of(change, candidate, results, history.pool)
    rows = results.shared(candidate.id, parent)
    scores = [(results.of(parent)[row].score, results.of(candidate.id)[row].score) for row in rows]
    return Effect(
        mended=sum(new > old for old, new in scores),
        unmended=sum(new == old < 1 for old, new in scores),
        broken=sum(new < old for old, new in scores),
    )


def summaries(history: History) -> list[CandidateSummary]:
    """Each candidate with its gain, and why it won or lost."""
    state, results = history.state, history.results
    objective = Objective(state.setup.metric, history.pool)
    lineage = {each.id for each in state.lineage(state.best)}
    winners = {step.best for step in history.steps}
    listed = []
    for candidate in state.candidates:
        rival = next(step.best for step in history.steps if step.candidates > candidate.id)
        # A winner meets more rows after its race, so the gain that was recorded is out of date.
        rows = len(results.shared(candidate.id, rival))
        is_comparable = candidate.id != rival and rows >= FEWEST_SHARED_ROWS
        rivals = state.lineage(state.candidates[rival])
        gain = estimated_gain(objective, results, candidate.id, rivals) if is_comparable else None
        has_lost = candidate.id not in lineage and not candidate.pending
        reason = "It is waiting to be scored." if candidate.pending else ""
        if has_lost:
            reason = _why_it_lost(candidate, state.best_id)
        elif candidate.id in winners and gain is not None and gain <= 0:
            is_shorter = _length(candidate) < _length(state.candidates[rival])
            reason = "It won by being shorter." if is_shorter else ""
        listed.append(
            CandidateSummary(
                candidate, gain, rows if is_comparable else candidate.rows, reason, has_lost
            )
        )
    return listed


def _why_it_lost(candidate: Candidate, best: CandidateId) -> str:
    if candidate.status == "adopted":
        return f"It led for a time, and then gave way to candidate {best}."
    return candidate.objection or "It did no better than the best candidate of the time."


def _length(candidate: Candidate) -> int:
    return sum(len(prompt.text) for prompt in candidate.prompts.values())


def curve(history: History) -> Curve | None:
    """None unless there are several best candidates with enough rows in common."""
    steps = _search_steps(history)
    changes = [next(same) for _, same in groupby(steps, lambda step: step.best)]
    shared = history.results.shared(*(step.best for step in changes))
    if len(changes) < 2 or len(shared) < FEWEST_SHARED_ROWS or not steps[-1].tokens:
        return None
    objective = Objective(history.state.setup.metric, history.pool)
    points = [
        Point(step.tokens, objective.score(history.results, step.best, shared)) for step in changes
    ]
    return Curve(points, len(shared), steps[-1].tokens)


def stage_totals(history: History) -> list[StageTotal]:
    """The stages in the order in which they first ran. One that ran again is counted once."""
    totals: dict[str, StageTotal] = {}
    for last, step in pairwise(_search_steps(history)):
        name = stage_phrase(step.stage or ("review" if step.candidates > 1 else "baseline"))
        total = totals.setdefault(name, StageTotal(name))
        total.candidates += step.candidates - last.candidates
        total.adopted += step.best != last.best
        total.tokens += step.tokens - last.tokens
    return [each for each in totals.values() if each.tokens or each.candidates or each.adopted]


def _search_steps(history: History) -> list[Step]:
    """The steps up to the one that is shown, without the final test."""
    steps = history.steps[: history.step + 1]
    return steps[:-1] if history.state.result and len(steps) > 1 else steps
