"""Tables of candidates by rows, for replaying a selector with no model."""

from random import Random

from burnish.selection.objective import Objective
from burnish.selection.selector import Contest, Entrant
from burnish.state.example import Example
from burnish.state.results import Entry, Results, RowResult
from burnish.state.usage import Limits, Usage

RIGHT = RowResult(score=1, answer="right")
WRONG = RowResult(score=0, answer="wrong")
ROWS = [Example(inputs={"text": f"row {number}"}, answers=("right",)) for number in range(700)]
IDS = [row.id for row in ROWS]


def draw_table(accuracies, rows, seed):
    """A row's difficulty is fixed, and each candidate draws a quarter of them afresh."""
    rng = Random(seed)
    difficulty = [rng.random() for _ in range(rows)]
    return [
        [(rng.random() if rng.random() < 0.25 else luck) < accuracy for luck in difficulty]
        for accuracy in accuracies
    ]


def entrant(number, cost=100, **keys):
    return Entrant(number, Usage(calls=1, input_tokens=cost), cost, **keys)


def replay(selector, table, entrants=None, calls=None, rows=None):
    """Play a contest in which candidate 0 has met every row. Gives the winner and the results."""
    ids = IDS[: rows or len(table[0])]
    place = {row: at for at, row in enumerate(ids)}
    best, *challengers = entrants or [entrant(number) for number in range(len(table))]
    results = Results(Entry(0, row, RIGHT if table[0][place[row]] else WRONG) for row in ids)
    contest = Contest(
        best=best,
        challengers=tuple(challengers),
        objective=Objective("choice", dict(zip(ids, ROWS, strict=False))),
        most_rows=len(ids),
        known={row: result.score for row, result in results.of(0).items()},
    )
    left = Limits(calls=calls)
    while trials := selector.next_trials(contest, results, left):
        for trial in trials:
            left = left.less(Usage(calls=1 if trial.in_one_call else len(trial.rows)))
            for row in trial.rows:
                right = table[trial.candidate][place[row]]
                results.add(Entry(trial.candidate, row, RIGHT if right else WRONG))
    return selector.best(contest, results), results
