"""Whatever the optimizer model writes, the user's structure survives. No model is called."""

import pytest

from burnish.data.load import load_dataset
from burnish.recipes.catalog import RECIPES
from burnish.runtime.answer_format import AnswerFormat
from burnish.runtime.guards import Guards
from burnish.runtime.rewording import edited, rewritten
from burnish.state.candidate import Candidate, Change
from burnish.state.example import Example
from burnish.state.results import RowResult
from burnish.state.task import Task

PROMPT = "Route it. Tickets may quote JSON. Refunds go to sales. Never guess.\n\nTicket: {ticket}"
ROW = Example(inputs={"ticket": "My printer is on fire again."}, answers=("jo@example.com",))


def read_prompt(text):
    return load_dataset(Task(prompt=text)).prompt


def guarded(text=PROMPT, locked=(), **settings):
    baseline = Candidate(id=0, prompts={"prompt": read_prompt(text)})
    return baseline, Guards(baseline.prompts, RECIPES["auto"].but(**settings), locked, [ROW])


def after(*edits, **keys):
    baseline, guards = guarded(**keys)
    changes = [Change(prompt="prompt", find=find, replace=replace) for find, replace in edits]
    prompts, _ = edited(baseline, changes, guards)
    return prompts["prompt"].editable_text


def test_a_rule_after_a_mention_of_json_is_corrected_in_place():
    text = after(("Refunds go to sales.", "Refunds go to billing."))

    assert text == PROMPT.replace("sales", "billing")


@pytest.mark.parametrize(
    "edit",
    [
        ("Never guess.", "Guess."),
        ("Ticket: {ticket}", "Ticket:"),
        ("", "MY PRINTER IS ON FIRE AGAIN goes to it."),
        ("", "Be thorough. " * 100),
        ("", "I'm sorry, but I can't help with that."),
        ("", " "),
    ],
    ids=["locked", "variable", "copied", "too long", "refusal", "blank"],
)
def test_an_edit_that_breaks_a_guard_is_left_out_and_the_others_stand(edit):
    baseline, guards = guarded(locked=["Never guess."], max_prompt_tokens=200)
    changes = [
        Change(prompt="prompt", find=find, replace=new) for find, new in [edit, ("sales", "it")]
    ]

    prompts, made = edited(baseline, changes, guards)

    assert prompts["prompt"].editable_text == PROMPT.replace("sales", "it")
    assert made == changes[1:]


def test_an_edit_that_misquotes_the_prompt_adds_only_what_is_new():
    text = after(("No such passage.", "Route it. Fires go to it."))

    assert text == PROMPT.replace("guess.", "guess.\nFires go to it.")


def test_identifiers_are_masked_unless_the_starting_prompt_has_them():
    text = after(
        ("", "Mail from jo@example.com goes to help@shop.com."), text="Ask help@shop.com. {ticket}"
    )

    assert "Mail from [EMAIL] goes to help@shop.com." in text


def test_a_persons_edit_may_name_an_address_but_not_one_from_the_rows():
    _, guards = guarded()

    assert not guards.objection({"prompt": read_prompt(f"Ask help@shop.com. {PROMPT}")})
    assert "identifier" in guards.objection(
        {"prompt": read_prompt(f"Ask jo@example.com. {PROMPT}")}
    )


@pytest.mark.parametrize(
    ("written", "template"),
    [
        ("Route it.\nTicket: {ticket}", "Route it.\n\n{ticket}"),
        ("Read {ticket} and route it.", "Read the ticket and route it.\n\n{ticket}"),
        ('Give {"queue": {name}}.', 'Give {{"queue": {{name}}}}.\n\n{ticket}'),
        (" ", "Sort it for the team.\n\n{ticket}"),
    ],
)
def test_a_rewrite_loses_and_invents_no_variable(written, template):
    baseline, guards = guarded("Sort it for the team.\n\n{ticket}")

    assert rewritten(baseline.prompt, written, guards).text == template


def test_a_rewrite_gets_a_locked_passage_back():
    baseline, guards = guarded(locked=["Never guess."])

    text = rewritten(baseline.prompt, "Choose well.", guards).text

    assert text == "Choose well.\nNever guess.\n\nTicket: {ticket}"


def replies(*texts):
    return [RowResult(score=1, answer="x", reply=text) for text in texts * 4]


@pytest.mark.parametrize(
    ("reply", "objection"),
    [('{"queue": "x", "why": "y"}', ""), ('{"queue": "x"}', "field 'why'"), ("x", "lose the JSON")],
)
def test_replies_must_keep_the_starting_prompts_structure_and_fields(reply, objection):
    usual = AnswerFormat("Route it.", replies('{"queue": "x", "why": "z"}'))

    found = usual.objection(replies(reply))

    assert objection in found
    assert bool(found) == bool(objection)


@pytest.mark.parametrize(
    ("asked", "reply", "wrapper"),
    [
        ("Reply with one word only.", "x", ("", "")),
        ('Reply in JSON, such as {"queue": "a"}.', '{"queue": "x"}', ('{"queue": "', '"}')),
        ("Wrap it between <ANS_START> and <ANS_END>.", "x", ("<ANS_START>", "<ANS_END>")),
        ("Put your answer in <answer> tags.", "x", ("<answer>", "</answer>")),
        ("Bitte als Objekt.", '{"queue": "x"}', ('{"queue": "', '"}')),
    ],
)
def test_examples_show_the_users_answer_format(asked, reply, wrapper):
    assert AnswerFormat(f"Route it. {asked}", replies(reply)).wrapper == wrapper


@pytest.mark.parametrize(
    ("before", "after", "is_barred"), [(0, 9, True), (0, 1, False), (8, 9, False)]
)
def test_replies_may_not_start_to_run_on_to_the_output_limit(before, after, is_barred):
    def replies(cut_off):
        return [RowResult(score=1, answer="Yes", cut_off=place < cut_off) for place in range(10)]

    objection = AnswerFormat("Yes or No?", replies(before)).objection(replies(after))

    assert ("run on" in objection) == is_barred
