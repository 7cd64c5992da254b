"""A run's past, for `inspect` and the report. Reading takes no lock, so a run may be under way."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from burnish.runs.run import Run, state_of
from burnish.state.candidate import Candidate
from burnish.state.errors import InputError
from burnish.state.example import Example, RowId
from burnish.state.results import Results
from burnish.state.review import Proposal
from burnish.state.search import Search
from burnish.state.usage import Usage
from burnish.state.value import Value

Status = Literal["finished", "awaiting_review", "unfinished"]


class Step(Value):
    step: int
    node: str
    stage: str | None
    candidates: int
    best: int
    best_score: float | None
    tokens: int


@dataclass(frozen=True)
class History:
    status: Status
    steps: list[Step]
    step: int
    """The step that `state` is from."""
    state: Search
    pool: Mapping[RowId, Example]
    results: Results
    usage: Usage
    proposal: Proposal | None
    run: str | None = None
    """The run folder."""
    stop_cause: str = ""
    """The failure or interruption that last stopped the run, if any."""

    def diff(self, candidate: Candidate) -> str:
        if candidate.parent is None:
            return ""
        return candidate.diff(self.state.candidates[candidate.parent])

    def as_json(self) -> dict[str, Any]:
        """The object that `--json` prints. It holds no test row, since a reviewer may read it."""
        candidates = [
            each.model_dump(mode="json", exclude={"prompts", "learned_from"})
            | {
                "messages": [message.as_dict() for message in each.prompt.messages],
                "diff": self.diff(each),
            }
            for each in self.state.candidates
        ]
        return {
            "status": self.status,
            "steps": [step.model_dump() for step in self.steps],
            "step": self.step,
            "usage": self.usage.model_dump(),
            "proposal": self.proposal and self.proposal.model_dump(mode="json"),
            "best": self.state.best_id,
            "candidates": candidates,
            "critiques": [feedback.text for feedback in self.state.feedback],
        }


def read_history(run: Run, step: int | None = None) -> History:
    past = run.past()
    if step is None:
        step = len(past) - 1
    elif step not in range(len(past)):
        raise InputError(f"There is no step {step}. This run has steps 0 to {len(past) - 1}.")
    state, proposal = state_of(past[step]), run.proposal
    record = run.record(state)
    waiting: Status = "awaiting_review" if proposal else "unfinished"
    return History(
        status="finished" if past[-1]["result"] else waiting,
        steps=[_step(number, values) for number, values in enumerate(past)],
        step=step,
        state=state,
        pool=record.rows_by_id(state.pool),
        results=record.results(state.results),
        usage=run.usage(state),
        proposal=proposal,
        run=str(run.folder.path),
        stop_cause=run.folder.stop_cause,
    )


def _step(number: int, values: dict[str, Any]) -> Step:
    return Step(
        step=number,
        node=values["node"],
        stage=values["move"] and values["move"]["stage"],
        candidates=len(values["candidates"]),
        best=values["best_id"],
        best_score=values["candidates"][values["best_id"]]["score"],
        tokens=Usage.model_validate(values["spent"]).tokens,
    )
