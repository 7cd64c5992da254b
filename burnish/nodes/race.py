"""Running the pending candidates against the leader: in a race, or on every row."""

from collections.abc import Sequence

from burnish.nodes.answer_format import keeps_structure
from burnish.nodes.lab import Lab
from burnish.nodes.standing import as_racer
from burnish.scoring import racing
from burnish.state.candidate import Candidate
from burnish.state.search import Search


def race(state: Search, lab: Lab) -> tuple[int, list[Candidate]]:
    """Everyone meets the same rows, block by block, and whoever falls behind stops."""
    purse, block = lab.purse, state.recipe.block_size
    field = _entrants(state, lab, purse.shortest_race)
    course = _course(state, field)
    rows = [*course, *_extra_time(state, field)]
    ends = [*range(block, len(course), block), *range(len(course), len(rows) + block, block)]
    scored = {each.id: each for each in field}
    winner = state.leader
    for end in ends:
        if len(field) == 1 or not purse.affords(purse.bill(field, rows[:end]), *field):
            break
        field = lab.evaluate(field, rows[:end])
        scored |= {each.id: each for each in field}
        met = [row for row in rows[:end] if all(row in each.marks for each in field)]
        if not met:
            break
        holder = as_racer(state, field[0], met)
        challengers = [
            as_racer(state, each, met) for each in field[1:] if keeps_structure(state, each)
        ]
        rows_left = len(course[end:])
        alive = racing.survivors(holder, challengers, rows_left)
        field = [scored[racer.id] for racer in (holder, *alive)]
        if end >= min(len(course), purse.shortest_race):
            winner = racing.winner(holder, alive, len(scored) - 1, rows_left).id
            too_close = winner == holder.id and racing.promising(holder, alive)
            if racing.decided(holder, alive) or not (rows_left or too_close):
                break
    return winner, list(scored.values())


def score_in_full(state: Search, lab: Lab) -> list[Candidate]:
    """The leader and as many pending candidates as the budget allows, on every development row."""
    field = _entrants(state, lab, state.setup.dev_size)
    return lab.evaluate(field, _course(state, field))


def _entrants(state: Search, lab: Lab, distance: int) -> list[Candidate]:
    """The leader, then each pending candidate that the budget can see through this many rows."""
    field = [state.best]
    for candidate in state.pending:
        widened = [*field, candidate]
        rows = _course(state, widened)
        # With little data, several sets of examples could leave no rows to compare them on.
        has_room = len(field) == 1 or len(rows) >= min(state.setup.dev_size, len(state.pool) // 2)
        if has_room and lab.purse.affords(lab.purse.bill(widened, rows[:distance]), *widened):
            field = widened
    return field


def _course(state: Search, field: Sequence[Candidate]) -> list[int]:
    return state.rows_open_to(*field)[: state.setup.dev_size]


def _extra_time(state: Search, field: Sequence[Candidate]) -> list[int]:
    """Rows to settle a close race on. Those that the leader has met may have taught its rivals."""
    size = state.setup.dev_size
    unmet = [row for row in state.rows_open_to(*field)[size:] if row not in state.best.marks]
    return [] if state.recipe.dev_size else unmet[:size]
