"""The default recipe: its verdicts, its races, and what it keeps from the optimizer."""

import json
from collections import Counter
from statistics import fmean

import pytest

import burnish
from tests.conftest import MODELS
from tests.world import QUEUES, SEED_INSTRUCTION, TICKET, World, schema_of

SEED_PROMPT = SEED_INSTRUCTION + "\n\n{ticket}"


def target_calls(world):
    return [body["messages"] for body in world.requests if body["model"] == "target"]


def test_a_default_run_finds_a_real_gain_within_its_printed_cap(world, optimize, capsys):
    result = optimize(world, progress=True)

    assert result.verdict == "improved"
    assert world.accuracy_of(result.messages) > 0.8
    assert result.gain_interval[0] < result.score - result.seed_score < result.gain_interval[1]
    cap = burnish.inspect(result.run).state.setup.budget.cap
    assert f"{cap.tokens:,}" in capsys.readouterr().err
    assert (result.usage.calls, result.usage.tokens) == (len(world.requests), world.tokens)
    assert result.usage.cost is None


def test_gains_are_not_claimed_where_no_prompt_can_help(serve, optimize):
    results = [
        optimize(serve(World(seed, null=True)), seed=seed, max_calls=150) for seed in range(12)
    ]

    assert Counter(result.verdict for result in results)["improved"] <= 2
    assert fmean(result.score for result in results) == pytest.approx(0.6, abs=0.06)
    for result in results:
        if result.verdict == "unchanged":
            assert result.messages == [{"role": "user", "content": SEED_PROMPT}]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "keys",
    [{"max_calls": 500, "settings": {"few_shot_count": 4}}, {"recipe": "paper"}],
    ids=["auto", "paper"],
)
def test_test_rows_stay_unseen_and_what_is_returned_is_what_was_scored(serve, optimize, seed, keys):
    world = serve(World(seed))
    result = optimize(world, rows=120 + 30 * seed, seed=seed, **keys)

    held_out = {pair.example.text for pair in result.pairs}
    assert len(held_out) == result.test_examples >= 20
    comparison = len(world.requests) - result.test_examples * (2 if result.finalist else 1)
    before = json.dumps([world.requests[:comparison], result.messages])
    assert any(body["model"] == "optimizer" for body in world.requests)
    assert not any(text in before for text in held_out)
    template = result.prompt.to_langchain()
    sent = [[message["content"] for message in call] for call in target_calls(world)]
    for text in held_out:
        assert [message.content for message in template.format_messages(ticket=text)] in sent


def test_races_share_rows_drop_losers_and_never_repeat_a_call(world, optimize):
    state = burnish.inspect(optimize(world, max_calls=700).run).state

    calls = [json.dumps(call) for call in target_calls(world)]
    assert len(calls) == len(set(calls))
    raced = [each for each in state.candidates[1:] if each.marks]
    assert min(len(each.marks) for each in raced) < state.setup.dev_size / 2
    for candidate in raced:
        shown = {example.key for example in candidate.prompt.examples}
        assert not shown & {state.pool[row].key for row in candidate.marks}


def test_a_large_cap_buys_every_move_and_the_run_still_stops_by_itself(serve, optimize):
    world = serve(World(null=True, repeatable=True))
    result = optimize(world, rows=60, max_calls=100_000)

    stages = {step.stage for step in burnish.inspect(result.run).steps}
    assert stages >= {"examples", "refine", "reasoning", "formula", "instruction", "sequential"}
    assert result.usage.calls < 2000


def test_the_critic_sees_real_failures(world, optimize):
    optimize(world, settings={"stages": "refine", "repeat": False})

    asked = next(body for body in world.requests if schema_of(body))["messages"][0]["content"]
    tickets = list(TICKET.finditer(asked))
    assert len(tickets) == asked.count("Model's reply: ") == asked.count("Fault: ") == 8
    for ticket in tickets:
        assert f"Right answer: {world.table[ticket[2]]}" in asked[ticket.end() :][:80]


def test_five_rows_are_too_few_to_measure(world, optimize):
    result = optimize(world, rows=5)

    assert (result.verdict, result.score, result.test_examples) == ("unmeasured", None, 0)


def test_a_test_set_of_ones_own_is_used_whole(world, tmp_path):
    rows = world.examples(85)
    result = burnish.optimize(
        prompt=SEED_PROMPT, examples=rows[:5], test_data=rows[5:], run=tmp_path / "run", **MODELS
    )

    assert {pair.example.text for pair in result.pairs} == {row["ticket"] for row in rows[5:]}


def test_an_unproven_gain_says_how_many_examples_would_tell(world, optimize):
    result = optimize(world, settings={"test_size": 4})

    assert result.verdict == "unproven"
    assert result.examples_needed > 4
    assert f"about {result.examples_needed} test examples" in result.summary
    assert result.prompt != result.seed_prompt


class Slight(World):
    """Examples put right three rows of the 32 that a race starts on, and spoil one."""

    def __init__(self, pool, later_gain):
        super().__init__()
        self.fixed = {row.text for row in (*pool[:3], *(pool[32:40] if later_gain else ()))}
        self.spoilt = pool[3].text

    def reply(self, body):
        asked = body["messages"][-1]["content"]
        shows_examples = len(body["messages"]) > 1
        wrong = [self.spoilt] if shows_examples else self.fixed
        is_wrong = any(text in asked for text in wrong)
        right = self.table[TICKET.search(asked)[2]]
        return next(queue for queue in QUEUES if queue != right) if is_wrong else right


@pytest.mark.parametrize(
    ("later_gain", "dev_size", "adopted", "rows"),
    [(True, None, True, 40), (False, None, False, 64), (True, 32, False, 32)],
)
def test_a_close_race_goes_on_to_more_rows(serve, optimize, later_gain, dev_size, adopted, rows):
    settings = {"stages": "examples", "repeat": False, "few_shot_count": 1, "dev_size": dev_size}
    planned = optimize(serve(World()), settings=settings | {"stages": ""})
    pool = burnish.inspect(planned.run).state.pool

    result = optimize(serve(Slight(pool, later_gain)), settings=settings)

    assert bool(result.finalist) == adopted
    assert len(burnish.inspect(result.run).state.seed.marks) == rows
