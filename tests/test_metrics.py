"""How the metrics score, how a user's function becomes one, and what `auto` chooses."""

import json
import re
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from burnish.prompts.judge import judge
from burnish.scoring.metrics import (
    METRIC_NAMES,
    choose_metric,
    find_fields,
    find_labels,
    gold_calls,
    load_metric,
    reply_fields,
    user_metric,
)
from burnish.state.errors import InputError, MetricError
from burnish.state.example import Example


def row(*answers):
    return Example(inputs={"ticket": "My parcel is late"}, answers=answers)


def rows(golds):
    return [(str(gold),) for gold in golds]


@pytest.mark.parametrize(
    ("metric", "reply", "gold", "score"),
    [
        ("number", "51", "51.0", 1),
        ("number", "1200", "Half of 2,400 is <<2400/2=1200>>1,200.\n#### 1,200", 1),
        ("number", "1/3", "0.333333", 1),
        ("number", "3.5", "3,5", 1),
        ("number", "0.254", "0.25", 0),
        ("number", "1000000001", "1000000000", 0),
        ("number", "0.000002", "0.000001", 0),
        ("number", "Unanswerable.", "unanswerable", 1),
        ("contains", "A good synonym is 'large'.", "Large", 1),
        ("contains", "Kein Spam", "Spam", 1),
        ("contains", "Spam or ham", "Spam", 1),
        ("contains", "It was enlarged.", "large", 0),
        ("contains", "It is not large.", "large", 0),
        ("contains", "<think>large?</think>small", "large", 0),
        ("contains", "It costs 150.", "15", 0),
        ("f1", "The Eiffel Tower!", "eiffel tower", 1),
        ("f1", "red brick wall here", "red wall", 2 / 3),
        ("f1", "red red red", "red wall", 0.4),
        ("f1", "costs $5", "costs €5", 2 / 3),
        ("contains", "It is C++.", "C", 0),
        ("set", "[cat, dog]", "dog, cat", 1),
        ("number", "5x", "5x", 1),
        ("number", "1024", "2^{10}", 1),
        ("f1", "blue", "red wall", 0),
        ("set", "Dog, cat and owl.", "cat, owl, dog", 1),
        ("set", "Here they are:\n- cat\n- **dog**\n\nHope this helps!", "dog; cat", 1),
        ("set", "1. cat\n2. dog\n3. dog", '["dog", "cat"]', 1),
        ("set", '```json\n["cat", "dog"]\n```', "cat, dog", 1),
        ("set", '{"animals": ["cat", "dog"]}', "cat, dog", 1),
        ("set", "salt and pepper, oil", "oil, salt and pepper", 1),
        ("set", "cat, dog, owl, elk", "cat, dog", 2 / 3),
        ("set", "[]", "[]", 1),
        ("set", "cat", "[]", 0),
        ("json", 'Sure!\n```json\n{"n": "1,000", "s": "OSLO"}\n```', '{"s": "Oslo", "n": 1000}', 1),
        ("json", "{'a': 1, 'b': True,", '{"a": 1, "b": true}', 1),
        ("json", '{"a": {"x": 1, "y": 0}}', '{"a": {"x": 1, "y": 2}}', 0.5),
        ("json", '{"a": 1, "summary": 2}', '{"a": 1}', 1),
        ("json", '{"a": 1}', '{"a": 1, "b": null}', 1),
        ("json", '{"other": null}', '{"a": 1, "b": null, "c": null}', 0),
        ("json", '{"a": 1}', '{"a": true}', 0),
        ("json", '{"zip": 1234}', '{"zip": "01234"}', 0),
        ("json", '{"a": [2, 1]}', '{"a": [1, 2]}', 0),
        ("json", '[{"a": 1}, {"a": 3}]', '[{"a": 1}, {"a": 2}]', 0.5),
        ("json", '{"s": "a } b"}', '{"s": "a } b"}', 1),
        ("json", '{"tags": ["UI", "bug"]}', '{"tags": ["bug", "ui"]}', 1),
        ("json", '{"tags": ["bug"]}', '{"tags": ["bug", "ui"]}', 0),
        ("json", '{"to": {"city": "Oslo", "zip": 1}}', '{"to": {"city": "Oslo"}}', 1),
        ("json", '[{"a": 1}, {"a": 2}]', '[{"a": 1}]', 0.5),
        ("json", '[{"a": 1}]', "[]", 0),
        ("json", '{"v": "3.1"}', '{"v": "3.10"}', 0),
        ("json", '{"v": 3.1}', '{"v": "3.10"}', 1),
        ("json", "{}", '{"a": 1}', 0),
        ("json", "a is 1", '{"a": 1}', 0),
    ],
)
def test_scores(metric, reply, gold, score):
    grade = load_metric(metric, None)(reply, row(gold))
    assert grade.score == pytest.approx(score)
    assert bool(grade.reason) == (score < 1)


