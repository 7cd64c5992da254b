"""Scores, intervals and comparisons. Every rate here is simulated, and seeded."""

from math import comb

import numpy as np
import pytest

from burnish.selection.aggregate import aggregate, row_changes
from burnish.selection.final_test import compare_verdict
from burnish.selection.statistics import compare, score_interval, subset_t_test
from burnish.state.example import Grade
from tests.grades import classified, counted, drawn, grade, labelled, rate, row, scored


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("choice", 4 / 6),
        ("balanced_accuracy", (3 / 4 + 1 / 2) / 2),
        ("macro_f1", (6 / 7 + 0.5) / 2),
    ],
)
def test_each_metric_has_its_textbook_value_and_a_weight_repeats_a_row(metric, expected):
    graded = list(zip(*labelled("aaaabb", "aaabbz"), strict=True))

    assert aggregate(metric, graded) == pytest.approx(expected)
    assert aggregate(metric, graded, [1, 1, 1, 3, 1, 2]) == pytest.approx(
        aggregate(metric, [*graded, graded[3], graded[3], graded[5]])
    )


def test_an_illegal_reply_predicts_no_class():
    graded = [(row("a"), grade("a", "a")), (row("b"), Grade(score=0, answer="a", legal=False))]

    assert aggregate("macro_f1", graded) == 0.5


@pytest.mark.parametrize("metric", ["choice", "balanced_accuracy", "macro_f1"])
def test_the_rows_changes_average_to_the_gain(rng, metric):
    for _ in range(20):
        data = classified(rng, 50, [10, 3, 1, 1], 0.6, 0.7)

        assert np.mean(row_changes(metric, *data)) == pytest.approx(compare(metric, *data).gain)


@pytest.mark.parametrize(("wins", "losses"), [(5, 0), (4, 0), (7, 1), (30, 18), (3, 3), (2, 6)])
def test_right_or_wrong_scores_get_the_sign_test(wins, losses):
    moved = wins + losses
    exact = sum(comb(moved, count) for count in range(wins, moved + 1)) / 2**moved

    assert compare("exact", *counted(wins, losses, 20)).p_value == pytest.approx(exact, rel=0.03)


def test_a_steady_graded_gain_has_a_narrow_interval(rng):
    changes = rng.normal(size=75)
    changes = 0.04 + 0.022 * (changes - changes.mean()) / changes.std()
    comparison = compare("f1", *scored([0.5] * 75, 0.5 + changes))

    assert comparison.interval == pytest.approx((0.036, 0.045), abs=0.003)
    assert comparison.p_value < 0.001


@pytest.mark.parametrize("last", [0.5, 0.501])
def test_twenty_ties_do_not_show_that_two_prompts_are_alike(last):
    comparison = compare("f1", *scored([0.5] * 20, [0.5] * 19 + [last]))

    assert comparison.interval == pytest.approx((-0.14, 0.14), abs=0.005)
    assert compare_verdict(comparison, 0.05) == "unclear"


@pytest.mark.parametrize(
    ("size", "fixed", "broken"), [(20, 0.1, 0.02), (60, 0.4, 0.05), (200, 0.1, 0.1)]
)
def test_the_interval_covers_the_true_gain(rng, size, fixed, broken):
    intervals = [compare("exact", *drawn(rng, size, fixed, broken)).interval for _ in range(200)]

    assert rate(low <= fixed - broken <= high for low, high in intervals) >= 0.89


@pytest.mark.parametrize(("right", "expected"), [(20, (0.861, 1)), (17, (0.656, 0.958))])
def test_one_score_gets_the_clopper_pearson_interval(right, expected):
    rows, _, grades = counted(right, 20 - right, 0)
    interval = score_interval("exact", list(zip(rows, grades, strict=True)))

    assert interval == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize(("metric", "truth"), [("balanced_accuracy", 0.8), ("macro_f1", 0.6613)])
def test_a_class_weighted_score_is_covered_by_its_interval(rng, metric, truth):
    samples = (classified(rng, 100, [9, 1], 0.8, 0.8)[:2] for _ in range(200))
    intervals = [score_interval(metric, list(zip(*each, strict=True))) for each in samples]

    assert rate(low <= truth <= high for low, high in intervals) >= 0.89


def test_the_subset_test_needs_twenty_rows_and_some_spread():
    assert subset_t_test([0, 0, 0, 1] * 5, [1] * 20) < 0.01
    assert subset_t_test([0] * 19, [1] * 19) is None
    assert subset_t_test([1] * 20, [1] * 20) is None
