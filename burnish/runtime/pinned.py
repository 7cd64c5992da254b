"""Checking candidates against the pinned cases, whose results count toward no score."""

from collections.abc import Sequence

from burnish.prompts.ask import clip
from burnish.prompts.briefing import Case, describe_cases
from burnish.runtime.evaluator import Evaluator
from burnish.state.candidate import Candidate
from burnish.state.example import Example
from burnish.state.pinned import PinnedCase, passes
from burnish.state.results import Entry, Results
from burnish.state.search import Search

CASES_BRIEFED = 12
BRIEFING_CHARACTERS = 6_000


class PinnedChecks:
    def __init__(
        self, state: Search, cases: Sequence[Example], results: Results, evaluator: Evaluator
    ) -> None:
        self._state = state
        # By place, because two cases may differ only in letter case, and so share an id.
        self.cases = {str(place): case for place, case in enumerate(cases)}
        self._results = results
        self._saved = len(results.entries)
        self._evaluator = evaluator

    @property
    def new_entries(self) -> list[Entry]:
        return self._results.entries[self._saved :]

    def check(self, candidate: Candidate) -> None:
        """Run a candidate on the cases for which it has no result yet."""
        due = [key for key in self.cases if key not in self._results.of(candidate.id)]
        found = self._evaluator.run([(candidate.prompts, self.cases[key]) for key in due])
        for key, result in zip(due, found, strict=True):
            if result:
                self._results.add(Entry(candidate.id, key, result))

    def outcomes(self, candidate: Candidate) -> tuple[PinnedCase, ...]:
        """Each case under the starting prompt and under this candidate, as far as is known."""
        before, after = self._results.of(self._state.baseline.id), self._results.of(candidate.id)
        return tuple(
            PinnedCase.of(case, before.get(key), after.get(key)) for key, case in self.cases.items()
        )

    def objection(self, candidate: Candidate) -> str:
        """Check a candidate, and say why it may not be returned. Empty if it may."""
        if candidate.id == self._state.baseline.id:
            return ""
        self.check(self._state.baseline)
        self.check(candidate)
        for case in self.outcomes(candidate):
            quoted = repr(clip(case.example.text, 80))
            if case.after and case.outcome == "broken":
                return f"It breaks the pinned case {quoted}."
            if case.may_be_broken:
                return f"The pinned case {quoted} got no reply, so it could not be checked."
        return ""

    def nearest_that_holds(self, candidate: Candidate) -> Candidate:
        """The candidate or, if it breaks a case, the nearest former best that it came from."""
        former = [each for each in self._state.ancestors(candidate) if each.status == "adopted"]
        holding = (each for each in (candidate, *former) if not self.objection(each))
        return next(holding, self._state.baseline)

    def describe_failing(self, candidate: Candidate) -> str:
        """The cases that a candidate fails, for the optimizer model."""
        failing = [
            Case(case.example, case.after)
            for case in self.outcomes(candidate)
            if case.after and not passes(case.after)
        ]
        return describe_cases(failing[:CASES_BRIEFED], BRIEFING_CHARACTERS)

    def describe_broken(self) -> str:
        """The cases that earlier candidates broke, the latest first, for the optimizer model."""
        broken = {
            case.example.text: Case(case.example, case.after)
            for candidate in reversed(self._state.candidates)
            for case in self.outcomes(candidate)
            if case.after and case.outcome == "broken"
        }
        return describe_cases([*broken.values()][:CASES_BRIEFED], BRIEFING_CHARACTERS)
