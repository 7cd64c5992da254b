"""Scoring: the only way for a candidate to become the best so far."""

from collections.abc import Sequence

from burnish.nodes.batches import score_in_batches
from burnish.nodes.lab import Lab
from burnish.nodes.race import race, score_in_full
from burnish.nodes.standing import gain_over, highest
from burnish.state.candidate import Candidate
from burnish.state.search import Search, Update


def score_seed(state: Search, lab: Lab) -> Update:
    """Learn how the starting prompt does. The paper's recipe leaves that to `verify`."""
    if state.recipe.scoring == "batch":
        return {}
    rows = state.dev_rows
    if not lab.purse.affords(lab.purse.bill([state.seed], rows)):
        rows = rows[: lab.purse.shortest_race]
    [seed] = lab.evaluate([state.seed], rows)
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
        winner, scored = race(state, lab)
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
