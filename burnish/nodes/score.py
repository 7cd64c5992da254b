"""Scoring: the only way for a candidate to become the best so far."""

from collections.abc import Sequence
from statistics import fmean

from burnish.nodes.batches import score_in_batches
from burnish.nodes.lab import Lab
from burnish.scoring import racing
from burnish.scoring.racing import Racer
from burnish.scoring.statistics import weighted_scores
from burnish.state.candidate import Candidate
from burnish.state.errors import InputError
from burnish.state.search import Search, Update


def score_seed(state: Search, lab: Lab) -> Update:
    """Learn how the starting prompt does, and what a call really costs."""
    if state.recipe.scoring == "batch":
        return {}
    first = state.dev_rows[: lab.purse.shortest_race]
    [seed] = lab.evaluate([state.seed], first)
    _require_replies(state, seed)
    if lab.purse.affords(lab.purse.bill([seed], state.dev_rows), seed):
        [seed] = lab.evaluate([seed], state.dev_rows)
    return {"candidates": state.with_changed(seed.but(tokens_spent=lab.purse.spent.tokens))}


def score(state: Search, lab: Lab) -> Update:
    """Judge the pending candidates against the leader, in the recipe's way."""
    if not state.pending:
        return {}
    if state.recipe.scoring == "batch":
        winner, scored = score_in_batches(state, lab)
    elif state.recipe.scoring == "full":
        scored = score_in_full(state, lab)
        winner = highest(state, state.best.id, scored)
    else:
        winner, scored = _race(state, lab)
    return conclude(state, lab, winner, scored)


def score_edit(state: Search, lab: Lab) -> Update:
    """A reviewer's last word deserves a race even when the search has spent its effort."""
    lab.purse.stretch()
    update = score(state, lab)
    if update.get("leader") == state.pending[0].id:
        return update
    edit = update["candidates"][state.pending[0].id]
    if edit.gain is None:
        return update | {"problem": "The cap leaves nothing to score your edit with. Raise it."}
    return update | {"problem": f"Your edit did not beat the finalist ({edit.gain:+.0%})."}


def measure(state: Search, lab: Lab) -> Update:
    """Score in full, and leave the choice to the next node."""
    return conclude(state, lab, state.leader, score_in_full(state, lab))


def conclude(state: Search, lab: Lab, winner: int, scored: Sequence[Candidate]) -> Update:
    candidates = state.with_changed(*scored)
    holder = candidates[state.leader]
    for each in candidates:
        if each.pending or each.id == winner != state.leader:
            adopted = each.id == winner or each.status == "adopted"
            candidates[each.id] = each.but(
                status="adopted" if adopted else "passed over",
                gain=gain_over(state, each, holder),
                tokens_spent=lab.purse.spent.tokens,
            )
    last_gain = state.last_gain if winner == state.leader else state.moves
    return {"candidates": candidates, "leader": winner, "last_gain": last_gain}


def score_in_full(state: Search, lab: Lab) -> list[Candidate]:
    """The leader and as many pending candidates as the budget allows, on every development row."""
    rows = state.rows_open_to(state.best, *state.pending)[: state.setup.dev_size]
    return lab.evaluate(_entrants(state, lab, rows), rows)


def highest(state: Search, holder: int, scored: Sequence[Candidate]) -> int:
    """The best of those that score strictly higher than the holder, or else the holder."""
    held = next(each for each in scored if each.id == holder)
    gains = {each.id: round(gain_over(state, each, held) or 0, 9) for each in scored}
    better = [each for each in scored if gains[each.id] > 0]
    return max(better, key=lambda each: (gains[each.id], -len(each.prompt.text)), default=held).id


def gain_over(state: Search, candidate: Candidate, rival: Candidate) -> float | None:
    rows = sorted(candidate.marks.keys() & rival.marks.keys())
    if not rows:
        return None
    return mean_on(state, candidate, rows) - mean_on(state, rival, rows)


def mean_on(state: Search, candidate: Candidate, rows: Sequence[int]) -> float:
    return fmean(_racer(state, candidate, rows).scores)


def _race(state: Search, lab: Lab) -> tuple[int, list[Candidate]]:
    """Everyone meets the same rows, block by block, and whoever falls behind stops."""
    purse, block = lab.purse, state.recipe.block_size
    rows = state.rows_open_to(state.best, *state.pending)[: state.setup.dev_size]
    field = _entrants(state, lab, rows[: purse.shortest_race])
    scored = {each.id: each for each in field}
    winner = state.leader
    for end in range(block, len(rows) + block, block):
        if len(field) == 1 or not purse.affords(purse.bill(field, rows[:end]), *field):
            break
        field = lab.evaluate(field, rows[:end])
        scored |= {each.id: each for each in field}
        met = [row for row in rows[:end] if all(row in each.marks for each in field)]
        holder, *challengers = (_racer(state, each, met) for each in field)
        alive = racing.survivors(holder, challengers, rows_left=len(rows[end:]))
        field = [scored[racer.id] for racer in (holder, *alive)]
        if end >= min(len(rows), purse.shortest_race) or not purse.affords(
            purse.bill(field, rows[: end + block]), *field
        ):
            winner = racing.winner(holder, alive).id if met else winner
            if racing.decided(holder, alive):
                break
    return winner, list(scored.values())


def _entrants(state: Search, lab: Lab, rows: Sequence[int]) -> list[Candidate]:
    """The leader, then each pending candidate that the budget can see through these rows."""
    field = [state.best]
    for candidate in state.pending:
        if lab.purse.affords(lab.purse.bill([*field, candidate], rows), *field, candidate):
            field.append(candidate)
    return field


def _racer(state: Search, candidate: Candidate, rows: Sequence[int]) -> Racer:
    graded = [(state.pool[row], candidate.marks[row]) for row in rows]
    scores = weighted_scores(state.setup.metric, graded)
    return Racer(candidate.id, scores, len(candidate.prompt.text))


def _require_replies(state: Search, seed: Candidate) -> None:
    """Stop before the budget goes on a model that says nothing."""
    marks, model = list(seed.marks.values()), state.setup.endpoints["model"]
    if marks and all(mark.cut_off and not mark.reply for mark in marks):
        raise InputError(
            f"{model.name} used all {model.output_limit:,} of its output tokens before it answered."
            " Raise max_tokens under model_options."
        )
