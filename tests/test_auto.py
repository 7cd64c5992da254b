"""The default recipe: what it learns from, what it scores, and what it returns."""

import json
import re
from random import Random

import pytest

import burnish
from tests import long_prompt
from tests.conftest import MODELS
from tests.scripted import Scripted
from tests.world import QUEUES, SEED_INSTRUCTION, TICKET, World, reply_type, text_of

SEED_PROMPT = SEED_INSTRUCTION + "\n\n{ticket}"


def target_calls(world):
    return [body["messages"] for body in world.requests if body["model"] == "target"]


def test_a_default_run_finds_a_real_gain_within_its_printed_cap(world, optimize, capsys):
    result = optimize(world, progress=True)

    assert (result.verdict, result.recommendation) == ("improved", "ship")
    assert world.accuracy_of(result.messages) > 0.75
    assert result.gain_interval[0] < result.score - result.seed_score < result.gain_interval[1]
    assert "2,000,000" in capsys.readouterr().err
    assert (result.usage.calls, result.usage.tokens) == (len(world.requests), world.tokens)
    calls = [json.dumps(call) for call in target_calls(world)]
    assert len(calls) == len(set(calls))
    assert result.test_examples < burnish.inspect(result.run).state.setup.test_size


@pytest.mark.parametrize(("seed", "slips"), [(0, 0.0), (4, 0.02)])
def test_a_long_prompt_is_mended_in_place_and_nothing_else_is_touched(serve, tmp_path, seed, slips):
    serve(long_prompt.endpoint(slips))
    keys = {"prompt_file": long_prompt.PROMPT, "data": long_prompt.ROWS, "seed": seed}

    result = burnish.optimize(**keys, **MODELS, run=tmp_path / "run", progress=False)

    assert burnish.export(result.run, "source") == long_prompt.mended_source()
    changed = re.findall(r"(?m)^[-+](\d.*)", burnish.export(result.run, "diff"))
    assert changed == [long_prompt.OUTDATED, long_prompt.MENDED, long_prompt.MISSING]
    assert result.stop_reason == ("no gain" if slips else "no failures")


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("keys", [{"max_calls": 350}, {"recipe": "paper"}], ids=["auto", "paper"])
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


def test_no_candidate_is_scored_on_a_row_that_it_or_an_ancestor_learned_from(world, optimize):
    history = burnish.inspect(optimize(world, rows=150, max_calls=450).run)

    state, ids = history.state, {row.text: key for key, row in history.pool.items()}
    asked = [text_of(each["messages"][0]) for each in world.requests if reply_type(each) == "Edits"]
    first_shown = {key for text, key in ids.items() if text in asked[0]}
    assert first_shown == state.candidates[1].learned_from
    assert {each.proposer for each in state.candidates} >= {"critique", "select_examples"}
    for candidate in state.candidates[1:]:
        shown = {example.id for example in candidate.prompt.examples}
        assert shown | state.candidates[candidate.parent].learned_from <= candidate.learned_from
        assert not candidate.learned_from & set(history.results.of(candidate.id))


def test_the_critic_sees_the_whole_prompt_the_rubric_and_whole_inputs(serve, tmp_path):
    world = serve(World())
    rows = [
        {"ticket": f"{row['ticket']} {'word ' * 600}MIDDLE{n} {'word ' * 600}"}
        for n, row in enumerate(world.examples(12))
    ]
    keys = {"examples": rows, "rubric": "It rhymes.", "settings": {"stages": "refine"}}

    burnish.optimize(prompt=SEED_PROMPT, **keys, **MODELS, run=tmp_path / "run", progress=False)

    asked = next(each for each in world.requests if reply_type(each) == "Diagnosis")
    request = text_of(asked["messages"][0])
    assert SEED_PROMPT in request
    assert "It rhymes." in request
    assert request.count("MIDDLE") == len(TICKET.findall(request)) >= 3


