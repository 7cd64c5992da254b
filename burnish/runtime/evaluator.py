"""Runs candidates on rows, and grades what they produce."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from burnish.programs.attribution import is_unaffected
from burnish.programs.program import Program
from burnish.prompts.briefing import without_inputs
from burnish.prompts.examples import answer_together
from burnish.prompts.judge import TOP_GRADE, judge
from burnish.runtime.traces import traceable_prompts
from burnish.runtime.typed_calls import TypedCalls
from burnish.scoring.metrics import Metric
from burnish.selection.selector import Trial
from burnish.state.candidate import Candidate, Prompts
from burnish.state.example import Example, Grade, RowId
from burnish.state.results import Entry, Results, RowResult
from burnish.state.rollout import Rollout
from burnish.state.setup import Setup

AGREEMENT = 0.75


@dataclass(frozen=True)
class Evaluator:
    setup: Setup
    program: Program
    metric: Metric | None
    """None if the judge grades."""
    calls: TypedCalls
    pool: Mapping[RowId, Example]
    results: Results
    empty_replies: Counter[str] = field(default_factory=Counter)
    """Why runs in this step gave nothing to grade."""

    def score(self, trials: Sequence[Trial], candidates: Sequence[Candidate]) -> None:
        """Run the trials on rows of the pool, and add them to the results."""
        due = []
        traceable = traceable_prompts(self.results) if self.setup.app else set()
        for trial in trials:
            candidate = candidates[trial.candidate]
            for row in () if trial.in_one_call else trial.rows:
                if tie := self._unaffected_result(candidate, row, candidates, traceable):
                    self.results.add(Entry(candidate.id, row, tie))
                else:
                    due.append((candidate, row))
        found = self.run([(candidate.prompts, self.pool[row]) for candidate, row in due])
        for (candidate, row), result in zip(due, found, strict=True):
            # A row that the cap turned away stays untried, in case the cap is raised.
            if result or not self.calls.gateway.cap_reached:
                self.results.add(Entry(candidate.id, row, result))
        self._score_in_batches([trial for trial in trials if trial.in_one_call], candidates)

    def run(self, runs: Sequence[tuple[Prompts, Example]]) -> list[RowResult | None]:
        """Run each set of prompts on its row. None stands for no result, never for a wrong one."""
        rollouts = self.program.run(runs, self.calls.gateway)
        answered = {
            at: (rollout.text, runs[at][1])
            for at, rollout in enumerate(rollouts)
            if rollout and rollout.outcome in ("complete", "cut off")
        }
        self.empty_replies.update(
            each.text for each in rollouts if each and each.outcome == "empty"
        )
        grades = dict(zip(answered, self.grade(list(answered.values())), strict=True))
        return [
            _result_of(rollout, grades.get(at)) if rollout else None
            for at, rollout in enumerate(rollouts)
        ]

    def run_paired(
        self, prompts: Sequence[Prompts], rows: Sequence[Example]
    ) -> list[list[RowResult] | None]:
        """Each row's result under every set of prompts, or None if any of them has none.

        The sets take turns, so that a bad spell at the provider falls on all of them alike.
        """
        order = [(which, at) for at in range(len(rows)) for which in range(len(prompts))]
        if self.setup.endpoints["model"].name.startswith("local:"):
            # The embedded model has no bad spells, and would read each prefix again at every turn.
            order.sort()
        found = self.run([(prompts[which], rows[at]) for which, at in order])
        results = dict(zip(order, found, strict=True))
        table = [[results[which, at] for which in range(len(prompts))] for at in range(len(rows))]
        return [list(filter(None, row)) if all(row) else None for row in table]

    def grade(self, replies: Sequence[tuple[str, Example]]) -> list[RowResult | None]:
        """Grade each reply. None stands for one that the judge gave no usable grade."""
        if metric := self.metric:
            return [_graded(metric(reply, row), reply, row) for reply, row in replies]
        setup = self.setup
        asks = [judge(setup.description, setup.rubric, row, reply) for reply, row in replies]
        graded: list[RowResult | None] = []
        for (reply, row), (verdict, usage) in zip(
            replies, self.calls.send(asks, "judge"), strict=True
        ):
            if verdict:
                grade = Grade(score=verdict.grade / TOP_GRADE, answer=reply, reason=verdict.reason)
                graded.append(_graded(grade, reply, row).but(judging=usage))
            else:
                graded.append(None)
        return graded

    def agreeing(self, rows: Sequence[Example], answers: Sequence[str]) -> list[Example]:
        """The rows whose own answer agrees with the one given for it."""
        given = [(answer, row) for answer, row in zip(answers, rows, strict=True) if answer]
        return [
            row
            for (_, row), result in zip(given, self.grade(given), strict=True)
            if result and result.score >= AGREEMENT
        ]

    def _unaffected_result(
        self, candidate: Candidate, row: RowId, others: Sequence[Candidate], traceable: set[str]
    ) -> RowResult | None:
        """Another candidate's result, if the row never reached a prompt in which the two differ."""
        for other in others if traceable else ():
            result = self.results.of(other.id).get(row)
            if result is None or result.refused:
                continue
            if is_unaffected(result.steps, other.prompts, candidate.prompts, traceable):
                return result
        return None

    def _score_in_batches(self, trials: Sequence[Trial], candidates: Sequence[Candidate]) -> None:
        if not trials:
            return
        batches = [[self.pool[row] for row in trial.rows] for trial in trials]
        asks = [
            answer_together(without_inputs(candidates[trial.candidate].prompt), batch)
            for trial, batch in zip(trials, batches, strict=True)
        ]
        replies = self.calls.send(asks, "model", questions=max(map(len, batches)))
        for trial, batch, (reply, _) in zip(trials, batches, replies, strict=True):
            graded = self.grade(list(zip(reply.answers, batch, strict=True))) if reply else None
            for row, result in zip(trial.rows, graded or [None] * len(batch), strict=True):
                self.results.add(Entry(trial.candidate, row, result))


def _graded(grade: Grade, reply: str, row: Example) -> RowResult:
    return RowResult(
        score=grade.score,
        answer=grade.answer,
        legal=grade.legal,
        reason=grade.reason if grade.score < 1 else "",
        reply=reply,
        verbatim=reply in row.answers,
    )


def _result_of(rollout: Rollout, graded: RowResult | None) -> RowResult | None:
    if rollout.outcome == "refused":
        graded = RowResult(score=0, answer="", legal=False, reason=rollout.text, refused=True)
    if graded is None:
        return None
    cut_off = rollout.outcome == "cut off"
    return graded.but(usage=rollout.usage, steps=rollout.steps, cut_off=cut_off)