@pytest.mark.parametrize("metric", ["exact", "choice", "contains", "f1", "set"])
def test_any_acceptable_answer_counts(metric):
    assert load_metric(metric, None)("NYC", row("New York", "NYC")).score == 1


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1).filter(str.strip))
def test_the_gold_answer_itself_scores_in_full(gold):
    for name in ("exact", "choice", "number", "contains", "f1", "set"):
        assert load_metric(name, (gold, "zzz"))(gold, row(gold)).score == 1
    record = json.dumps({"field": gold})
    assert load_metric("json", None)(record, row(record)).score == 1


@pytest.mark.parametrize("name", ["choice", "balanced_accuracy", "macro_f1"])
def test_a_wrong_label_is_told_apart_from_an_illegal_one(name):
    metric = load_metric(name, ("Billing", "Shipping"))
    wrong, illegal = metric("billing", row("Shipping")), metric("Logistics.", row("Shipping"))
    assert (wrong.score, wrong.answer, wrong.legal) == (0, "Billing", True)
    assert (illegal.score, illegal.answer, illegal.legal) == (0, "Logistics", False)
    assert "'Billing', 'Shipping'" in illegal.reason


@pytest.mark.parametrize(
    ("reply", "gold", "answer", "score"),
    [
        ("The answer is (F).", "B", "F", 0),
        ("b", "(B)", "(B)", 1),
        ("no.", "Yes", "No", 0),
        ("Billing. They paid twice.", "billing", "billing", 1),
        ("Shipping.", "billing", "Shipping", 0),
        ("Shipping. The billing was fine.", "billing", "Shipping", 0),
    ],
)
def test_choice_without_the_full_list_of_labels(reply, gold, answer, score):
    for labels in (None, (gold,)):
        grade = load_metric("choice", labels)(reply, row(gold))
        assert (grade.answer, grade.score, grade.legal) == (answer, score, True)


@pytest.mark.parametrize(
    ("labels", "reply", "gold"),
    [(("Ham", "Spam"), "SPAM.", "spam"), (("+", "-"), "**-**", "-"), (("(A)", "(B)"), "b", "B")],
)
def test_a_label_is_reported_in_its_canonical_spelling(labels, reply, gold):
    grade = load_metric("macro_f1", labels)(reply, row(gold))
    assert (grade.answer, grade.score) == (labels[1], 1)


def test_json_names_the_faulty_fields_and_refuses_a_gold_that_is_not_json():
    metric = load_metric("json", None)
    assert "'to.city'" in metric('{"to": {"city": "Rome"}}', row('{"to": {"city": "Oslo"}}')).reason
    with pytest.raises(InputError, match="'Oslo' is not JSON"):
        metric("{}", row("Oslo"))


def test_an_unknown_metric_suggests_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'number'"):
        load_metric("numbr", None)


@pytest.mark.parametrize(
    ("result", "score", "reason"),
    [
        (True, 1, ""),
        (np.True_, 1, ""),
        (np.float32(0.5), 0.5, ""),
        ((0.25, "Too long."), 0.25, "Too long."),
        ({"score": 0, "reason": "Rude."}, 0, "Rude."),
        ({"score": 1}, 1, ""),
    ],
)
def test_what_a_users_function_may_return(result, score, reason):
    grade = user_metric(lambda reply, gold: result)("x", row("y"))
    assert (grade.score, grade.reason) == (score, reason)


@pytest.mark.parametrize(
    "result", [float("nan"), 1.5, -1, 10**400, None, "1", {}, (1, 2)], ids=type
)
def test_a_result_that_is_no_score_is_an_error_that_names_the_row(result):
    with pytest.raises(MetricError, match=r"returned .* 'My parcel is late'"):
        user_metric(lambda reply, gold: result)("x", row("y"))


