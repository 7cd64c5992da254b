"""Caps are hard, at any concurrency."""

import random
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.base import PutOp
from langgraph.store.memory import InMemoryStore

import burnish
from burnish.models.ledger import read_account
from tests.conftest import MODELS
from tests.world import World

PRICE = (2.0, 8.0)


@pytest.mark.parametrize("seed", range(10))
def test_no_cap_is_ever_passed(serve, optimize, seed):
    rng = random.Random(seed)
    caps = {
        "max_calls": rng.randint(70, 160),
        "max_tokens": rng.randint(17_000, 30_000),
        "max_cost": rng.uniform(0.05, 0.08),
    }
    caps = dict(rng.sample(sorted(caps.items()), rng.randint(1, 2)))
    world = serve(World(seed, latency=0.002))
    concurrency = rng.choice([1, 3, 16, 200])
    recipe = rng.choice(["auto", "auto", "paper", "formula"])

    result = optimize(world, recipe=recipe, concurrency=concurrency, price=PRICE, **caps)

    assert len(world.requests) <= caps.get("max_calls", 1e9)
    assert world.tokens <= caps.get("max_tokens", 1e9)
    assert result.usage.cost <= caps.get("max_cost", 1e9)
    assert result.usage.tokens == world.tokens
    assert world.peak <= concurrency
    assert result.test_examples >= 12


def test_the_cap_holds_when_replies_are_far_longer_than_the_plan_expects(serve, optimize):
    class Rambler(World):
        def reply(self, body):
            return super().reply(body) + " and so on" * 400

    world = serve(Rambler())
    optimize(world, max_tokens=120_000, concurrency=64)

    assert 50_000 < world.tokens <= 120_000


@pytest.mark.parametrize("cap", [{"max_calls": 120}, {"max_tokens": 20_000}])
def test_a_small_cap_still_tries_candidates_and_tests_one(world, optimize, cap):
    result = optimize(world, **cap)

    assert result.test_examples >= 18
    finalist = burnish.inspect(result.run).state.best.prompt
    assert world.true_accuracy(finalist.text) > world.true_accuracy("") + 0.05


@pytest.mark.parametrize("flag", ["calls", "tokens"])
def test_a_cap_that_is_too_small_names_one_that_works(world, optimize, flag):
    with pytest.raises(burnish.InputError, match="too small") as refusal:
        optimize(world, **{f"max_{flag}": 10})
    assert not world.requests

    workable = int(re.search(rf"--max-{flag} (\d+)", str(refusal.value))[1])
    result = optimize(world, **{f"max_{flag}": workable})
    assert any(each.rows for each in burnish.inspect(result.run).state.candidates[1:])
    assert result.test_examples >= 12


def test_a_dollar_cap_needs_a_price(world, optimize):
    with pytest.raises(burnish.InputError, match="--price"):
        optimize(world, max_cost=1)


def test_a_plan_needs_no_key_and_estimates_the_run(world, optimize, tmp_path, monkeypatch):
    result = optimize(world)
    monkeypatch.delenv("OPENAI_API_KEY")
    task = world.write_task(tmp_path)

    plan = burnish.plan(task, **MODELS)
    assert len(world.requests) == result.usage.calls
    assert plan.estimate.cost is None
    assert 0.5 < result.usage.tokens / plan.estimate.tokens < 1.5
    priced = burnish.plan(task, model="openai:gpt-4o-mini").estimate
    assert priced.cost == pytest.approx(
        (priced.input_tokens * 0.15 + priced.output_tokens * 0.6) / 1e6, rel=0.01
    )


def test_replies_too_long_for_the_cap_ask_for_one_that_works(serve, optimize, tmp_path):
    class Rambler(World):
        def reply(self, body):
            return super().reply(body) + " and so on" * 1000

    with pytest.raises(burnish.InputError, match="resume the run") as stop:
        keys = {"model_options": {"max_tokens": 4096}, "max_tokens": 60_000}
        optimize(serve(Rambler()), 30, run=tmp_path / "run", **keys)

    workable = int(re.search(r"--max-tokens (\d+)", str(stop.value))[1])
    assert burnish.resume(tmp_path / "run", max_tokens=workable).test_examples == 10


def test_no_call_is_sent_before_its_reservation_is_stored(serve):
    class SlowStore(InMemoryStore):
        """Takes long enough over a write for other calls to queue behind it."""

        accounted = writes = 0

        def batch(self, ops):
            for op in ops:
                if isinstance(op, PutOp) and op.namespace[-1] == "account":
                    time.sleep(0.005)
                    self.writes += 1
                    shares[op.key] = op.value["paid"]["calls"] + len(op.value["unsettled"])
                    self.accounted = sum(shares.values())
            return super().batch(ops)

    store, shares, early = SlowStore(), {}, []
    world = serve(World(fault=lambda number, _: early.append(number > store.accounted)))
    rows = world.examples()

    burnish.build_graph(**MODELS, store=store).invoke(
        {"prompt": "Which queue?", "examples": rows, "max_calls": 200}
    )

    assert not any(early)
    assert store.accounted == len(world.requests) > 100
    assert store.writes < 2 * len(world.requests)


def test_a_store_that_fails_stops_the_run_with_no_call_unaccounted(serve):
    class FullStore(InMemoryStore):
        def batch(self, ops):
            if any(isinstance(op, PutOp) and op.namespace[-1] == "account" for op in ops):
                time.sleep(0.02)
                raise OSError("No space left")
            return super().batch(ops)

    world = serve(World())
    rows = world.examples()
    graph = burnish.build_graph(**MODELS, store=FullStore())

    with pytest.raises(OSError, match="No space left"):
        graph.invoke({"prompt": "Which queue?", "examples": rows})
    assert not world.requests


@pytest.mark.parametrize("count", [0, None])
def test_a_dollar_cap_holds_where_usage_is_reported_as_nothing(serve, optimize, count):
    class Unmetered(World):
        def complete(self, body):
            status, reply, headers = super().complete(body)
            return status, reply | {"usage": dict.fromkeys(reply["usage"], count)}, headers

    world = serve(Unmetered())
    result = optimize(world, max_cost=0.06, price=(2, 2))

    assert 0 < world.tokens * 2 / 1e6 <= result.usage.cost <= 0.06


def test_two_branches_that_run_at_once_share_the_cap(serve):
    # Each branch samples its own proposals, so few of their requests are the same.
    world, config = serve(World(null=True, latency=0.01)), {"configurable": {"thread_id": "1"}}
    persistence = {"checkpointer": InMemorySaver(), "store": InMemoryStore()}
    graphs = [burnish.build_graph(**MODELS, **persistence) for _ in range(2)]
    task = {"prompt": "Which queue?", "examples": world.examples(90), "max_calls": 120}
    graphs[0].invoke(task, config, interrupt_after=["prepare"])
    start = graphs[0].get_state(config).config

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda graph: graph.invoke(None, start)["result"], graphs))

    assert 60 < len(world.requests) <= 120
    # A branch may end while the other still has calls in flight.
    assert all(60 < result.usage.calls <= len(world.requests) for result in results)
    run_id = graphs[0].get_state(config).values["setup"]["run_id"]
    assert read_account(persistence["store"], run_id).paid.calls == len(world.requests)
