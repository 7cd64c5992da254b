"""Selectors, replayed on tables with no model."""

from statistics import fmean

import pytest

from burnish.recipes.catalog import RECIPES
from burnish.recipes.selectors import selector_for
from burnish.selection.batches import BatchScoring
from burnish.selection.final_test import conclude, settled_gain, stage_sizes
from burnish.selection.full_scoring import FullScoring
from burnish.selection.objective import Objective
from burnish.selection.selector import Contest
from burnish.selection.strata import estimated_gain, leads_clearly, stratum_weights
from burnish.state.candidate import Candidate
from burnish.state.results import Entry, Results
from burnish.state.usage import Limits
from tests.tables import IDS, RIGHT, ROWS, WRONG, draw_table, entrant, replay

HALVING = selector_for(RECIPES["auto"])


def adoption_rate(accuracies, costs, calls=None, trials=100):
    entrants = [entrant(number, cost) for number, cost in enumerate(costs)]
    tables = (draw_table(accuracies, 160, seed) for seed in range(trials))
    return fmean(replay(HALVING, table, entrants, calls)[0] == 1 for table in tables)


def test_a_gain_of_ten_points_is_nearly_always_adopted():
    assert adoption_rate([0.6, 0.7], [100, 150], calls=64) > 0.85


def test_a_slightly_shorter_prompt_that_is_five_points_worse_seldom_is():
    assert adoption_rate([0.6, 0.55], [100, 99]) < 0.15


def test_the_worse_half_stops_and_the_rest_meet_the_same_rows():
    table = [[row % 10 < level for row in range(200)] for level in (5, 1, 2, 8, 7)]

    winner, results = replay(HALVING, table)

    assert winner == 3
    assert [len(results.of(each)) for each in (1, 2)] == [32, 32]
    assert set(results.of(1)) == set(results.of(2)) < set(results.of(4)) <= set(results.of(3))


def test_a_leader_wins_though_the_budget_cuts_its_race_short():
    table = [[row % 10 < level for row in range(200)] for level in (4, 6, 4)]

    winner, results = replay(HALVING, table, calls=40)

    assert (winner, len(results.entries)) == (1, 200 + 40)


@pytest.mark.parametrize(
    ("cost", "mended", "wins"), [(800, 4, False), (800, 14, True), (50, 0, True)]
)
def test_length_has_a_price(cost, mended, wins):
    table = [[row >= 20 for row in range(200)], [row >= 20 or row < mended for row in range(200)]]

    winner, _ = replay(HALVING, table, [entrant(0), entrant(1, cost)])

    assert (winner == 1) == wins


def test_a_strong_prompts_few_failures_are_met_in_the_first_round():
    table = [[row < 196 for row in range(200)], [True] * 200]

    winner, results = replay(HALVING, table, calls=32)

    assert winner == 1
    assert set(IDS[196:200]) <= set(results.of(1))


def test_weights_give_failures_their_true_share():
    known = dict(zip(IDS, [0.0] * 10 + [1.0] * 90, strict=False))

    weights = stratum_weights(IDS[:20], known, {})

    assert sum(weights[:10]) / sum(weights) == pytest.approx(0.1)


def test_undoing_an_edit_is_not_favoured_by_the_failures_that_the_edit_learned_from():
    """The edit mends 40 rows and breaks 30. With half of the 40 closed, it seems to lose."""
    closed = frozenset(IDS[:20])
    failed_by = {0: IDS[:40], 1: IDS[40:70], 2: IDS[:40]}
    lineage = [
        Candidate(id=1, prompts={}, parent=0, learned_from=closed),
        Candidate(id=0, prompts={}),
    ]
    results = Results(
        Entry(candidate, row, WRONG if row in failed else RIGHT)
        for candidate, failed in failed_by.items()
        for row in IDS[:100]
        if candidate == 0 or row not in closed
    )
    objective = Objective("choice", dict(zip(IDS, ROWS, strict=True)))

    assert objective.gain(results, 2, 1) > 0
    assert estimated_gain(objective, results, 1, lineage[1:]) == pytest.approx(0.1)
    assert estimated_gain(objective, results, 2, lineage) == pytest.approx(-0.1)


