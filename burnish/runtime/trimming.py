"""What a search for a cheaper prompt may take out, and what it tries next."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate

from burnish.programs.outline import Break, Part, parts_of, passages_of, without_parts
from burnish.prompts.shorter import shorten
from burnish.recipes.stages import NEEDS
from burnish.runtime.answer_format import AnswerFormat
from burnish.runtime.costs import call_cost, tokens_in
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft
from burnish.runtime.rewording import edited
from burnish.state.candidate import Candidate, Change, Prompts
from burnish.state.errors import EditError
from burnish.state.prompt import Prompt
from burnish.state.recipe import Move
from burnish.state.search import Search

SMALLEST_SAVING = 0.04
"""The share of a call's cost that a drop has to save, to be worth scoring."""
WORTH_REWORDING = 0.2
"""The share of a call's tokens that has to be open to rewording."""
_SHORTEST_REWORDED = 60
"""In characters."""
_FORMAT_HEADING = re.compile(r"format|output|schema", re.I)

_Cost = Callable[[Candidate], float]


@dataclass(frozen=True)
class _Drop:
    draft: Draft
    saving: float


def next_drop(state: Search, runtime: NodeRuntime) -> Draft | None:
    """The largest run of parts that is not known to be needed. A run that is, is halved."""

    def price(candidate: Candidate) -> float:
        return call_cost(candidate, state, runtime.results)

    def length(candidate: Candidate) -> float:
        return runtime.row_cost(candidate).tokens

    # Just above the shortest length that a provider caches, it takes several drops to save money.
    return _largest_drop(state, price) or _largest_drop(state, length)


def cheapest_adopted(state: Search, runtime: NodeRuntime) -> Candidate:
    """The best candidate, unless a longer one that was as good costs less by being cached."""
    adopted = [each for each in state.ancestors(state.best) if each.status == "adopted"]
    return min([state.best, *adopted], key=lambda each: call_cost(each, state, runtime.results))


def wordy_passages(state: Search, runtime: NodeRuntime) -> list[Change]:
    """A change for each passage that may be reworded, or none if there is little to gain."""
    changes = []
    for name, prompt in state.best.prompts.items():
        parts = [part for part in _unprotected(prompt, state.setup.locked) if part.span]
        texts = [text for text in passages_of(prompt, parts) if len(text) >= _SHORTEST_REWORDED]
        changes += [Change(prompt=name, find=text, replace="") for text in texts]
    tokens = sum(tokens_in(change.find) for change in changes)
    return changes if tokens >= WORTH_REWORDING * runtime.row_cost(state.best).tokens else []


def shorter_wording(state: Search, runtime: NodeRuntime) -> Iterator[Draft]:
    """Ask the optimizer to say the best candidate's passages in fewer words."""
    wordy = wordy_passages(state, runtime)
    ask = shorten(state.setup.description, [change.find for change in wordy])
    if not (reply := runtime.optimizer.ask(ask)):
        return
    changes = [
        change.but(replace=text)
        for change, text in zip(wordy, reply.passages, strict=True)
        if 0 < len(text) < len(change.find)
    ]
    prompts, made = edited(state.best, changes, runtime.guards)
    if made:
        yield Draft(state.best, prompts, "shorter wording", changes=made)


def can_score_a_trim(move: Move, state: Search, runtime: NodeRuntime) -> bool:
    """Whether the move's candidate could be scored on all of the starting prompt's rows."""
    drop = next_drop(state, runtime) if move.stage == "drop" else None
    trimmed = _candidate(drop.prompts, state) if drop else state.best
    scoring = runtime.row_cost(trimmed) * state.baseline.rows
    writing = state.setup.costs.optimizer * NEEDS[move.proposer].optimizer_calls
    return runtime.allowance(trimmed).allow(writing + scoring)


def removed_passages(baseline: Prompts, returned: Prompts) -> Iterator[str]:
    """The starting prompts' passages and examples that the returned ones no longer have."""
    for name, prompt in baseline.items():
        new = returned[name]
        kept = {part.text for part in parts_of(new)}
        parts = [part for part in parts_of(prompt) if part.text not in kept]
        yield from passages_of(prompt, [part for part in parts if not new.says(part.text)])


