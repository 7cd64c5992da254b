"""The staged final test and its verdicts. Every rate here is simulated, and seeded."""

from collections import Counter

import numpy as np
import pytest

from burnish.selection.final_test import compare_verdict, conclude, settled_gain, stage_sizes
from burnish.selection.lost_classes import lost_classes
from burnish.selection.statistics import compare
from tests.grades import (
    classified,
    counted,
    drawn,
    labelled,
    noisy,
    rate,
)


def final_test(data, metric="exact", *, classes=False, cost_ratio=1.0, goal="accuracy", **keys):
    """The conclusion of the staged test, and the rows that it used."""
    planned = len(data[0])
    for size in stage_sizes(planned):
        seen = [each[:size] for each in data]
        if size < planned and settled_gain(metric, *seen) is not None:
            break
    settings = {"cost_ratio": cost_ratio, "goal": goal, "margin": 0.05, "classes": classes}
    return conclude(metric, *seen, planned=planned, **settings, **keys), size


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_interval_the_test_and_the_verdict_always_agree(rng):
    verdicts = Counter()
    for size in rng.choice([1, 2, 5, 12, 30, 70, 160], 100):
        for metric, data in [
            ("exact", drawn(rng, size, 0.25, 0.1)),
            ("f1", noisy(rng, size, gain=0.02)),
            ("balanced_accuracy", classified(rng, size, [8, 2, 1], 0.6, 0.8)),
            ("macro_f1", classified(rng, size, [8, 2, 1], 0.6, 0.8)),
        ]:
            conclusion, _ = final_test(data, metric)
            verdicts[metric, conclusion.verdict] += 1
            assert (conclusion.verdict == "improved") == (conclusion.comparison.p_value <= 0.05)
            for comparison in (compare(metric, *data), conclusion.comparison):
                low, high = comparison.interval
                assert low <= comparison.gain <= high
                assert (low > 0) == (comparison.p_value <= 0.05)

    assert len(verdicts) == 12


def test_the_stages_are_few_and_end_at_the_last_row():
    assert stage_sizes(50) == [50]
    assert stage_sizes(100) == [40, 100]
    assert stage_sizes(5000) == [40, 100, 250, 5000]


EQUAL_PROMPTS = {
    "8 rows": ("exact", lambda rng: drawn(rng, 8, 0.4, 0.4)),
    "400 rows": ("exact", lambda rng: drawn(rng, 400, 0.11, 0.11)),
    "6 graded rows": ("f1", lambda rng: noisy(rng, 6)),
    "60 graded rows": ("f1", lambda rng: noisy(rng, 60)),
    "a rare class": ("balanced_accuracy", lambda rng: classified(rng, 60, [9, 1], 0.7, 0.7)),
    "many classes": ("macro_f1", lambda rng: classified(rng, 60, range(1, 13), 0.7, 0.7)),
}


@pytest.mark.parametrize("case", EQUAL_PROMPTS)
def test_an_equal_prompt_is_seldom_improved_and_if_dearer_seldom_returned(rng, case):
    """A true rate of 15% would pass either check less than once in 100 seeds."""
    metric, draw = EQUAL_PROMPTS[case]
    conclusions = [final_test(draw(rng), metric, cost_ratio=3)[0] for _ in range(300)]

    assert rate(each.verdict == "improved" for each in conclusions) <= 0.05
    assert rate(each.verdict != "unchanged" for each in conclusions) < 0.10


@pytest.mark.parametrize("case", EQUAL_PROMPTS)
def test_equal_prompts_are_seldom_called_better_or_worse(rng, case):
    metric, draw = EQUAL_PROMPTS[case]
    verdicts = Counter(compare_verdict(compare(metric, *draw(rng)), 0.05) for _ in range(200))

    assert verdicts["better"] <= 10
    assert verdicts["worse"] <= 10


@pytest.mark.parametrize(("size", "fixed"), [(20, 0), (50, 0), (65, 0), (100, 0.01), (400, 0.05)])
def test_a_prompt_that_is_worse_by_the_margin_is_seldom_called_as_good(rng, size, fixed):
    trials = [drawn(rng, size, fixed, fixed + 0.05) for _ in range(200)]
    verdicts = [final_test(data, cost_ratio=0.5, goal="cost")[0].verdict for data in trials]
    comparisons = [compare("exact", *data) for data in trials]

    assert rate(verdict == "cheaper" for verdict in verdicts) <= 0.05
    assert rate(compare_verdict(each, 0.05) == "equivalent" for each in comparisons) <= 0.05


def test_a_gain_of_six_points_is_usually_proven_on_500_rows(rng):
    conclusions = [final_test(drawn(rng, 500, 0.14, 0.08))[0] for _ in range(200)]

    assert rate(each.verdict == "improved" for each in conclusions) >= 0.78


@pytest.mark.parametrize(
    ("fixed", "broken", "verdict"), [(0.3, 0.05, "improved"), (0.05, 0.3, "unchanged")]
)
def test_a_large_difference_stops_the_test_by_the_second_look(rng, fixed, broken, verdict):
    runs = [final_test(drawn(rng, 500, fixed, broken)) for _ in range(100)]

    assert rate(size <= 100 for _, size in runs) >= 0.85
    assert {conclusion.verdict for conclusion, _ in runs} == {verdict}


