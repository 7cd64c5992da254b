"""The graph's state: what decides the next step."""

from random import Random
from typing import Annotated, Any

from burnish.state.candidate import Candidate
from burnish.state.example import Example
from burnish.state.formula import FormulaStudy
from burnish.state.recipe import Recipe, Stage
from burnish.state.result import Result
from burnish.state.setup import Rows, Setup
from burnish.state.usage import Usage
from burnish.state.value import Value, built_once

Update = dict[str, Any]


class Feedback(Value):
    """A critique that waits for its synthesis."""

    parent: int
    text: str
    mistakes: tuple[int, ...] = ()
    """The rows that the critic was shown."""


class Search(Value):
    setup: Setup
    rows: Annotated[Rows, built_once(Rows, remembered=4)]
    candidates: list[Annotated[Candidate, built_once(Candidate, remembered=128)]]
    node: str = "prepare"
    """The node that ran last."""
    leader: int = 0
    """The best candidate so far."""
    stage: Stage | None = None
    """None before the first stage and after the last."""
    moves: int = 0
    """How many stages have been entered."""
    last_gain: int = 0
    """The move in which the leader last changed."""
    round: int = 0
    """Rounds finished within the stage."""
    feedback: list[Feedback] = []
    objections: list[str] = []
    """Reviewers' reasons for rejecting a proposal."""
    sent_back: bool = False
    """Whether the last review ended in a rejection."""
    problem: str = ""
    """Why the reviewer's last edit was not taken."""
    study: FormulaStudy | None = None
    spent: Usage = Usage()
    """The distinct requests so far, replays included, so that faults cannot change the path."""
    skipped: dict[str, int] = {}
    """Typed replies that could not be used, by role and cause."""
    notes: list[str] = []
    result: Result | None = None

    @property
    def recipe(self) -> Recipe:
        return self.setup.recipe

    @property
    def pool(self) -> tuple[Example, ...]:
        return self.rows.pool

    @property
    def seed(self) -> Candidate:
        return self.candidates[0]

    @property
    def best(self) -> Candidate:
        return self.candidates[self.leader]

    @property
    def pending(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.pending]

    @property
    def formula_study(self) -> FormulaStudy:
        return self.study or FormulaStudy()

    @property
    def lap(self) -> int:
        """How many times the search has already been through all of its stages."""
        return max(0, self.moves - 1) // max(1, len(self.recipe.order))

    @property
    def dev_rows(self) -> range:
        return range(min(self.setup.dev_size, len(self.pool)))

    def rows_open_to(self, *candidates: Candidate) -> list[int]:
        """The pool in order, less the rows that any of these show as examples."""
        shown = {example.key for each in candidates for example in each.prompt.examples}
        return [row for row, example in enumerate(self.pool) if example.key not in shown]

    def rng(self, purpose: str) -> Random:
        """A generator that is the same whenever this step is replayed."""
        return Random(f"{self.setup.seed} {purpose} {self.moves} {self.round}")

    def with_changed(self, *changed: Candidate) -> list[Candidate]:
        by_id = {candidate.id: candidate for candidate in (*self.candidates, *changed)}
        return list(by_id.values())


class Output(Value):
    result: Result | None = None
    """The prompt, the verdict and the evidence."""
