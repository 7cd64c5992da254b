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
        (
            "Pick a queue for the following text.\n\n{ticket}",
            "Pick a queue for the following text.\n\n",
            "{ticket}\n\nPick a queue for the above text.",
        ),
        (
            "Pick a queue for the text below.\n\n{ticket}",
            "Pick a queue for the text below.\n\n",
            "{ticket}\n\nPick a queue for the text above.",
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


@pytest.mark.parametrize(
    "question",
    [
        "Which queue? Use fjord if the cost is below average.",
        "Which queue? Use fjord for sums below $5, or for 3 stars or below.",
        "Which queue? Use fjord if it is due the following day.",
    ],
)
def test_words_that_do_not_point_at_the_input_keep_their_meaning(serve, optimize, question):
    result = optimize(serve(Forgetful()), prompt=question + "\n\n{ticket}", settings=EXAMPLES)

    assert contents(result.prompt)[-1] == "{ticket}\n\n" + question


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
    ],
    ids=["long", "text around the input"],
)
def test_a_prompt_that_it_does_not_suit_keeps_its_order(serve, optimize, prompt):
    result = optimize(serve(Forgetful()), prompt=prompt, settings=EXAMPLES)

    assert [each.prompt.text.count("Which queue") for each in candidates(result)] == [1, 1, 1]


def test_a_setting_keeps_the_order_of_any_prompt(serve, optimize):
    keys = {"prompt": "Which queue?\n\n{ticket}", "settings": {"question_last": False}}
    result = optimize(serve(Forgetful()), **keys)

    assert {each.stage for each in candidates(result)} >= {"format", "examples"}
    assert all(each.prompt.text.endswith("{ticket}") for each in candidates(result))


def test_a_rewrite_goes_in_front_and_the_question_stays(serve, optimize):
    class Middling(Forgetful):
        def reply(self, body):
            is_odd = not schema_of(body) and TICKET.search(body["messages"][-1]["content"])[1] < "4"
            return "Oh dear." if is_odd else super().reply(body)

    settings = EXAMPLES | {"stages": "examples refine"}
    result = optimize(serve(Middling()), prompt="Which queue?\n\n{ticket}", settings=settings)

    rewrite = candidates(result)[-1].prompt
    assert rewrite.instruction != "Which queue?"
    assert contents(rewrite)[0].startswith(rewrite.instruction)
    assert contents(rewrite)[-1] == "{ticket}\n\nWhich queue?"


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
