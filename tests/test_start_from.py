"""Runs that start from an earlier run."""

import shutil
from random import Random

import pytest

import burnish
from tests.conftest import MODELS
from tests.world import SEED_INSTRUCTION, TICKET, reply_type

PROMPT = SEED_INSTRUCTION + "\n\n{ticket}"
NO_SEARCH = {"stages": [], "dev_size": 8}
SMALL = {"repeat": False, "dev_size": 16, "few_shot_count": 3, "refine_rounds": 1}


@pytest.fixture
def run(world, tmp_path_factory):
    def start(rows, earlier=None, settings=NO_SEARCH, **keys):
        first = MODELS | {"prompt": PROMPT, "answer": "queue"}
        keys |= {"start_from": earlier.run} if earlier else first
        folder = tmp_path_factory.mktemp("runs") / "run"
        return burnish.optimize(
            examples=rows, settings=settings, run=folder, progress=False, **keys
        )

    return start


def numbers(texts):
    """A ticket's number tells it again, however it has been forwarded."""
    return {TICKET.search(text)[1] for text in texts}


def searched(result):
    return numbers(row.text for row in burnish.inspect(result.run).pool.values())


def held_out(result):
    return numbers(pair.example.text for pair in result.pairs)


@pytest.mark.parametrize("seed", range(3))
def test_a_chain_never_tests_a_searched_row_nor_breaks_a_pinned_case(world, run, seed):
    random, everything = Random(seed), world.examples(90)
    pinned, unused = everything[:3], everything[3:]
    rows, result, seen = [], None, numbers(row["ticket"] for row in pinned)
    for week, added in enumerate([36, random.randrange(20), random.randrange(20)]):
        forwarded = [row | {"ticket": f"Fwd: {row['ticket']} Thanks"} for row in rows[:8]]
        rows = [*rows[4:], *forwarded, *unused[:added], *pinned[:week]]
        unused = unused[added:]
        random.shuffle(rows)
        earlier, settings = result, SMALL | {"stages": random.choice(["refine", "examples"])}
        keys = {"seed": random.randrange(99), "pinned": None if earlier else pinned}
        result = run(rows, earlier, settings, **keys)
        seen |= searched(result)
        assert held_out(result) and not held_out(result) & seen
        assert len(result.pinned) == 3
        assert all(case.outcome != "broken" for case in result.pinned)
        if earlier:
            assert result.baseline == earlier.returned
            shutil.rmtree(earlier.run)


def test_new_rows_are_preferred_and_reuse_is_marked(world, run):
    rows = world.examples(110)
    first = run(rows[:30])
    few_more = run(rows[:36], first)
    assert few_more.test_reused
    assert len(held_out(few_more) - held_out(first)) >= 1
    assert not searched(few_more) & held_out(first)
    many_more = run(rows, first)
    assert not many_more.test_reused
    assert not (held_out(many_more) | searched(many_more)) & held_out(first)


def test_replies_are_reused_and_cost_nothing(world, run):
    rows = world.examples(30)
    settings = NO_SEARCH | {"dev_size": 20}
    first = run(rows, settings=settings)
    sent = len(world.requests)
    again = run(rows[::-1], first, settings)
    assert len(world.requests) == sent
    assert again.usage.calls == burnish.inspect(again.run).state.spent.calls == 0
    assert again.score == first.score


def test_examples_are_replaced_and_can_be_dropped(world, run):
    rows, settings = world.examples(70), SMALL | {"stages": "examples", "few_shot_count": 6}
    world.untaught = 0
    first = run(rows[:50], settings=settings)
    assert len(first.prompt.examples) == 6
    second = run(rows, first, settings)
    candidates = burnish.inspect(second.run).state.candidates
    assert len(candidates) > 1
    assert {each.prompt.text.count("Ticket ") for each in candidates} == {6}
    assert {row.id for row in first.prompt.examples} <= candidates[0].learned_from
    cheaper = run(rows, first, {"stages": "drop", "drop_rounds": 1}, goal="cost")
    assert not burnish.inspect(cheaper.run).state.candidates[1].prompt.examples


def test_the_critic_sees_new_failures_first(world, run):
    rows = world.examples(90)
    first = run(rows[:50])
    run(rows, first, SMALL | {"stages": "refine", "dev_size": 60, "mistakes_shown": 2})
    [request] = [each for each in world.requests if reply_type(each) == "Diagnosis"]
    failures = TICKET.findall(request["messages"][-1]["content"])[:2]
    assert {number for number, _ in failures} <= numbers(row["ticket"] for row in rows[50:])


def test_an_own_test_set_loses_the_rows_that_were_searched(world, run):
    rows = world.examples(70)
    first = run(rows[:30])
    second = run(rows[30:], first, test_data=rows[:30])
    assert held_out(second) == held_out(first)


def test_what_cannot_carry_on_is_refused(world, run, tmp_path):
    rows = world.examples(30)
    first = run(rows)
    with pytest.raises(burnish.InputError, match="either --from or a prompt"):
        run(rows, first, prompt=PROMPT)
    with pytest.raises(burnish.InputError, match="needs --data"):
        run(None, first)
    with pytest.raises(burnish.InputError, match="not a run folder"):
        burnish.plan(start_from=tmp_path, examples=rows)
    with pytest.raises(burnish.InputError, match="reads no run folder"):
        burnish.build_graph().invoke({"start_from": first.run, "examples": rows} | MODELS)