@pytest.mark.parametrize(("failing", "rows_met"), [(2, 96), (10, 200)])
def test_a_prompt_is_scored_alone_until_it_has_enough_failures(failing, rows_met):
    objective = Objective("choice", dict(zip(IDS[:200], ROWS, strict=False)))
    contest, results = Contest(entrant(0), (), objective, most_rows=200), Results()

    while trials := HALVING.next_trials(contest, results, Limits()):
        for row in trials[0].rows:
            results.add(Entry(0, row, RIGHT if IDS.index(row) % failing else WRONG))

    assert len(results.of(0)) == rows_met


@pytest.mark.parametrize("selector", [HALVING, FullScoring(), BatchScoring(5, 3)])
def test_no_one_is_scored_on_a_row_that_any_entrant_learned_from(selector):
    first, second = frozenset(IDS[:30]), frozenset(IDS[50:60])
    entrants = [entrant(0), entrant(1, learned_from=first), entrant(2, learned_from=second)]

    _, results = replay(selector, draw_table([0.5, 0.7, 0.7], 100, 0), entrants)

    assert results.of(1)
    assert not (first | second) & {*results.of(1), *results.of(2)}


def test_full_scoring_takes_the_best_draw_of_the_design_with_the_best_mean():
    table = [[row < right for row in range(100)] for right in (50, 90, 10, 60, 70)]
    groups = ["", "erratic", "erratic", "steady", "steady"]
    entrants = [entrant(number, group=group) for number, group in enumerate(groups)]

    assert replay(FullScoring(), table, entrants)[0] == 4
    assert replay(FullScoring(), table[:3], entrants[:3])[0] == 0


def test_batch_scoring_stops_a_candidate_at_its_first_miss_and_adopts_a_lone_one_unscored():
    table = [[False] * 50, [False] * 50, [True] * 50]

    winner, results = replay(BatchScoring(5, 3), table)

    assert (winner, len(results.of(1)), len(results.of(2))) == (2, 5, 15)
    winner, results = replay(BatchScoring(5, 3), table[:2])
    assert (winner, len(results.of(1))) == (1, 0)


def search_and_test(accuracies, pool, test, seed):
    """A race, and then the staged test of its winner on rows that the race never saw."""
    table = draw_table(accuracies, pool + test, seed)
    entrants = [entrant(number, 100 + 50 * number) for number in range(len(table))]
    winner, results = replay(HALVING, table, entrants, calls=200, rows=pool)
    objective = Objective("choice", dict(zip(IDS, ROWS, strict=True)))
    led = leads_clearly(objective, results, winner, Candidate(id=0, prompts={}))
    for size in stage_sizes(test):
        rows = ROWS[pool : pool + size]
        before, after = (
            [RIGHT if right else WRONG for right in table[each][pool : pool + size]]
            for each in (0, winner)
        )
        if size < test and settled_gain("choice", rows, before, after) is not None:
            break
    keys = {"goal": "accuracy", "margin": 0.05, "classes": False, "led_search": led}
    return conclude("choice", rows, before, after, planned=test, cost_ratio=1 + winner / 2, **keys)


def test_where_nothing_helps_gains_are_not_claimed_and_dearer_prompts_not_returned():
    """A false-gain rate of 15% would pass this less than once in a million times."""
    conclusions = [search_and_test([0.6] * 4, 100, 100, seed) for seed in range(300)]

    assert sum(each.verdict == "improved" for each in conclusions) <= 15
    assert sum(each.verdict != "unchanged" for each in conclusions) <= 30


def test_a_gain_of_six_points_is_usually_found_and_proven_on_a_thousand_rows():
    conclusions = [search_and_test([0.6, 0.66], 200, 500, seed) for seed in range(200)]

    assert sum(each.verdict == "improved" for each in conclusions) >= 140
