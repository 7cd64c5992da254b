"""Prune: take out the edits, or the parts of a prompt, that do not earn their place."""

from collections.abc import Iterator, Sequence

from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft, from_edit
from burnish.runtime.rewording import edited
from burnish.runtime.trimming import next_drop
from burnish.selection.effects import effect_of
from burnish.state.candidate import Candidate, Change
from burnish.state.search import Search, Update

EDITS_TRIED_ALONE = 3


def prune(state: Search, runtime: NodeRuntime) -> Update:
    """Propose a drop, or the edits that helped without the others. Calls no optimizer."""
    if state.stage == "drop":
        return runtime.propose(filter(None, [next_drop(state, runtime)]))
    drafts = []
    for candidate in state.edits_to_prune:
        parent = state.candidates[candidate.parent or 0]
        for changes in _subsets(candidate, state, runtime):
            prompts, made = edited(parent, changes, runtime.guards)
            origin = f"{len(made)} of candidate {candidate.id}'s {len(candidate.changes)} edits"
            drafts.append(from_edit(candidate, parent, prompts, origin, made))
    return runtime.propose([*_on_top_of_the_best(state, runtime), *drafts])


def _on_top_of_the_best(state: Search, runtime: NodeRuntime) -> Iterator[Draft]:
    """Only one candidate wins a race, but the others' edits may add to its gain."""
    for candidate in state.edits_to_combine:
        prompts, made = edited(state.best, candidate.changes, runtime.guards)
        origin = f"{candidate.origin}, added to candidate {state.best_id}"
        yield from_edit(candidate, state.best, prompts, origin, made)


def _subsets(
    candidate: Candidate, state: Search, runtime: NodeRuntime
) -> Iterator[Sequence[Change]]:
    effects = {
        change: effect_of(change, candidate, runtime.results, runtime.pool)
        for change in candidate.changes
    }
    kept = [change for change, effect in effects.items() if effect.earns_its_place]
    if 0 < len(kept) < len(effects):
        yield kept
    # One bad edit can sink several good ones, where the rows cannot tell which it was.
    if candidate.id != state.best_id and _mends_something(candidate, runtime):
        kept.sort(key=lambda change: effects[change].broken - effects[change].mended)
        yield from ([change] for change in kept[:EDITS_TRIED_ALONE])


def _mends_something(candidate: Candidate, runtime: NodeRuntime) -> bool:
    results, parent = runtime.results, candidate.parent or 0
    rows = results.shared(candidate.id, parent)
    return any(results.of(candidate.id)[row].score > results.of(parent)[row].score for row in rows)
