"""Ledgers that share a store share its cap."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from langgraph.store.memory import InMemoryStore

from burnish.models.ledger import CapReachedError, Ledger, close_account, read_account
from burnish.state.endpoint import Endpoint
from burnish.state.usage import Limits, Price, Usage

CALL = Usage(calls=1, input_tokens=10, output_tokens=5)
MODEL = Endpoint(name="model", output_limit=100, price=Price(input=0, output=0))
WORST = Usage(calls=1, input_tokens=40, output_tokens=100)


def spend_until_stopped(ledger, name):
    made = 0
    try:
        while True:
            ledger.reserve(f"{name} {made}", MODEL, 40, 100)
            ledger.settle(f"{name} {made}", CALL)
            made += 1
    except CapReachedError:
        return made


@pytest.mark.parametrize("seed", range(5))
def test_ledgers_of_one_run_do_not_pass_its_cap_or_lose_each_others_calls(seed):
    rng, store = random.Random(seed), InMemoryStore()
    cap = rng.randint(50, 200)
    ledgers = [Ledger(store, "run", Limits(calls=cap)) for _ in range(rng.randint(2, 4))]

    with ThreadPoolExecutor(12) as pool:
        made = sum(pool.map(spend_until_stopped, ledgers * 3, range(12)))

    assert cap - 12 <= made <= cap
    assert read_account(store, "run").paid == CALL * made


def test_a_lost_call_costs_its_worst_until_another_ledger_repeats_it():
    store = InMemoryStore()
    killed = Ledger(store, "run", Limits())
    killed.reserve("lost", MODEL, 40, 100)
    assert read_account(store, "run").unsettled == {"lost": [WORST]}

    resumed = Ledger(store, "run", Limits())
    resumed.reserve("lost", MODEL, 40, 100)
    resumed.settle("lost", CALL)
    account = read_account(store, "run")
    assert (account.paid, account.wasted, account.unsettled) == (CALL * 2, CALL, {})

    # It was only slow after all, and its real cost replaces the guess.
    killed.settle("lost", WORST)
    assert read_account(store, "run").paid == CALL + WORST


def test_an_account_in_the_earlier_format_is_read_and_carried_on():
    store = InMemoryStore()
    paid = {"calls": 3, "input_tokens": 30, "output_tokens": 15, "cost": 0.0}
    store.put(("burnish", "run"), "account", {"paid": paid, "unsettled": {"lost": [dict(WORST)]}})
    store.put(("burnish-logbook",), "run", {"spent": paid, "finalists": []})

    ledger = Ledger(store, "run", Limits(calls=10))
    ledger.catch_up(CALL * 3)
    ledger.reserve("lost", MODEL, 40, 100)
    ledger.settle("lost", CALL)

    assert spend_until_stopped(ledger, "new") == 5
    assert read_account(store, "run").paid == CALL * 10


def test_steps_that_ran_on_another_store_are_charged_once_and_not_to_a_fork():
    store = InMemoryStore()
    for _ in range(2):
        Ledger(store, "run", Limits()).catch_up(CALL * 4)
    assert read_account(store, "run").paid == CALL * 4

    close_account(store, "run")
    Ledger(store, "run", Limits()).catch_up(CALL * 4)
    assert read_account(store, "run").paid == Usage()


def test_a_model_with_no_limit_is_reserved_by_its_longest_reply_in_later_steps_too():
    store, cap = InMemoryStore(), Limits(tokens=12_000)
    endpoint = Endpoint(name="talker", output_limit=100)
    first = Ledger(store, "run", cap)
    first.reserve("a", endpoint, 10, None)
    first.settle("a", endpoint.usage(10, 5000))

    with pytest.raises(CapReachedError):
        Ledger(store, "run", cap).reserve("b", endpoint, 10, None)


def test_a_prefix_is_priced_as_cached_only_if_it_is_long_enough():
    price = Price(input=2, output=8, cached_input=0.5)
    endpoint = Endpoint(name="m", output_limit=1, price=price, min_cached_tokens=1000)

    assert endpoint.cached_part(1000) == 1000
    assert endpoint.cached_part(999) == endpoint.but(price=None).cached_part(1000) == 0
