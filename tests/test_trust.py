"""Under default settings there is no false `improved`, and no private data in a prompt."""

import json
import re
from random import Random

import pytest

import burnish
from tests.conftest import MODELS
from tests.scripted import Scripted, adding
from tests.world import completion, reply_type, text_of

RULE = "Look twice."


@pytest.fixture
def run(serve, tmp_path):
    def optimize(world, rows, prompt="Is it yes or no?\n\n{text}", **keys):
        serve(world)
        keys |= {"prompt": prompt, "examples": rows, "run": tmp_path / "run", "progress": False}
        return burnish.optimize(**MODELS, **keys)

    return optimize


def coin_rows(count):
    return [{"text": f"case {n} of many", "label": ["yes", "no"][n % 2]} for n in range(count)]


def number_in(request):
    return int(re.findall(r"case (\d+)", request)[-1])


def coin_target(request):
    """Right 60% of the time, and a little more often with the rule."""
    number = number_in(request)
    is_right = Random(number).random() < (0.68 if RULE in request else 0.6)
    return ["yes", "no"][(number + (not is_right)) % 2]


ONE_EDIT = {"stages": "refine", "repeat": False, "refine_rounds": 1}


def test_a_burst_of_empty_replies_in_the_final_test_falls_on_neither_prompt(run):
    rows, burst = coin_rows(180), []

    def fault(_, body):
        is_tested = not reply_type(body) and number_in(text_of(body["messages"][-1])) >= 120
        if is_tested and len(burst) < 45:
            burst.append(RULE in json.dumps(body))
            return 200, completion(body, "", 20, 0), {}
        return None

    world = Scripted(coin_target, adding(RULE), fault=fault)
    result = run(world, rows[:120], test_data=rows[120:], settings=ONE_EDIT)

    assert result.finalist
    assert 15 < sum(burst) < 30
    assert all(pair.before.reply and pair.after.reply for pair in result.pairs)
    assert result.score - result.seed_score < 0.15


def test_a_run_in_which_no_reply_can_be_read_stops_early(run):
    world = Scripted(lambda request: "")

    with pytest.raises(burnish.BurnishError, match="no reply that could be"):
        run(world, coin_rows(120))
    assert len(world.requests) <= 30


@pytest.mark.parametrize("metric", ["auto", "choice"])
def test_a_prompt_that_stops_finding_the_rare_class_is_never_returned(run, metric):
    rows = [{"text": f"case {n} of many", "label": "ok" if n % 10 else "fraud"} for n in range(240)]

    def target(request):
        number = number_in(request)
        is_flagged = number % 10 == 0 or Random(number).random() < 0.38
        return "fraud" if is_flagged and RULE not in request else "ok"

    world = Scripted(target, adding(RULE))
    result = run(world, rows, "ok or fraud?\n\n{text}", metric=metric, settings=ONE_EDIT)

    assert (result.verdict, result.prompt) == ("unchanged", result.seed_prompt)
    assert not result.finalist
    assert "stopped finding a class" in burnish.inspect(result.run).state.candidates[1].objection


@pytest.mark.parametrize("is_lost", [True, False])
@pytest.mark.parametrize("rare", ["ccc", "cdefgh"])
def test_a_large_gain_stops_the_test_early_unless_it_hides_a_lost_class(run, rare, is_lost):
    labels = "ab" * 30 + "ab" * 100 + rare
    rows = [{"text": f"case {n} of many", "label": f"kind {x}"} for n, x in enumerate(labels)]

    def target(request):
        number = number_in(request)
        if labels[number] in rare:
            return "kind a" if is_lost and RULE in request else f"kind {labels[number]}"
        is_wrong = RULE not in request and number % 4 < 2
        return f"kind {'ab'[(number + is_wrong) % 2]}"

    keys = {"test_data": rows[60:], "settings": ONE_EDIT, "metric": "choice"}
    result = run(Scripted(target, adding(RULE)), rows[:60], "Which kind?\n\n{text}", **keys)

    expected = ("unchanged", len(rows) - 60) if is_lost else ("improved", 40)
    assert (result.verdict, result.test_examples) == expected


def test_near_duplicates_and_rows_that_the_prompt_shows_are_never_tested(run):
    texts = [f"case {n} is about the {word} account" for n, word in enumerate(["old", "new"] * 30)]
    labels = [Random(text).choice(["yes", "no"]) for text in texts]
    forms = ["{}", "{}!", "Re: {}"]
    rows = [
        {"text": form.format(text), "label": label}
        for text, label in zip(texts, labels, strict=True)
        for form in forms
    ]
    shown = "\n".join(f"{texts[n]} -> {labels[n]}" for n in range(20))

    result = run(Scripted(lambda _: "yes"), rows, f"{shown}\n\n{{text}}", settings={"stages": ""})

    searched = {number_in(row.text) for row in burnish.inspect(result.run).pool.values()}
    tested = {number_in(pair.example.text) for pair in result.pairs}
    assert len(tested) == 20
    assert not tested & {*searched, *range(20)}