def test_of_several_edits_only_those_that_mend_something_are_kept(serve, tmp_path):
    rows = [{"text": f"{kind} number {n}", "label": kind} for kind in "abcd" for n in range(24)]

    def target(request):
        kind = re.findall(r"(\w) number", request)[-1]
        return kind if kind in "ad" or (kind == "b" and "Rule b." in request) else "a"

    class Grouping(Scripted):
        def reply(self, body):
            cases = re.findall(r"\[(\d+)\] (\w) number", text_of(body["messages"][0]))
            groups = [{"cause": k, "cases": [n for n, kind in cases if kind == k]} for k in "bc"]
            edits = [{"group": n, "replace": f"Rule {k}."} for n, k in enumerate("bc", 1)]
            scripted = {"Diagnosis": {"groups": groups}, "Edits": {"edits": edits}}
            return (
                json.dumps(scripted[reply_type(body)]) if reply_type(body) else super().reply(body)
            )

    serve(Grouping(target))
    settings = {"stages": "refine", "repeat": False, "refine_rounds": 1}
    keys = {"examples": rows, "settings": settings, "run": tmp_path / "run", "progress": False}

    result = burnish.optimize(prompt="a, b, c or d?\n\n{text}", **keys, **MODELS)

    assert result.prompts == {"prompt": "a, b, c or d?\nRule b.\n\n{text}"}


def styled_edits(request):
    if "a question right after the input" in request:
        return [("{text}", "{text}\nIs it c?")]
    return [("", "Guide: b." if "a short guide" in request else "A useless rule.")]


def styled_target(request):
    kind = re.findall(r"(\w) number", request)[-1]
    return kind if {"b": "Guide: b.", "c": "Is it c?"}.get(kind, "") in request else "a"


@pytest.mark.parametrize(
    ("padding", "keys", "origins"),
    [
        (0, {}, ["an edit", "a guide", "a closing question"]),
        (0, {"max_calls": 240}, ["an edit"]),
        (0, {"settings": {"question_last": False}}, ["an edit", "a guide"]),
        (0, {"settings": {"edit_styles": "guide"}}, ["a guide"]),
        (500, {}, ["an edit"]),
    ],
)
def test_styles_of_edit_compete_on_a_brief_prompt_if_all_can_be_scored(
    serve, tmp_path, padding, keys, origins
):
    rows = [{"text": f"{kind} number {n}", "label": kind} for kind in "abc" for n in range(40)]
    world = serve(Scripted(styled_target, styled_edits))
    prompt = "Take care. " * padding + "a, b or c?\n\n{text}"
    keys |= {"settings": {"stages": "refine", "repeat": False, **keys.get("settings", {})}}

    result = burnish.optimize(
        prompt=prompt, examples=rows, run=tmp_path / "run", progress=False, **keys, **MODELS
    )

    candidates = burnish.inspect(result.run).state.candidates
    assert [each.origin for each in candidates if each.proposer == "critique"] == origins
    assert len(world.sent_to("optimizer")) == 1 + len(origins)
    assert all(each.rows for each in candidates)
    if len(origins) == 3:
        assert result.prompts == {"prompt": "a, b or c?\nGuide: b.\n\n{text}\nIs it c?"}


def test_a_good_edit_whose_replies_run_on_is_mended_with_a_format_rule(serve, tmp_path):
    rows = [{"text": f"{kind} number {n}", "label": kind} for kind in "ab" for n in range(45)]

    def target(request):
        kind, number = re.findall(r"(\w) number (\d+)", request)[-1]
        if "Think." not in request:
            return kind if int(number) % 2 else "ab"[kind == "a"]
        return kind + ". That is so because of this and that." * request.endswith(number)

    serve(Scripted(target, lambda request: [("", "Think.")]))
    keys = {"model_options": {"max_tokens": 5}, "settings": {"few_shot_count": 0}, **MODELS}

    result = burnish.optimize(
        prompt="a or b?\n\n{text}", examples=rows, run=tmp_path / "run", progress=False, **keys
    )

    assert result.verdict == "improved"
    assert result.prompts["prompt"].startswith('a or b?\nThink.\n\n{text}\n\nReply with "a"')
    settings = {"refine_instruction": False}
    step = burnish.inspect(result.run).step - 1
    forked = burnish.fork(result.run, step, settings=settings, run=tmp_path / "f", progress=False)
    assert "Think." not in forked.prompts["prompt"]


def test_a_first_round_that_gains_nothing_gets_a_second_and_no_third(serve, optimize):
    world = serve(Scripted(lambda request: QUEUES[0], lambda request: [("", f"{len(request)}.")]))

    result = optimize(world, rows=90, settings={"few_shot_count": 0})

    assert [reply_type(each) for each in world.requests].count("Diagnosis") == 2
    assert result.stop_reason == "no gain"


