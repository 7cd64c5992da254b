import numpy as np
import pytest

from burnish.scoring.racing import Racer, winner
from burnish.scoring.statistics import compare


@pytest.mark.parametrize(("wins", "losses", "p"), [(5, 0, 1 / 32), (4, 0, 1 / 16), (7, 1, 9 / 256)])
def test_the_permutation_test_is_exact_for_right_or_wrong_scores(wins, losses, p):
    before = [0] * wins + [1] * losses + [1] * 20
    after = [1] * wins + [0] * losses + [1] * 20

    assert compare(before, after, seed=0).p_value == pytest.approx(p)


def test_graded_scores_are_permuted_too():
    assert compare([0] * 4, [0.1, 0.2, 0.3, -0.05], seed=0).p_value == pytest.approx(2 / 16)


@pytest.mark.parametrize(
    ("rows", "fixed", "broken"), [(20, 0.1, 0.02), (60, 0.4, 0.05), (50, 0.1, 0.1)]
)
def test_the_interval_covers_the_true_gain_nine_times_in_ten(rows, fixed, broken):
    rng = np.random.default_rng(0)
    draws = rng.choice([1, -1, 0], (300, rows), p=[fixed, broken, 1 - fixed - broken])
    intervals = [compare(draw < 0, (draw > 0) * 1.0, seed=0).interval for draw in draws]

    assert 0.86 <= np.mean([low <= fixed - broken <= high for low, high in intervals]) <= 0.99


def test_on_a_tie_the_shorter_prompt_wins_and_a_longer_one_needs_a_clear_lead():
    scores = [1] * 10 + [0] * 10
    holder = Racer(0, scores, length=100)

    def winning(*challengers, rows_left=0):
        return winner(holder, challengers, len(challengers), rows_left).id

    assert winning(Racer(1, scores[::-1], length=99)) == 1
    assert winning(Racer(1, scores[::-1], length=99), rows_left=8) == 0
    assert winning(Racer(1, [1, *scores[:-1]], length=101)) == 0
    ahead = [1, 1, 1, *scores[:-3]]
    assert winning(Racer(1, ahead, length=300), Racer(2, ahead, length=200)) == 2
