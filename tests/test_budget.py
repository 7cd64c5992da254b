"""What a run plans to spend, with no model."""

import pytest

import burnish
from burnish.nodes.prepare import prepare
from burnish.runtime.budget import DEFAULT_CAP, Budget
from burnish.runtime.context import Context
from burnish.state.task import Task
from burnish.state.usage import Usage
from tests.world import World

ROW = Usage(calls=1, input_tokens=96, output_tokens=4)


def budget(spent=0, wasted=0, row=ROW, **keys):
    task = Task(prompt="Which queue?", examples=World().examples(300), model="openai:x", **keys)
    setup = prepare(task, Context()).state.setup
    return Budget(setup, row, Usage(input_tokens=spent), Usage(input_tokens=wasted))


def test_the_final_test_is_set_aside_before_the_search():
    planned = budget(max_calls=1000)

    assert planned.test_reserve(ROW).calls == 200
    assert planned.for_search(ROW).calls == 920 - 200
    assert planned.for_search(None).calls == 920 - 100


def test_a_costly_finalist_leaves_less_for_the_search_but_always_some_test():
    planned = budget(max_tokens=100_000)
    costly = ROW * 20

    assert planned.test_reserve(costly).tokens == 32 * 2100
    assert planned.for_search(costly).tokens < planned.for_search(ROW).tokens


def test_lost_calls_change_no_decision_until_they_fill_the_gap_below_the_cap():
    left = [
        budget(20_000, wasted, max_tokens=100_000).for_search(ROW) for wasted in (0, 5000, 9000)
    ]

    assert left[0] == left[1]
    assert left[2].tokens < left[0].tokens


def test_the_test_shrinks_to_what_the_cap_can_pay_for():
    assert budget(50_000, max_tokens=100_000).test_rows(ROW) == 100
    assert 0 < budget(90_000, max_tokens=100_000).test_rows(ROW) < 50
    assert budget(100_000, max_tokens=100_000).test_rows(ROW) == 0


@pytest.mark.parametrize(("times", "tokens"), [(1, 350_000), (10, 1_000_000), (100, 1_840_000)])
def test_the_default_effort_follows_the_measured_cost_of_a_row(times, tokens):
    assert budget(row=ROW * times).effort.tokens == tokens


def test_a_run_that_needs_more_than_the_default_cap_waits_for_one():
    rows = [{"text": f"{n} " + "long report " * 8000, "label": "ab"[n % 2]} for n in range(100)]
    keys = {"prompt": "a or b? {text}", "examples": rows, "model": "openai:x"}

    with pytest.raises(burnish.InputError, match=f"default cap of {DEFAULT_CAP}.*--max-tokens"):
        burnish.plan(**keys)
    assert burnish.plan(**keys, max_tokens=6_000_000).estimate.tokens <= 6_000_000


@pytest.mark.parametrize(("rows", "held_out"), [(9, 0), (30, 10), (300, 100), (1000, 500)])
def test_more_rows_are_held_out_once_the_search_has_plenty(rows, held_out):
    plan = burnish.plan(prompt="Which queue?", examples=World().examples(rows), model="openai:x")

    assert (plan.test_examples, plan.search_examples) == (held_out, rows - held_out)
