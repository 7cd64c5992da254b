"""The question after the input, against a model that heeds only what it read last."""

import pytest

import burnish
from tests.world import QUEUES, TICKET, World, schema_of

EXAMPLES = {"stages": "examples", "repeat": False, "few_shot_count": 2}


class Forgetful(World):
    """Right if `heeded` follows the last ticket, and otherwise beside the point."""

    def __init__(self, heeded="queue"):
        super().__init__()
        self.heeded = heeded

    def reply(self, body):
        if schema_of(body):
            return super().reply(body)
        asked = body["messages"][-1]["content"]
        ticket = TICKET.search(asked)
        return self.table[ticket[2]] if self.heeded in asked[ticket.end() :] else "Oh dear."


def contents(prompt):
    return [message.content for message in prompt.messages]


def candidates(result):
    return burnish.inspect(result.run).state.candidates


@pytest.mark.parametrize(
    ("prompt", "opening", "query"),
    [
        ("Which queue?\n\n{ticket}", "", "{ticket}\n\nWhich queue?"),
        ("Which queue?\n\nText: {ticket}\nTeam:", "", "Text: {ticket}\n\nWhich queue?\nTeam:"),
        ("Which queue?\n<t>\n{ticket}\n</t>", "", "<t>\n{ticket}\n</t>\n\nWhich queue?"),
        ("A queue:\n- dune\n- fjord\n\n{ticket}", "", "{ticket}\n\nA queue:\n- dune\n- fjord"),
        ("<do>\nWhich queue?\n</do>\n\n{ticket}", "", "{ticket}\n\n<do>\nWhich queue?\n</do>"),
        (
            "Pick a queue for the text below.\n\n{ticket}",
            "Pick a queue for the text below.\n\n",
            "{ticket}\n\nReminder: Pick a queue for the text below.",
        ),
        (
            "Pick a queue for this text:\n\n{ticket}",
            "Pick a queue for this text:\n\n",
            "{ticket}\n\nReminder: Pick a queue for this text.",
        ),
    ],
)
def test_each_example_asks_the_question_as_the_real_input_will(
    serve, optimize, prompt, opening, query
):
    result = optimize(serve(Forgetful()), prompt=prompt, settings=EXAMPLES)

    first, second = candidates(result)[-1].prompt.examples
    assert contents(candidates(result)[-1].prompt) == [
        opening + query.format(**first.inputs),
        first.answer,
        query.format(**second.inputs),
        second.answer,
        query,
    ]
    assert result.score == 1


def test_a_kept_passage_that_the_question_would_split_leaves_the_fix_in_front(serve, optimize):
    class Chatty(World):
        def answer(self, prompt, ticket):
            return self.table[ticket[2]] if "Reply with" in prompt else "Oh dear."

    query = "Text: {ticket}\nTeam:"
    result = optimize(serve(Chatty()), prompt="Which queue?\n\n" + query, keep=[query])

    assert result.score == 1
    assert result.prompt.text.endswith(query)


def test_a_system_message_stays_whole(serve, optimize):
    prompt = [
        {"role": "system", "content": "Name the queue."},
        {"role": "user", "content": "{ticket}"},
    ]
    result = optimize(serve(Forgetful()), prompt=prompt, settings=EXAMPLES)

    assert result.messages[0] == prompt[0]
    assert result.messages[-1] == {"role": "user", "content": "{ticket}\n\nName the queue."}


def test_the_allowable_answers_are_listed_after_the_input(serve, optimize):
    result = optimize(serve(Forgetful(QUEUES[0])), prompt="Which queue?\n\n{ticket}")

    assert result.score == 1
    assert result.prompt.text.startswith('{ticket}\n\nWhich queue?\n\nReply with "amber", ')
    assert [step.added for step in result.formula.path] == ["answers"]


@pytest.mark.parametrize(
    "prompt",
    [
        "Which queue? " + "Weigh each word with care. " * 20 + "\n\n{ticket}",
        "Which queue is the best one?\n\nA customer wrote {ticket} to us today.",
        "Which queue is best?\namber\nfjord\n{ticket}",
        "Which queue is best?\n\n### Input\n{ticket}\n\n### Response",
        "Which queue is best?\n\n{ticket}\n<reply>",
    ],
    ids=["long", "text around the input", "bare list", "headings", "open tag"],
)
def test_a_prompt_that_it_does_not_suit_keeps_its_order(serve, optimize, prompt):
    result = optimize(serve(Forgetful()), prompt=prompt, settings=EXAMPLES)

    assert [each.prompt.text.count("Which queue") for each in candidates(result)] == [1, 1, 1]


def test_a_setting_keeps_the_order_of_any_prompt(serve, optimize):
    keys = {"prompt": "Which queue?\n\n{ticket}", "settings": {"question_last": False}}
    result = optimize(serve(Forgetful()), **keys)

    assert {each.stage for each in candidates(result)} >= {"format", "examples"}
    assert all(each.prompt.text.endswith("{ticket}") for each in candidates(result))


def test_a_rewrite_goes_in_front_and_the_question_stays_when_it_is_edited(serve, optimize):
    class Middling(Forgetful):
        def reply(self, body):
            is_low = not schema_of(body) and TICKET.search(body["messages"][-1]["content"])[1] < "4"
            return "Oh dear." if is_low else super().reply(body)

    question = "Which queue? Reply with one word only."
    keys = {"settings": EXAMPLES | {"stages": "examples refine"}, "review": "each"}
    result = optimize(serve(Middling()), prompt=question + "\n\n{ticket}", **keys)
    while result.proposal.kind == "examples":
        result = burnish.resume(result.run, {"action": "approve"}, progress=False)
    result = burnish.resume(result.run, {"action": "edit", "text": "Be careful."}, progress=False)

    rewrite, edit = (each.prompt for each in candidates(result)[-2:])
    assert (rewrite.instruction == question, edit.instruction) == (False, "Be careful.")
    for prompt in (rewrite, edit):
        assert contents(prompt)[0].startswith(prompt.instruction)
        assert contents(prompt)[-1] == "{ticket}\n\n" + question


@pytest.mark.parametrize(
    ("edit", "query"),
    [
        ("Name the queue.", "{ticket}\n\nName the queue."),
        ("Name the queue.\n\nText: {ticket}", "Text: {ticket}"),
        ("Text: {ticket}\n\nName the queue.", "Text: {ticket}\n\nName the queue."),
    ],
)
def test_a_reviewers_edit_replaces_the_question_too(serve, optimize, edit, query):
    keys = {"prompt": "Which queue?\n\n{ticket}", "settings": EXAMPLES, "review": "final"}
    waiting = optimize(serve(Forgetful()), **keys)

    result = burnish.resume(waiting.run, {"action": "edit", "text": edit}, progress=False)

    edited = candidates(result)[-1].prompt
    assert "Which queue?" not in edited.text
    assert contents(edited)[-1] == query
