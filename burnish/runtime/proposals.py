"""Turning what a component wrote into candidates that wait to be scored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from burnish.runtime.guards import Guards
from burnish.state.candidate import Candidate, Change, Prompts
from burnish.state.example import RowId
from burnish.state.prompt import Prompt
from burnish.state.search import Search


@dataclass(frozen=True)
class Draft:
    parent: Candidate
    prompts: Prompts
    """The prompts that differ from the parent's, by name."""
    origin: str
    rows: Sequence[RowId] = ()
    """The rows that it shows or was written from."""
    changes: Sequence[Change] = ()
    critique: str = ""
    group: str = ""

    @property
    def all_prompts(self) -> dict[str, Prompt]:
        return {**self.parent.prompts, **self.prompts}


def from_edit(
    edit: Candidate, parent: Candidate, prompts: Prompts, origin: str, changes: Sequence[Change]
) -> Draft:
    """A draft that reuses an edit's changes, and so has learned from the same rows."""
    return Draft(parent, prompts, origin, sorted(edit.learned_from), changes, edit.critique)


def as_main(parent: Candidate, prompt: Prompt) -> Prompts:
    """Name a prompt as the replacement for `parent.prompt`."""
    return {next(iter(parent.prompts)): prompt}


def admit(state: Search, guards: Guards, drafts: Iterable[Draft]) -> list[Candidate]:
    """Make a candidate of each draft. Prompts that were seen before keep their results."""
    known = {_identity(each.prompts): each for each in state.candidates}
    next_id = len(state.candidates)
    admitted = []
    for draft in drafts:
        prompts = draft.all_prompts
        learned_from = draft.parent.learned_from.union(draft.rows)
        candidate = known.get(_identity(prompts))
        if candidate is None:
            objection = guards.objection(prompts)
            candidate = Candidate(
                id=next_id,
                prompts=prompts,
                parent=draft.parent.id,
                learned_from=learned_from,
                stage=state.stage or "review",
                proposer=state.move.proposer if state.move else "review",
                move=state.moves,
                origin=draft.origin,
                changes=tuple(draft.changes),
                critique=draft.critique,
                group=draft.group,
                status="rejected" if objection else "proposed",
                objection=objection,
            )
            next_id += 1
        elif _deserves_another_try(candidate, state):
            candidate = candidate.but(
                status="proposed",
                objection="",
                outdated=False,
                learned_from=learned_from | candidate.learned_from,
            )
        known[_identity(prompts)] = candidate
        admitted.append(candidate)
    return admitted


def _deserves_another_try(candidate: Candidate, state: Search) -> bool:
    """Whether a repeated proposal is scored again. A former best is, if it never was."""
    if candidate.status == "adopted":
        return candidate.id not in (0, state.best_id) and not candidate.rows
    return candidate.status == "passed over"


def _identity(prompts: Prompts) -> tuple[str, ...]:
    return tuple(prompt.identity for prompt in prompts.values())