@pytest.mark.parametrize(("cap", "sets"), [(60_000, 1), (400_000, 3)])
def test_a_small_cap_buys_one_large_set_of_examples_not_several_tiny_ones(
    world, optimize, cap, sets
):
    result = optimize(world, max_tokens=cap, settings={"stages": "examples", "repeat": False})

    _, *tried = burnish.inspect(result.run).state.candidates
    assert len(tried) == sets
    assert tried[0].prompt.example_count > 16
    assert all(each.rows >= 32 for each in tried)


def test_a_prompt_whose_first_rows_are_all_right_still_learns_from_later_failures(serve, optimize):
    rows = World().rows(150)
    planned = optimize(serve(World()), rows=150, settings={"stages": "", "dev_size": 1})
    hard = {row.text for row in list(burnish.inspect(planned.run).pool.values())[-8:]}

    def target(request):
        text, queue = next(row for row in rows if row[0] in request[-100:])
        is_wrong = text in hard and "Look twice." not in request
        return next(each for each in QUEUES if each != queue) if is_wrong else queue

    world = serve(Scripted(target, lambda request: [("", "Look twice.")]))
    result = optimize(world, rows=150, settings={"dev_size": 32, "test_size": 50})

    assert burnish.inspect(result.run).state.best.prompt.says("Look twice.")


@pytest.mark.parametrize(
    ("prompt", "rule"),
    [
        ("Which queue is this for?\n\n{ticket}", 'Reply with "amber", "birch"'),
        ("In welche Warteschlange gehört das Ticket?\n\n{ticket}", "(amber | birch"),
    ],
)
def test_illegal_replies_are_mended_with_no_optimizer_call(serve, optimize, prompt, rule):
    class Chatty(World):
        def answer(self, before, ticket):
            return self.table[ticket[2]] if "amber" in before else "Let me think about it."

    world = serve(Chatty())
    result = optimize(world, rows=90, prompt=prompt)

    assert result.verdict == "improved"
    assert rule in result.prompts["prompt"]
    assert all(body["model"] == "target" for body in world.requests)


def test_the_result_says_when_the_budget_ended_the_search(world, optimize):
    result = optimize(world, max_calls=120)

    assert result.stop_reason == "budget"
    assert any("budget ended the search" in note for note in result.notes)
    assert all(each.rows for each in burnish.inspect(result.run).state.candidates)


@pytest.mark.parametrize("seed", range(6))
def test_whatever_the_cap_each_edit_that_was_paid_for_is_scored(serve, optimize, seed):
    rng = Random(seed)
    caps = [{"max_calls": rng.randrange(130, 400)}, {"max_tokens": rng.randrange(24_000, 120_000)}]

    result = optimize(serve(World(seed)), seed=seed, **caps[seed % 2])

    candidates = burnish.inspect(result.run).state.candidates
    assert min(each.rows for each in candidates if each.proposer == "critique") >= 16


@pytest.mark.parametrize(("cap", "padding"), [(14_000, 0), (18_000, 0), (26_000, 3000)])
def test_an_edit_that_cost_more_than_planned_is_still_scored(serve, optimize, cap, padding):
    class Wordy(World):
        def reply(self, body):
            return super().reply(body) + " " * padding * (body["model"] == "optimizer")

    result = optimize(serve(Wordy()), max_tokens=cap, settings={"stages": "refine"})

    candidates = burnish.inspect(result.run).state.candidates
    assert min(each.rows for each in candidates if each.proposer == "critique") >= 8
    assert result.test_examples >= 12
    assert result.usage.tokens <= cap


def test_on_few_rows_no_candidate_wins_a_race_that_is_too_short_to_mean_anything(world, optimize):
    state = burnish.inspect(optimize(world, rows=60).run).state

    assert state.stop_reason in ("no rows", "no gain")
    assert min(each.rows for each in state.lineage(state.best)) >= 8


def test_five_rows_are_too_few_to_measure(world, optimize):
    result = optimize(world, rows=5)

    assert (result.verdict, result.score, result.test_examples) == ("unmeasured", None, 0)


def test_a_keep_passage_must_be_in_the_prompt(world, optimize):
    with pytest.raises(burnish.InputError, match="not in the prompt"):
        optimize(world, keep=["Be kind."])
