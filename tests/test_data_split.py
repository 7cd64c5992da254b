"""The pool and the test split."""

import os
import subprocess
import sys
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from burnish.data.dataset import Dataset, Row
from burnish.data.load import load_dataset
from burnish.data.split import count_distinct, split
from burnish.state.task import Task


def sorted_by_class(*sizes):
    rows = [Row((f"{c} {n}",), (str(c),)) for c, size in enumerate(sizes) for n in range(size)]
    return Dataset([], {"text": "text"}, "label", rows, None, [])


def divide(dataset, test_size, pool_size, seed=0, classes=True, balanced=False):
    sizes = {"test_size": test_size, "pool_size": pool_size}
    return split(dataset, **sizes, seed=seed, classes=classes, balanced=balanced)


def classes_in(examples):
    return Counter(example.answer for example in examples)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    sizes=st.lists(st.integers(1, 30), min_size=1, max_size=5),
    test_size=st.integers(0, 60),
    pool_size=st.integers(5, 150),
    seed=st.integers(-5, 5),
    balanced=st.booleans(),
)
def test_splits_are_disjoint_nested_and_share_their_classes(
    sizes, test_size, pool_size, seed, balanced
):
    dataset = sorted_by_class(*sizes)
    rows = divide(dataset, test_size, pool_size, seed, balanced=balanced)
    keys = [example.key for example in rows.pool + rows.test]
    assert len(set(keys)) == len(keys)
    assert len(rows.test) == min(test_size, sum(sizes) - len(sizes))
    assert len(rows.pool) == min(pool_size, sum(sizes) - len(rows.test))
    assert classes_in(rows.test).keys() <= classes_in(rows.pool).keys()
    smaller = divide(dataset, test_size // 2, 1, seed, balanced=balanced).test
    assert smaller == rows.test[: test_size // 2]


def test_every_stretch_is_about_proportional():
    rows = divide(sorted_by_class(700, 200, 100), 100, 300)
    for length in range(1, 101):
        for stretch in (rows.test[:length], rows.pool[:length], rows.pool[-length:]):
            for label, share in {"0": 0.7, "1": 0.2, "2": 0.1}.items():
                assert abs(classes_in(stretch)[label] - share * length) <= 1.5


def test_balancing_alternates_but_leaves_half_of_a_rare_class_to_the_search():
    rows = divide(sorted_by_class(980, 20), 100, 200, balanced=True)
    assert classes_in(rows.test[:20]) == classes_in(rows.pool[:20]) == {"0": 10, "1": 10}


def test_a_sorted_file_is_sampled_throughout_and_by_seed():
    dataset = sorted_by_class(500, 500)
    first, second = (divide(dataset, 100, 100, seed, classes=False).test for seed in (0, 1))
    assert 35 < classes_in(first)["0"] < 65
    assert first != second


def load(pairs, test=None):
    def records(pairs):
        return [{"text": text, "label": label} for text, label in pairs]

    return load_dataset(
        Task(prompt="Do it.", examples=records(pairs), test_data=test and records(test))
    )


def test_copies_become_one_row_with_the_commonest_answer():
    dataset = load([("a b", "x"), ("A  b", "y"), ("a B", "y"), ("c", "x")])
    assert count_distinct(dataset) == (2, None)
    assert {(each.key, each.answer) for each in divide(dataset, 0, 9).pool} == {
        ("a b", "y"),
        ("c", "x"),
    }


def test_the_users_test_rows_leave_the_pool_even_when_they_are_not_sampled():
    dataset = load([(text, "x") for text in "abcd"], test=[(text, "x") for text in "CDee"])
    rows = divide(dataset, 1, 9)
    assert count_distinct(dataset) == (2, 3)
    assert {example.key for example in rows.pool} == {"a", "b"}
    assert [example.key in "cde" for example in rows.test] == [True]
    assert "Kept 2 inputs from the search" in dataset.notes[0]


def test_the_split_does_not_depend_on_hash_randomisation():
    script = "from tests.test_data_split import *; print(divide(sorted_by_class(9, 5, 3), 5, 8))"
    environment = os.environ | {"PYTHONHASHSEED": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    elsewhere = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert elsewhere.strip() == str(divide(sorted_by_class(9, 5, 3), 5, 8))