def test_an_exception_in_a_users_function_is_never_a_zero():
    with pytest.raises(MetricError, match=r"'My parcel is late'. ZeroDivisionError"):
        user_metric(lambda reply, gold: 1 / 0)("x", row("y"))


def test_a_users_function_gets_the_inputs_only_if_it_asks():
    assert user_metric(lambda reply, gold, row: reply in row["ticket"])("late", row()).score == 1
    assert user_metric(lambda reply, gold, inputs=None: bool(inputs))("x", row()).score == 1
    assert user_metric(lambda reply, gold, weight=0.5: weight)("x", row()).score == 0.5
    with pytest.raises(MetricError, match="must take"):
        user_metric(lambda reply: 1)


def test_a_users_function_may_name_types_that_only_a_type_checker_imports():
    def metric(reply: Reply, gold: Gold) -> bool:  # noqa: F821
        return reply == gold

    assert user_metric(metric)("x", row("x")).score == 1


def test_a_function_in_a_file(tmp_path):
    file = tmp_path / "my metric.py"
    file.write_text("def same_length(reply, gold):\n    return len(reply) == len(gold)\n")
    assert load_metric(f"{file}:same_length", None)("abc", row("x", "xyz")).score == 1
    (tmp_path / "broken.py").write_text("def f(:")
    for spec, message in [
        (f"{file}:same_lenght", "Did you mean 'same_length'"),
        (str(file), "file.py:function"),
        (f"{tmp_path}/missing.py:f", "does not exist"),
        (f"{tmp_path}/broken.py:f", "SyntaxError"),
    ]:
        with pytest.raises(InputError, match=message):
            load_metric(spec, None)


def draws(count, draw):
    random = Random(0)
    return [draw(random) for _ in range(count)]


AUTO = {
    "five rows": (["billing", "billing", "shipping", "refund", "other"], "choice"),
    "one class seen": (["yes"] * 5, "choice"),
    "five letters": (list("ABCDE"), "choice"),
    "letters and a stray": (["(A)", "(B)", "(C)"] * 20 + ["Cars, Two"], "choice"),
    "a hundred classes": (draws(300, lambda r: f"intent_{r.randrange(100)}"), "choice"),
    "labels with commas": (["Food, drink", "Travel", "Home, garden"] * 9, "choice"),
    "sorted by class": (["a cat"] * 5000 + ["a dog"] * 5000, "choice"),
    "codes": ([0, 1, 2, 1, 0], "choice"),
    "float codes": (["0.0", "1.0"] * 3, "choice"),
    "many codes": (draws(2000, lambda r: r.randrange(77)), "choice"),
    "sums": (draws(2000, lambda r: r.randrange(10) + r.randrange(10)), "number"),
    "counts": (draws(500, lambda r: int(r.expovariate(0.5))), "number"),
    "five numbers": ([3, 18, 3, 250, 7], "number"),
    "amounts": (["$1,200", "3.5", "-4", "12%", "7"], "number"),
    "worked solutions": ([f"Add them up.\n#### {n}" for n in (7, 19, 40)], "number"),
    "postcodes": (["01234", "90210", "02139", "10001", "60601"], "exact"),
    "names": (["Oslo", "Rome", "Lima", "New York", "Bern"], "exact"),
    "places": (["Lyon, France", "Nice, France", "Bari, Italy", "Rome, Italy"], "exact"),
    "brackets": ([")", ") ]", ")", "] ]", ")"], "exact"),
    "sorted words": ([f"ant bee cow dog elk fox{n}" for n in range(9)], "exact"),
    "sentences": ([f"The parcel arrives on day {n}." for n in range(9)], "f1"),
    "tags": (["bug", "bug, ui", "ui, docs", "docs", "bug, ui, docs"], "set"),
    "arrays": (['["a"]', '["a", "b"]', "[]"], "set"),
    "records": (['{"a": 1}', '{"a": 2}'], "json"),
    "a rare class": (["ok"] * 90 + ["fraud"] * 10, "macro_f1"),
    "a rare code": ([0] * 80 + [1] * 20, "macro_f1"),
    "a rare symbol": (["+"] * 80 + ["-"] * 20, "macro_f1"),
    "one big class of four": (["other"] * 60 + ["a cat", "a dog", "an owl"] * 13, "macro_f1"),
    "nearly balanced": (["ok"] * 580 + ["fraud"] * 420, "choice"),
    "uneven by chance": (["ok"] * 5 + ["fraud"] * 2, "choice"),
    "a thousand classes": ([f"the part of kind {n % 1000}" for n in range(3000)], "choice"),
    "versions": (["3.9", "3.10", "3.11"] * 5, "choice"),
    "sections": (["3.1", "3.10", "3.2", "4.7", "5.1", "6.2"], "exact"),
    "prices": (["3.10", "4.25", "9.90"] * 5, "number"),
    "calls": (['[{"name": "f", "args": {}}]', "[]", "Glad to help."], "tool_calls"),
    "calls with choices": (['[{"f": {"x": [1, 2]}}]'] + ["[]"] * 50, "tool_calls"),
    "records with names": (['{"name": "Ann"}', '[{"name": "Bo", "age": 3}]'], "json"),
    "nothing": ([], "exact"),
}