@pytest.mark.parametrize(
    ("counts", "cost_ratio", "goal", "verdict", "recommendation"),
    [
        ((9, 0, 41), 3.0, "accuracy", "improved", "ship"),
        ((9, 0, 41), 0.5, "cost", "improved", "ship"),
        ((9, 0, 41), 3.0, "cost", "unchanged", "keep"),
        ((4, 2, 44), 1.0, "accuracy", "unproven", "test_more"),
        ((4, 2, 44), 3.0, "accuracy", "unchanged", "test_more"),
        ((4, 0, 46), 3.0, "accuracy", "unproven", "test_more"),
        ((2, 4, 44), 1.0, "accuracy", "unchanged", "keep"),
        ((0, 0, 75), 0.5, "accuracy", "cheaper", "ship"),
        ((0, 0, 75), 0.97, "cost", "unchanged", "keep"),
        ((0, 0, 20), 0.5, "accuracy", "unchanged", "test_more"),
        ((0, 0, 20), 0.5, "cost", "unproven", "test_more"),
        ((1, 2, 47), 0.5, "cost", "unproven", "test_more"),
        ((0, 9, 41), 0.5, "cost", "unchanged", "keep"),
        ((0, 0, 0), 0.5, "cost", "unchanged", "keep"),
    ],
)
def test_the_verdict_weighs_evidence_and_cost(counts, cost_ratio, goal, verdict, recommendation):
    conclusion, size = final_test(counted(*counts), cost_ratio=cost_ratio, goal=goal)

    assert (conclusion.verdict, conclusion.recommendation) == (verdict, recommendation)
    assert ((conclusion.examples_needed or 0) > size) == (recommendation == "test_more")


@pytest.mark.parametrize(
    ("counts", "cost_ratio", "alone", "with_the_search"),
    [
        ((4, 3, 43), 1.01, "unchanged", "unproven"),
        ((3, 3, 44), 1.01, "unchanged", "unchanged"),
        ((6, 2, 42), 3.0, "unchanged", "unproven"),
        ((4, 3, 43), 3.0, "unchanged", "unchanged"),
    ],
)
def test_a_clear_lead_in_the_search_eases_the_return_but_proves_nothing(
    counts, cost_ratio, alone, with_the_search
):
    verdicts = [
        final_test(counted(*counts), cost_ratio=cost_ratio, led_search=led)[0].verdict
        for led in (False, True)
    ]

    assert verdicts == [alone, with_the_search]


def test_the_rows_asked_for_are_enough_to_show_a_tie_cheaper():
    needed = final_test(counted(0, 0, 20), cost_ratio=0.5, goal="cost")[0].examples_needed

    assert final_test(counted(0, 0, needed), cost_ratio=0.5, goal="cost")[0].verdict == "cheaper"


@pytest.mark.parametrize("cost_ratio", [0.5, 1])
@pytest.mark.parametrize("frauds", [1, 2, 8])
def test_a_prompt_that_always_gives_one_answer_is_not_returned(frauds, cost_ratio):
    golds = ["fraud"] * frauds + ["ok"] * 70
    data = labelled(golds, ["fraud"] * (frauds + 20) + ["ok"] * 50, ["ok"] * len(golds))
    conclusion, _ = final_test(data, "choice", classes=True, cost_ratio=cost_ratio)

    assert final_test(data, "choice")[0].verdict == "improved"
    assert conclusion.verdict == "unchanged"
    assert '"fraud"' in conclusion.reason


@pytest.mark.parametrize("shares", [[1] * 77, [1 / rank for rank in range(1, 31)]])
def test_rare_classes_lost_by_chance_seldom_block_a_real_gain(rng, shares):
    trials = (classified(rng, 140, shares, 0.6, 0.8) for _ in range(200))

    assert rate(bool(final_test(data, classes=True)[0].reason) for data in trials) <= 0.05


@pytest.mark.parametrize("size", [32, 100])
def test_a_prompt_that_finds_many_more_classes_may_lose_a_small_one(rng, size):
    def trial():
        golds = [f"class {each}" for each in rng.integers(77, size=size)]
        luck = {gold: rng.random() for gold in golds}
        before = [gold if luck[gold] < 0.3 else "other" for gold in golds]
        after = [gold if 0.03 < luck[gold] < 0.8 else "other" for gold in golds]
        return lost_classes(*labelled(golds, before, after))

    assert rate(bool(trial()) for _ in range(200)) <= 0.03


@pytest.mark.parametrize(("frauds", "verdict"), [(4, "improved"), (5, "unchanged")])
def test_no_number_of_new_classes_makes_up_for_a_well_known_one(frauds, verdict):
    new = [f"class {number}" for number in range(30)]
    golds = ["fraud"] * frauds + new
    data = labelled(golds, ["fraud"] * len(golds), [new[0]] * frauds + new)

    assert final_test(data, "choice", classes=True)[0].verdict == verdict