def record_rows(count):
    golds = [{"action": "refund", "queue": "billing"}, {"action": "deny", "queue": "returns"}]
    return [{"text": f"case {n} of many", "answer": golds[n % 2]} for n in range(count)]


RECORD_PROMPT = "Reply in JSON with action, queue and summary.\n\n{text}"


def test_a_field_that_the_answers_lack_is_not_graded_and_examples_keep_it(run):
    rows = record_rows(120)

    def target(request):
        number = number_in(request)
        is_right = number % 3 or request.count("case") > 1
        return json.dumps(rows[number + (not is_right)]["answer"] | {"summary": f"No. {number}"})

    result = run(Scripted(target), rows, RECORD_PROMPT, settings={"stages": "examples"})

    assert (result.verdict, result.score) == ("improved", 1)
    assert result.prompt.examples
    assert all("summary" in json.loads(each.answer) for each in result.prompt.examples)


def test_a_candidate_whose_replies_drop_a_field_cannot_win(run):
    rows = record_rows(120)

    def target(request):
        if RULE in request:
            return json.dumps(rows[number_in(request)]["answer"])
        return json.dumps(rows[0]["answer"] | {"summary": "Short."})

    result = run(Scripted(target, adding(RULE)), rows, RECORD_PROMPT, settings=ONE_EDIT)

    loser = burnish.inspect(result.run).state.candidates[1]
    assert (result.verdict, loser.score) == ("unchanged", 1)
    assert "'summary'" in loser.objection


def test_a_limit_that_the_user_did_not_set_decides_no_score(run):
    def target(request):
        return "Hmm. " * 1000 + f"\nAnswer: {['yes', 'no'][number_in(request) % 2]}"

    result = run(Scripted(target), coin_rows(30), max_calls=200)

    assert (result.verdict, result.seed_score) == ("unchanged", 1)


@pytest.mark.parametrize("every", [1, 3], ids=["all rows", "some rows"])
def test_no_identifier_reaches_a_returned_prompt(run, every):
    rows = coin_rows(120)
    for n, row in list(enumerate(rows))[::every]:
        row["text"] += f", from ann{n}@example.com, card 4111 1111 1111 1111, SSN 123-45-6789"

    def target(request):
        return ["yes", "no"][number_in(request) % 2] if request.count("case") > 1 else "yes"

    world = Scripted(target, adding("Mail from ann0@example.com is yes."))
    result = run(world, rows, settings={"refine_rounds": 1})

    assert result.rows_shown == len(result.prompt.examples) > 0
    assert not re.search(r"@example|4111|123-45", result.prompt.text)
    assert ("[EMAIL]" in result.prompt.text) == (every == 1)
    assert not any(request.count("@example") > 1 for request in world.sent_to("target"))


def test_a_list_of_tags_is_one_answer_and_a_right_reply_scores_in_full(run):
    tags = [["bug", "urgent"], ["bug", "docs"], ["docs", "urgent"], ["docs"]]
    rows = [{"text": f"case {n} of many", "tags": tags[n % 4]} for n in range(48)]
    world = Scripted(lambda request: ", ".join(tags[number_in(request) % 4]))

    result = run(world, rows, "List every tag that applies.\n\n{text}", settings=ONE_EDIT)

    assert (result.verdict, result.seed_score) == ("unchanged", 1)


def test_a_small_steady_gain_on_a_graded_metric_has_an_interval_above_zero(run):
    def target(request):
        return f"{0.5 + 0.04 * (RULE in request) + Random(request).uniform(0, 0.03):.3f}"

    world = Scripted(target, adding(RULE))
    keys = {"metric": lambda reply, gold: float(reply), "settings": ONE_EDIT}
    result = run(world, coin_rows(180), **keys)

    low, high = result.gain_interval
    assert result.verdict == "improved"
    assert 0.02 < low < result.score - result.seed_score < high < 0.06


def test_a_dearer_prompt_whose_lead_could_be_chance_is_not_returned(run):
    rows, long_rule = coin_rows(180), f"{RULE} Weigh every word with care, and take your time."

    def target(request):
        """The rule mends every search row. Of the test rows it mends four, and breaks three."""
        number = number_in(request)
        wrong = {*range(0, 120, 2), *range(120, 124)} if RULE not in request else range(124, 127)
        return ["yes", "no"][(number + (number in wrong)) % 2]

    world = Scripted(target, adding(long_rule))
    result = run(world, rows[:120], test_data=rows[120:], settings=ONE_EDIT)

    assert result.score > result.seed_score
    assert (result.verdict, result.prompt) == ("unchanged", result.seed_prompt)