def _unprotected(prompt: Prompt, locked: Collection[str]) -> list[Part]:
    """The parts that neither say how to answer nor hold any of a locked passage."""
    parts, is_introduced = [], False
    for part in parts_of(prompt):
        states_format = bool(part.span and AnswerFormat(part.text, ()).stated)
        is_format = states_format or is_introduced or _is_format_heading(part.heading)
        if not is_format and not _is_locked(prompt, part, locked):
            parts.append(part)
        is_introduced = states_format and part.text.endswith(":")
    return parts


def _is_format_heading(heading: str) -> bool:
    is_lead_in = heading.endswith(":") and AnswerFormat(heading, ()).stated
    return not heading.startswith("</") and bool(is_lead_in or _FORMAT_HEADING.search(heading))


def _is_locked(prompt: Prompt, part: Part, locked: Collection[str]) -> bool:
    if not part.span:
        return any(passage in part.text for passage in locked)
    message = prompt.source[part.message]
    spellings = [text for each in locked for text in (each, prompt.syntax(message).escape(each))]
    found = [each for text in spellings for each in re.finditer(re.escape(text), message.content)]
    return any(each.start() < part.span.end and part.span.start < each.end() for each in found)


def _droppable(prompt: Prompt, locked: Collection[str]) -> list[Part]:
    """The parts that may be dropped. The opening sentence stays, since it states the task."""
    opening = [part for part in parts_of(prompt) if part.span][:1]
    return [part for part in _unprotected(prompt, locked) if part not in opening]


def _largest_drop(state: Search, cost: _Cost) -> Draft | None:
    drops = []
    for name, prompt in state.best.prompts.items():
        parts = _droppable(prompt, state.setup.locked)
        drops += _untried(name, parts, _needed(name, parts, state), state, cost)
    return max(drops, key=lambda drop: drop.saving).draft if drops else None


def _needed(name: str, parts: Sequence[Part], state: Search) -> list[set[str]]:
    """For each drop that failed, those of its parts that remain. They cannot all go."""
    remaining = {part.text for part in parts}
    failed = [
        {change.find for change in each.changes if change.prompt == name} & remaining
        for each in state.candidates
        if each.stage == "drop" and each.status in ("passed over", "rejected")
    ]
    return list(filter(None, failed))


def _untried(
    name: str,
    parts: Sequence[Part],
    needed: Sequence[set[str]],
    state: Search,
    cost: _Cost,
) -> list[_Drop]:
    texts = {part.text for part in parts}
    if parts and not any(each <= texts for each in needed):
        with suppress(EditError):
            drop = _dropping(name, parts, state, cost)
            if drop.saving >= SMALLEST_SAVING:
                return [drop]
            # A prompt that is too short for the provider's cache can cost more than a longer one.
            if drop.saving >= 0:
                return []
    halves = _halves(parts) if len(parts) > 1 else ()
    return [drop for half in halves for drop in _untried(name, half, needed, state, cost)]


def _dropping(name: str, parts: Sequence[Part], state: Search, cost: _Cost) -> _Drop:
    best = state.best
    prompts = best.prompts | {name: without_parts(best.prompts[name], parts)}
    saving = 1 - cost(_candidate(prompts, state)) / cost(best)
    changes = [Change(prompt=name, find=part.text, replace="") for part in parts]
    tokens = sum(tokens_in(part.text) for part in parts)
    opening = " ".join(parts[0].text.split()[:6])
    origin = f"about {tokens:,.0f} tokens dropped, from '{opening}'"
    return _Drop(Draft(best, prompts, origin, changes=changes), saving)


def _candidate(prompts: Prompts, state: Search) -> Candidate:
    """A child of the best candidate, so that its cost can be estimated."""
    return Candidate(id=len(state.candidates), prompts=dict(prompts), parent=state.best_id)


def _halves(parts: Sequence[Part]) -> tuple[Sequence[Part], Sequence[Part]]:
    """Divide at the strongest break, and among those at the one nearest the middle."""
    lengths = list(accumulate(len(part.text) for part in parts))

    def awkwardness(at: int) -> tuple[Break, float]:
        return parts[at].after, abs(lengths[at - 1] - lengths[-1] / 2)

    at = min(range(1, len(parts)), key=awkwardness)
    return parts[:at], parts[at:]
