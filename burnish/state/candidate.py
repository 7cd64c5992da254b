"""A set of named prompts under consideration: where it came from, and how it has done."""

from collections.abc import Mapping
from typing import Literal

from pydantic import field_serializer

from burnish.state.example import RowId
from burnish.state.prompt import Prompt
from burnish.state.value import Value

CandidateId = int
Prompts = Mapping[str, Prompt]
Status = Literal["proposed", "approved", "adopted", "passed over", "rejected"]

ONLY_PROMPT = "prompt"
"""The name of the prompt, where a task has just one."""


class Change(Value):
    """One edit that a candidate makes to its parent, and the failures that it was written for."""

    prompt: str
    find: str
    replace: str
    cause: str = ""
    answers: tuple[str, ...] = ()
    """The right answers of those failures."""
    after_input: bool = False
    """Whether it was asked for as text to follow the input."""

    @property
    def place(self) -> tuple[str, bool]:
        return self.prompt, self.after_input


class Candidate(Value):
    id: CandidateId
    """Its place in the list of candidates. The baseline, or starting prompt, is 0."""
    prompts: dict[str, Prompt]
    parent: CandidateId | None = None
    learned_from: frozenset[RowId] = frozenset()
    """The rows that it or an ancestor shows or was written from. It is never scored on them."""
    stage: str = "baseline"
    proposer: str = ""
    move: int = 0
    """The number of the move that proposed it."""
    origin: str = "the starting prompt"
    """What was changed, in a few words."""
    changes: tuple[Change, ...] = ()
    critique: str = ""
    """The feedback that it was written from."""
    group: str = ""
    """Candidates of one group are random draws of one design, and are judged by their mean."""
    status: Status = "proposed"
    objection: str = ""
    """Why it was rejected or passed over."""
    outdated: bool = False
    """Whether a fork set it aside, because the fork's settings would not have made it."""
    score: float | None = None
    """Its score on the rows that it has met. Candidates are compared on shared rows instead."""
    rows: int = 0
    gain: float | None = None
    """Its lead over the best candidate of the time, on the rows that both met."""
    tokens_spent: int = 0
    """The run's spending when it was judged."""

    @field_serializer("learned_from")
    def _in_order(self, rows: frozenset[RowId]) -> list[RowId]:
        return sorted(rows)

    @property
    def prompt(self) -> Prompt:
        """Its only prompt, or the first of several."""
        return next(iter(self.prompts.values()))

    @property
    def pending(self) -> bool:
        return self.status in ("proposed", "approved")

    def first_change(self, older: Candidate) -> str:
        """Name the first prompt that differs from an older candidate's, or else the first."""
        changed = [name for name, prompt in self.prompts.items() if prompt != older.prompts[name]]
        return next(iter(changed or self.prompts))

    def diff(self, older: Candidate) -> str:
        """What differs from an older candidate. With several prompts, each diff has a heading."""
        if len(self.prompts) == 1:
            return self.prompt.diff(older.prompt)
        diffs = {name: each.diff(older.prompts[name]) for name, each in self.prompts.items()}
        return "\n".join(f"@@ {name} @@\n{diff}" for name, diff in diffs.items() if diff)
