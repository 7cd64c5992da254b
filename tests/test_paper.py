"""The paper recipe: PromptWizard as published."""

import json

import pytest

import burnish
from burnish.prompts.styles import THINKING_STYLES
from tests.world import TICKET, World, completion, reply_type

QUICK = {"refine_rounds": 1, "mutate_rounds": 1, "sequential_rounds": 1, "test_size": 5}


def nodes(result):
    return [step.node for step in burnish.inspect(result.run).steps]


def titled(world, title):
    return [body for body in world.requests if reply_type(body) == title]


def test_algorithm_1_takes_at_most_69_calls_all_of_them_counted(serve, optimize):
    world = serve(World())
    result = optimize(world, recipe="paper")

    assert result.usage.calls == len(world.requests)
    assert result.usage.tokens == world.tokens
    assert 60 <= len(world.requests) - 2 * result.test_examples <= 69
    visited = nodes(result)
    assert visited.count("mutate") == visited.count("synthesize_examples") == 3
    assert {"critique", "select_examples", "reason", "validate", "intent", "persona"} < set(visited)


def test_five_questions_share_a_call_and_all_five_are_graded(world, optimize):
    result = optimize(world, recipe="paper", settings=QUICK)

    first = titled(world, "Answers")[0]
    assert first["model"] == "target"
    assert len(TICKET.findall(first["messages"][-1]["content"])) == 5
    candidates = burnish.inspect(result.run).state.candidates
    assert [each.rows for each in candidates if "mutation" in each.origin] == [5, 5, 5]


def test_the_best_mutation_goes_on_when_none_passes_the_filter(serve, optimize):
    world = serve(World(untaught=0.2, repeatable=True))
    settings = QUICK | {"stages": "instruction", "refine_instruction": False}
    state = burnish.inspect(optimize(world, recipe="paper", settings=settings).run).state

    scores = [each.score for each in state.candidates[1:]]
    assert max(scores) <= 0.5
    assert state.best_id != 0
    assert state.best.score == max(scores)


def test_styles_are_drawn_by_the_seed(world, optimize):
    def styles(seed):
        optimize(world, recipe="paper", seed=seed, settings=QUICK | {"stages": "instruction"})
        asked = titled(world, "Mutations")[-1]["messages"][0]["content"]
        return {style for style in THINKING_STYLES if style in asked}

    assert len(set(THINKING_STYLES)) == 40
    assert len(styles(1)) == 3
    assert styles(1) != styles(2)


def test_wrong_answers_are_selected_first(serve, optimize):
    world = serve(World(repeatable=True))
    settings = {"stages": "examples", "few_shot_count": 3, "test_size": 5}
    state = burnish.inspect(optimize(world, recipe="paper", settings=settings).run).state

    wrong = set()
    for body in titled(world, "Answers"):
        tickets = TICKET.finditer(body["messages"][0]["content"])
        for ticket, answer in zip(tickets, json.loads(world.reply(body))["answers"], strict=True):
            wrong |= {ticket[1]} if answer != world.table[ticket[2]] else set()
    shown = {TICKET.search(each.text)[1] for each in state.best.prompt.examples}
    assert len(shown) == 3
    assert shown <= wrong


@pytest.mark.parametrize(
    ("settings", "absent"),
    [
        ({"refine_rounds": 0}, "Mutations"),
        ({"skip": "sequential"}, "Examples"),
        ({"generate_reasoning": False}, "Reasonings"),
        ({"validate_examples": False}, "Solutions"),
        ({"generate_intent": False}, "Intent"),
        ({"generate_persona": False}, "Persona"),
    ],
)
def test_each_component_can_be_switched_off(world, optimize, settings, absent):
    optimize(world, recipe="paper", settings=QUICK | {"validate_examples": True} | settings)

    asked = set(filter(None, map(reply_type, world.requests)))
    assert absent not in asked
    assert len(asked) >= 7


def test_zero_shot_shows_no_example(world, optimize):
    result = optimize(world, recipe="paper", settings=QUICK | {"few_shot_count": 0})

    candidates = burnish.inspect(result.run).state.candidates
    assert len(candidates) > 5
    assert not any(each.prompt.examples for each in candidates)


WRITTEN = [
    {"input_ticket": f"Ticket 10000{n}: the printer fault {n}.", "answer": "amber"}
    for n in range(5)
]


def validated_examples(serve, optimize, **replies):
    """The examples that are left, when the optimizer writes `WRITTEN` and validates so."""
    replies["Examples"] = {"examples": WRITTEN}

    def scripted(_, body):
        reply = replies.get(reply_type(body))
        return reply and (200, completion(body, json.dumps(reply), 1, 1), {})

    result = optimize(serve(World(fault=scripted)), recipe="paper", settings=QUICK)
    return burnish.inspect(result.run).state.best.prompt.examples


def test_validation_drops_bad_reasoning_and_unconfirmed_synthetic_answers(serve, optimize):
    solutions = [{"reasoning": "", "answer": each} for each in ["dune", *["amber"] * 4]]
    conclusions = [
        {"coherent": True, "answer": "amber"},
        {"coherent": True, "answer": "birch"},
        {"coherent": False, "answer": "amber"},
        {"coherent": True, "answer": "amber"},
    ]
    kept = validated_examples(
        serve, optimize, Solutions={"answers": solutions}, Conclusions={"answers": conclusions}
    )

    assert [each.text for each in kept] == [WRITTEN[at]["input_ticket"] for at in (1, 4)]
    assert all(each.reasoning for each in kept)


def test_an_unusable_reply_from_the_validator_drops_no_example(serve, optimize):
    kept = validated_examples(serve, optimize, Solutions="Sorry.", Conclusions={"answers": []})

    assert [each.text for each in kept] == [each["input_ticket"] for each in WRITTEN]


def test_batch_scoring_goes_on_only_while_every_answer_is_right(serve, optimize):
    world = serve(World(untaught=0.93, repeatable=True))
    settings = QUICK | {"stages": "instruction", "mutate_rounds": 3, "batch_size": 2, "top_n": 2}
    settings |= {"min_correct_batches": 3, "max_batches": 6}
    history = burnish.inspect(optimize(world, recipe="paper", settings=settings).run)

    mutations = [each for each in history.state.candidates if "mutation" in each.origin]
    failures = {each.id: history.results.failures(each.id) for each in mutations}
    assert mutations and all(failures[each.id] or each.rows == 6 for each in mutations)
    assert all(len(rows) <= 2 for rows in failures.values())
    assert len(titled(world, "Diagnosis")) == 2
