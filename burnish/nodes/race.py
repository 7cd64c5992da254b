"""Running the pending candidates against the leader: in a race, or on every row."""

from collections.abc import Sequence

from burnish.nodes.lab import Lab
from burnish.nodes.standing import as_racer
from burnish.scoring import racing
from burnish.state.candidate import Candidate
from burnish.state.search import Search


def race(state: Search, lab: Lab) -> tuple[int, list[Candidate]]:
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
        if not met:
            break
        holder, *challengers = (as_racer(state, each, met) for each in field)
        rows_left = len(rows[end:])
        alive = racing.survivors(holder, challengers, rows_left)
        field = [scored[racer.id] for racer in (holder, *alive)]
        if end >= min(len(rows), purse.shortest_race):
            winner = racing.winner(holder, alive, len(scored) - 1, rows_left).id
            if racing.decided(holder, alive):
                break
    return winner, list(scored.values())


def score_in_full(state: Search, lab: Lab) -> list[Candidate]:
    """The leader and as many pending candidates as the budget allows, on every development row."""
    rows = state.rows_open_to(state.best, *state.pending)[: state.setup.dev_size]
    return lab.evaluate(_entrants(state, lab, rows), rows)


def _entrants(state: Search, lab: Lab, rows: Sequence[int]) -> list[Candidate]:
    """The leader, then each pending candidate that the budget can see through these rows."""
    field = [state.best]
    for candidate in state.pending:
        if lab.purse.affords(lab.purse.bill([*field, candidate], rows), *field, candidate):
            field.append(candidate)
    return field