@pytest.mark.parametrize(("golds", "metric"), AUTO.values(), ids=AUTO)
def test_auto(golds, metric):
    assert choose_metric(rows(golds)) == metric


def test_labels_are_sorted_and_spelled_as_most_rows_spell_them():
    golds = rows(["spam", "Ham", "ham ", "Ham", "spam"])
    assert find_labels([*golds, ()], "choice") == ("Ham", "spam")
    assert find_labels(golds, "exact") == ("Ham", "spam")
    assert find_labels(rows([10, 2, 1]), "balanced_accuracy") == ("1", "2", "10")


def test_a_rare_class_in_a_large_file_is_a_label():
    golds = rows(["ham"] * 50_000 + ["scam"] + ["spam"] * 50_000)
    assert find_labels(golds, choose_metric(golds)) == ("ham", "scam", "spam")


def test_free_text_and_numbers_have_no_labels():
    assert find_labels(rows([0, 1, 0, 1]), "number") is None
    assert find_labels(rows(["Oslo", "Rome", "Lima", "Bern"]), "exact") is None
    assert find_labels([(), ()], "judge") is None


def test_json_grades_a_field_that_any_gold_has():
    golds = ['{"queue": "billing"}', '{"queue": "billing", "refund": {"amount": 5}}']
    fields = find_fields(rows(golds))
    assert fields == ("queue", "refund.amount")
    metric = load_metric("json", None, fields)
    reply = '{"queue": "billing", "refund": {"amount": 5, "why": "late"}, "summary": "Hm."}'
    assert [metric(reply, row(gold)).score for gold in golds] == [0.5, 1]
    assert metric('{"queue": "billing", "refund": "yes"}', row(golds[0])).score == 0.5


def test_json_grades_only_the_named_fields():
    gold = '{"queue": "billing", "to": {"city": "Oslo"}, "summary": "Paid twice."}'
    metric = load_metric("json", None, find_fields(rows([gold]), ["queue", "to"]))
    assert metric('{"queue": "billing", "to": {"city": "Oslo"}}', row(gold)).score == 1
    assert metric('{"queue": "billing", "to": {"city": "Rome"}}', row(gold)).score == 0.5
    with pytest.raises(InputError, match="Did you mean 'queue'"):
        find_fields(rows([gold]), ["qeue"])


def test_the_fields_of_a_reply():
    assert reply_fields('Here:\n```json\n{"a": {"b": 1}, "c": null}\n```') == {"a", "c"}
    assert reply_fields('<think>{"a": 1}</think>billing') == frozenset()


def calls(*made):
    return json.dumps([{"name": name, "args": args} for name, args in made])


OSLO = {"city": "Oslo", "days": 2}
OPENAI_CALL = {"id": "1", "function": {"name": "weather", "arguments": json.dumps(OSLO)}}


