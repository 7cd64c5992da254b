"""The graph's state: what decides the next step. Rows and results are in the store."""

from collections.abc import Iterator
from random import Random
from typing import Annotated, Any

from burnish.state.candidate import Candidate, CandidateId
from burnish.state.example import RowId
from burnish.state.formula import FormulaStudy
from burnish.state.recipe import Move, Proposer, Recipe, Stage
from burnish.state.result import Result, StopReason
from burnish.state.setup import Setup
from burnish.state.usage import Usage
from burnish.state.value import Value, built_once

Update = dict[str, Any]


class Cause(Value):
    """Why a group of rows failed."""

    text: str
    prompt: str = ""
    """The name of the prompt that is at fault."""
    rows: tuple[RowId, ...] = ()


class Feedback(Value):
    """A critique that waits for its synthesis."""

    parent: CandidateId
    causes: tuple[Cause, ...]
    rows: tuple[RowId, ...] = ()
    """Every row that the critic was shown."""

    @property
    def text(self) -> str:
        return "\n".join(cause.text for cause in self.causes)


class Search(Value):
    setup: Setup
    pool: str
    """The key of the search's rows in the store."""
    results: list[str] = []
    """The keys of the results in the store: one for each step that scored something."""
    pinned_results: list[str] = []
    """The same for the results on pinned cases."""
    candidates: list[Annotated[Candidate, built_once(Candidate, remembered=128)]]
    best_id: CandidateId = 0
    node: str = "prepare"
    """The node that ran last. It is a caption for the timeline, and decides nothing."""

    agenda: list[Move] = []
    """The moves that are left in this pass over the recipe's stages."""
    move: Move | None = None
    """The move under way. None before the first and after the last."""
    again: bool = False
    """Whether that move is to be made once more."""
    moves: int = 0
    """How many moves have been made."""
    gained: bool = False
    """Whether this pass over the stages has found a better candidate."""
    repeated: bool = False
    """Whether the first pass is over."""
    stop_reason: StopReason | None = None
    """Why the search ended, once it has."""

    feedback: list[Feedback] = []
    study: FormulaStudy | None = None
    objections: list[str] = []
    """Reviewers' reasons for rejecting a proposal."""
    problem: str = ""
    """Why the reviewer's last edit was not taken."""
    final_edit: CandidateId | None = None
    """The reviewer's edit of the finalist, while it is being scored."""

    spent: Usage = Usage()
    """The distinct requests so far, replays included, so that faults cannot change the path."""
    skipped: dict[str, int] = {}
    """Typed replies that could not be used, by role and cause."""
    skipped_requests: list[str] = []
    """The keys of their requests."""
    notes: list[str] = []
    result: Result | None = None

    @property
    def recipe(self) -> Recipe:
        return self.setup.recipe

    @property
    def stage(self) -> Stage | None:
        return self.move.stage if self.move else None

    @property
    def baseline(self) -> Candidate:
        return self.candidates[0]

    @property
    def best(self) -> Candidate:
        return self.candidates[self.best_id]

    @property
    def pending(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.pending]

    @property
    def needs_answers(self) -> bool:
        """Whether a model has yet to supply the answers that the data lacks."""
        return self.setup.answers_from in ("model", "synthesis") and not self.spent.calls

    @property
    def awaiting_review(self) -> Candidate | None:
        """The next proposal that `review: each` pauses on."""
        if self.setup.review != "each" or not self.move or not self.move.reviewed:
            return None
        return next((each for each in self.candidates if each.status == "proposed"), None)

    @property
    def latest_edits(self) -> list[Candidate]:
        """The newest candidates, if they were written from a critique."""
        newest = [each for each in self.candidates if each.move == self.candidates[-1].move]
        return [each for each in newest if each.proposer == "critique" and each.changes]

    @property
    def edits_to_prune(self) -> list[Candidate]:
        """Of the latest edits, the sets that won, or that lost to their own parent."""
        several = [each for each in self.latest_edits if len(each.changes) > 1 and each.rows]
        return [each for each in several if self.best_id in (each.id, each.parent)]

    @property
    def edits_to_combine(self) -> list[Candidate]:
        """Of the latest edits, those that did no harm but lost to an edit in another place."""
        if self.best not in self.latest_edits:
            return []
        lost = [each for each in self.latest_edits if each.status == "passed over"]
        others = [each for each in lost if each.changes[0].place != self.best.changes[0].place]
        return [each for each in others if each.gain is None or each.gain > 0]

    def has_tried(self, proposer: Proposer) -> bool:
        """Whether it has proposed a candidate under the present settings."""
        return any(each.proposer == proposer and not each.outdated for each in self.candidates)

    def ancestors(self, candidate: Candidate) -> Iterator[Candidate]:
        """Its parent, that one's parent, and so on up to the baseline."""
        while candidate.parent is not None:
            candidate = self.candidates[candidate.parent]
            yield candidate

    def lineage(self, candidate: Candidate) -> list[Candidate]:
        """It, and then its ancestors."""
        return [candidate, *self.ancestors(candidate)]

    def rng(self, purpose: str) -> Random:
        """A generator that is the same whenever this step is replayed."""
        return Random(f"{self.setup.seed} {purpose} {self.moves}")

    def with_changed(self, *changed: Candidate) -> list[Candidate]:
        """The list of candidates, with these replacing or following the others."""
        by_id = {candidate.id: candidate for candidate in (*self.candidates, *changed)}
        return list(by_id.values())


class Output(Value):
    result: Result | None = None
    """The prompt, the verdict and the evidence."""
