"""Edits change the passage that they quote, and nothing else."""

import pytest

from burnish.data.load import load_dataset
from burnish.data.task_file import make_task
from burnish.programs.edits import (
    EditError,
    PassageNotFound,
    add_rule,
    apply_edit,
    instruction_of,
    prepend,
    replace_source,
    rewrite,
    with_query,
)

ROWS = [{"x": "a", "vip": True, "label": "p"}, {"x": "b", "vip": False, "label": "q"}]


def prompt(source, inputs="x"):
    keys = {"prompt": source, "examples": ROWS, "inputs": inputs, "answer": "label"}
    return load_dataset(make_task(keys)).prompt


@pytest.mark.parametrize(
    ("source", "find", "replace", "expected"),
    [
        ("Be kind. {x}", "kind", "brief", "Be brief. {x}"),
        ("Say  “hi”\nnow. {x}", 'Say "hi" now.', "Wave.", "Wave. {x}"),
        ('Say {{"a": 1}}. {x}', '{"a": 1}', '{"a": {"b": 2}}', 'Say {{"a": {{"b": 2}}}}. {x}'),
        ('Say {{"a": 1}}. {x}', 'Say {"a":1}.', 'Say {{"b": 2}}.', 'Say {{"b": 2}}. {x}'),
        ('Say {"a": 1}. {x}', '{{"a": 1}}', '{"b": 2}', 'Say {"b": 2}. {x}'),
        ("Read {x} now.", "Read {x} now.", "Skim {x} first.", "Skim {x} first."),
        ("Read {{ x }}.", "Read {{x}}.", "Skim {{x}}!", "Skim {{ x }}!"),
        ("Use the x. {x}", "x", "y", "Use the y. {x}"),
        ("Go.\n{x}", "Go.", "Read the {x} well.\nText: {x}", "Read the x well.\n{x}"),
        ("Go. {{ x }}", "Go.", "{% go %}", "{{ '{' }}% go %} {{ x }}"),
        ("- a\n- b\n- c\n{x}", "b", "", "- a\n- c\n{x}"),
        ("One.\n\nTwo.\n\n{x}", "Two.", "", "One.\n\n{x}"),
        ("One.\r\n\r\nTwo.\r\n\r\n{x}", "Two.", "", "One.\r\n\r\n{x}"),
        ("One. Two. Three. {x}", "Two.", "", "One. Three. {x}"),
        ("One.\n\nTwo.\n", "Two.", "", "One.\n"),
        ("One.\n{x}", "", "Two.", "One.\nTwo.\n{x}"),
    ],
)
def test_an_edit(source, find, replace, expected):
    assert apply_edit(prompt(source), find, replace).to_source() == expected


def test_an_edit_reaches_any_message():
    messages = [("system", "Go."), ("user", "one"), ("ai", "two"), ("user", "{x}")]
    edited = apply_edit(prompt(messages), "two", "2").to_source()
    assert [message["content"] for message in edited] == ["Go.", "one", "2", "{x}"]


@pytest.mark.parametrize(
    ("source", "find", "replace", "error", "reason"),
    [
        ("Go. {x}", "Stop.", "", PassageNotFound, "does not have"),
        ("Go. Go. {x}", "Go.", "", EditError, "2 places"),
        ("Go. {x}", "Go. {x}", "Stop.", EditError, "drops"),
        ("{% if vip %}Go.{% endif %}{{ x }}", "if vip", "if x", EditError, "template syntax"),
        ("{% if vip %}Go.{% endif %}{{ x }}", "Go.{% endif %}", "Go.", EditError, "drops"),
        ("Go.{{ x }}", "Go.", "{", EditError, "template syntax"),
        ("Go.", "Go.", "", EditError, "empty"),
    ],
)
def test_an_edit_that_cannot_be_made(source, find, replace, error, reason):
    with pytest.raises(error, match=reason):
        apply_edit(prompt(source), find, replace)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Go.", "Go.\nR"),
        ("Go.\n\nText:\n{x}\nAnswer:", "Go.\nR\n\nText:\n{x}\nAnswer:"),
        ("Go.\r\n\r\n<t>\r\n{x}\r\n</t>", "Go.\r\nR\r\n\r\n<t>\r\n{x}\r\n</t>"),
        ("Go.\n# Text\n```\n{x}\n```", "Go.\nR\n# Text\n```\n{x}\n```"),
        ("Use:\n```\nJSON\n```\n{x}", "Use:\n```\nJSON\n```\nR\n{x}"),
        ("Go on. Text: {x}", "Go on. \nR\nText: {x}"),
        ("Sort this text:\n{x}", "R\n\nSort this text:\n{x}"),
        ("{x}\n\nSort it.\nAnswer:", "R\n\n{x}\n\nSort it.\nAnswer:"),
        ("{x}\n" + "Sort it. " * 40, "{x}\n" + ("Sort it. " * 40).strip() + "\nR "),
        ("Go.\n{% if vip %}\nA\n{{ x }}{% endif %}", "Go.\nR\n{% if vip %}\nA\n{{ x }}{% endif %}"),
    ],
)
def test_a_rule_goes_at_the_end_of_the_instruction(source, expected):
    assert add_rule(prompt(source), "R").to_source() == expected


def test_a_rule_can_follow_the_input():
    edited = add_rule(prompt("Go.\n{x}\nAnswer:"), "Which?", after_input=True)
    assert edited.to_source() == "Go.\n{x}\n\nWhich?\n\nAnswer:"
    with pytest.raises(EditError, match="follow"):
        add_rule(prompt("Go."), "Which?", after_input=True)


def test_a_short_prompt_is_rewritten_whole():
    start = prompt("Say {{}}.\nBe kind.\n\nText: {x}\nAnswer:")
    assert instruction_of(start) == "Say {}.\nBe kind."
    edited = prepend(rewrite(start, "Say {1}."), "You are kind.")
    assert edited.to_source() == "You are kind.\n\nSay {{1}}.\n\nText: {x}\nAnswer:"
    assert rewrite(prompt("{x}"), "Go.").to_source() == "Go.\n\n{x}"


def test_a_reviewer_can_replace_the_whole_text():
    start = prompt([("system", "Go."), ("user", "{x}")])
    text = "[system]\nStop.\n\n[user]\nText: {x}"
    assert replace_source(start, text).editable_text == text
    for bad, reason in [("{x}", "heading"), (text[:-3], "loses"), (text + "{y}", "lacks")]:
        with pytest.raises(EditError, match=reason):
            replace_source(start, bad)


@pytest.mark.parametrize("source", ["Go.", "Go.\n\nText: {x}\nAnswer:"])
def test_the_inputs_can_be_laid_out_anew(source):
    start = prompt(source)
    assert with_query(start, ["x"], inline=False).text == "Go.\n\nX: {x}\nAnswer:"
    assert with_query(start, ["x"], inline=True).text == 'Go. In this case, the x is "{x}".'


def test_inputs_inside_the_users_own_text_stay_there():
    with pytest.raises(EditError, match="own text"):
        with_query(prompt("Say whether {x} is a colour."), ["x"], inline=True)
