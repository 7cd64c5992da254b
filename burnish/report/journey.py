"""How the search went: who led, and what each stage added."""

from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from burnish.runs.history import History, Step
from burnish.selection.objective import Objective


class Lead(NamedTuple):
    tokens: int
    """The run's spending when this candidate took the lead."""
    score: float


class Ascent(NamedTuple):
    leads: list[Lead]
    shared_rows: int
    """The rows behind every score. With none, each leader is scored on rows of its own."""
    tokens: int
    """The spending at the end of the search."""


@dataclass
class StageTotal:
    name: str
    candidates: int = 0
    new_leaders: int = 0
    tokens: int = 0
    gain: float | None = 0.0
    """The sum of each new leader's lead over the last. None if one of them was not measured."""


def ascent(history: History) -> Ascent:
    """Leaders meet different rows, so all of them are scored on the rows that they share."""
    state, steps = history.state, _search_steps(history)
    objective = Objective(state.setup.metric, history.pool)
    firsts = [next(reign) for _, reign in groupby(steps, lambda step: step.best)]
    scored = [(step, each) for step in firsts if (each := state.candidates[step.best]).rows]
    met = [set(history.results.of(each.id)) for _, each in scored]
    shared = set.intersection(*met) if met and state.recipe.scoring != "batch" else set()
    leads = [
        Lead(step.tokens, objective.score(history.results, each.id, sorted(shared) or None))
        for step, each in scored
    ]
    return Ascent(leads, len(shared), steps[-1].tokens)


def stage_totals(history: History) -> list[StageTotal]:
    """In the order of first entry. A stage that ran in several laps is counted once."""
    state = history.state
    objective = Objective(state.setup.metric, history.pool)
    totals: dict[str, StageTotal] = {}
    for last, step in pairwise(_search_steps(history)):
        name = step.stage or ("review" if totals.keys() - {"seed"} else "seed")
        total = totals.setdefault(name, StageTotal(name))
        total.candidates += step.candidates - last.candidates
        total.tokens += step.tokens - last.tokens
        if step.best != last.best:
            total.new_leaders += 1
            gain = objective.gain(history.results, step.best, last.best)
            # Batches draw their rows afresh, so two leaders share a row only by accident.
            if gain is None or total.gain is None or state.recipe.scoring == "batch":
                total.gain = None
            else:
                total.gain += gain
    return [each for each in totals.values() if each.tokens or each.candidates or each.new_leaders]


def _search_steps(history: History) -> list[Step]:
    return [step for step in history.steps[: history.step + 1] if step.node != "verify"]