@pytest.mark.parametrize(
    "gold",
    [
        [{"name": "weather", "args": OSLO}],
        {"name": "weather", "args": OSLO, "id": "1", "type": "tool_call"},
        [OPENAI_CALL],
        {"role": "assistant", "content": None, "tool_calls": [OPENAI_CALL]},
        [{"type": "tool_use", "id": "1", "name": "weather", "input": OSLO}],
        [{"weather": {"city": ["Oslo", "Oslo, NO"], "days": [2], "unit": ["", "C"]}}],
    ],
)
def test_each_shape_of_a_gold_call(gold):
    metric, example = load_metric("tool_calls"), row(json.dumps(gold))
    assert choose_metric([example.answers]) == "tool_calls"
    assert gold_calls(example.answer) == [{"name": "weather", "args": OSLO}]
    assert metric(calls(("weather", {"days": 2.0, "city": "oslo"})), example).score == 1
    for reply, reason in [
        (calls(("weather", OSLO | {"days": 3})), "'days'"),
        (calls(("weather", OSLO | {"days": "2"})), "'days'"),
        (calls(("weather", {"city": "Oslo"})), "'days'"),
        (calls(("weather", OSLO | {"wind": True})), "'wind'"),
        (calls(("weather", "{broken")), "not a JSON object"),
        (calls(("news", OSLO)), "called 'news'"),
        (calls(("weather", OSLO), ("weather", OSLO)), "called 'weather', 'weather'"),
        ("I would call weather for Oslo.", "called no tool"),
        ("[" * 100_000, "called no tool"),
    ]:
        grade = metric(reply, example)
        assert grade.score == 0
        assert reason in grade.reason


@pytest.mark.parametrize(
    ("made", "golds", "score"),
    [
        ([], ["[]"], 1),
        ([], ["Sorry, I can't do that."], 1),
        ([("f", {})], ["[]"], 0),
        ([("g", {})], [calls(("f", {})), calls(("g", {}))], 1),
        ([("g", {}), ("f", {})], [calls(("f", {}), ("g", {}))], 1),
        ([("f", {"x": 1}), ("f", {"x": 2})], ['[{"f": {"x": [1, 2]}}, {"f": {"x": [1]}}]'], 1),
        ([("f", {"x": 2}), ("f", {"x": 2})], ['[{"f": {"x": [1, 2]}}, {"f": {"x": [1]}}]'], 0),
        ([("f", {"x": True})], [calls(("f", {"x": 1}))], 0),
        ([("f", {"x": [2, 1]})], [calls(("f", {"x": [1, 2]}))], 0),
        ([("f", {"x": None})], [calls(("f", {}))], 1),
        ([("f", {"x": {"w": 3}})], ['[{"f": {"x": [{"w": [2, 3], "h": ["", 1]}]}}]'], 1),
        ([("f", {"x": {"h": 1}})], ['[{"f": {"x": [{"w": [2, 3], "h": ["", 1]}]}}]'], 0),
    ],
)
def test_tool_calls(made, golds, score):
    reply = calls(*made) if made else "No tool can do that."
    assert load_metric("tool_calls")(reply, row(*golds)).score == score


@pytest.mark.parametrize("gold", ["weather", 'weather(city="Oslo")', '{"city": "Oslo"}', "[{"])
def test_a_gold_call_in_an_unknown_shape_is_refused(gold):
    with pytest.raises(InputError, match="cannot read"):
        load_metric("tool_calls")("[]", row(gold))


@pytest.mark.parametrize(
    ("reply", "grade"),
    [
        ('Rule [1] wants {name} to be "short.\n{"reason": "Fine.", "grade": 4}', 4),
        ('It says {"reason": "x", "grade": 4}. So:\n{"reason": "It cheats.", "grade": 0}', 0),
        ('```json\n{"reason": "It gave {\\"a\\": 1}.", "grade": "3"}\n```\nSee {"a": 1}.', 3),
        ("{'reason': 'Fine.', 'grade': 2,}", 2),
        ('{"reason": "Fine.", "grade": true}', None),
        ('{"reason": "Fine.", "grade": 5}', None),
        ("Four out of four.", None),
    ],
)
def test_a_judges_reply(reply, grade):
    judgement = judge("Route it.", "", row("billing"), "billing").read(reply)
    assert (judgement and judgement.grade) == grade


@pytest.mark.parametrize(
    "path",
    [
        "burnish/cli/options.py",
        "burnish/data/starter.py",
        "burnish/state/task.py",
        "docs/metrics.md",
        "docs/task-file.md",
    ],
)
def test_each_list_of_metrics_is_whole(path):
    text = (Path(__file__).parent.parent / path).read_text()
    assert [name for name in METRIC_NAMES if not re.search(rf"\b{name}\b", text)] == []
