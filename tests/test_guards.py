"""Whatever the optimizer model writes, the user's structure survives."""

import json

import pytest

import burnish
from burnish.state.template import escape
from tests.world import SEED_INSTRUCTION, World, completion, schema_of, text_of

REFINE = {"stages": "refine", "repeat": False}


@pytest.fixture
def rewritten(serve, optimize):
    """The candidate that results when the optimizer model writes this instruction."""

    def run(instruction, settings=None, **keys):
        def scripted(_, body):
            text = instruction(body) if callable(instruction) and schema_of(body) else instruction
            reply = schema_of(body) and json.dumps({"weaknesses": "Vague.", "instruction": text})
            return reply and (200, completion(body, reply, 1, 1), {})

        settings = REFINE | {"dev_size": 16, "test_size": 2} | (settings or {})
        result = optimize(serve(World(fault=scripted)), settings=settings, **keys)
        return burnish.inspect(result.run).state.candidates[-1]

    return run


@pytest.mark.parametrize(
    ("written", "template"),
    [
        ("Route it.", "Route it.\n\n{ticket}"),
        ("Route it.\nTicket: {ticket}", "Route it.\n\n{ticket}"),
        ("Read {ticket} and route it. {{ticket}}", "Read the ticket and route it.\n\n{ticket}"),
        ('Give {"queue": {name}}.', 'Give {{"queue": {{name}}}}.\n\n{ticket}'),
    ],
)
def test_no_variable_is_lost_or_invented(rewritten, written, template):
    assert rewritten(written).prompt.text == template


def test_roles_and_the_users_own_turns_are_kept(rewritten):
    prompt = [
        {"role": "system", "content": SEED_INSTRUCTION},
        {"role": "user", "content": "Ready?"},
        {"role": "assistant", "content": "Yes."},
        {"role": "user", "content": "<ticket>\n{ticket}\n</ticket>"},
    ]
    messages = [each.model_dump() for each in rewritten("Route it.", prompt=prompt).prompt.messages]

    assert messages == [{"role": "system", "content": "Route it."}, *prompt[1:]]


@pytest.mark.parametrize(
    ("keys", "passage"),
    [
        ({"prompt": "Route it. Never guess. {ticket}", "keep": ["Never guess."]}, "Never guess."),
        ({"prompt": "Be kind. Route it.\n{ticket}", "keep": ["Be kind."]}, "Be kind."),
        ({"answer_format": "Put it in <a></a>."}, "Put it in <a></a>."),
        ({"prompt": "Reply with one word only. Route it.\n{ticket}"}, "Reply with one word only."),
        (
            {"prompt": 'Route it. Answer in this form:\n\n{"queue": "x"}\n\nBe fair.\n{ticket}'},
            'Answer in this form:\n\n{{"queue": "x"}}',
        ),
    ],
)
def test_kept_passages_and_the_answer_format_survive_a_rewrite(rewritten, keys, passage):
    candidate = rewritten("Choose well.", **keys)

    assert candidate.prompt.instruction == "Choose well."
    assert candidate.prompt.text.count(passage) == 1
    assert candidate.marks


@pytest.mark.parametrize(
    ("written", "objection"),
    [
        (lambda body: text_of(body["messages"][0]).split("[1] ")[1][:90].upper(), "copies"),
        ("Be thorough. " * 100, "max_prompt_tokens"),
        ("I'm sorry, but I can't help with that.", "refusal"),
        (" ", "empty"),
    ],
)
def test_a_proposal_that_breaks_a_guard_is_never_scored(rewritten, written, objection):
    candidate = rewritten(written, {"max_prompt_tokens": 200})

    assert (candidate.status, candidate.marks) == ("rejected", {})
    assert objection in candidate.objection


@pytest.mark.parametrize(
    ("asked", "form"),
    [
        ('Reply in JSON, such as {"queue": "x"}.', '{"queue": "%s"}'),
        ("Wrap the answer between <ANS_START> and <ANS_END>.", "<ANS_START>%s<ANS_END>"),
        ("Put your answer in <answer> tags.", "<answer>%s</answer>"),
        ("Bitte als Objekt mit dem Feld queue.", '{"queue": "%s"}'),
    ],
)
def test_examples_show_the_users_answer_format(serve, optimize, asked, form):
    class Obedient(World):
        def answer(self, prompt, ticket):
            return form % super().answer(prompt, ticket)

    prompt = f"{SEED_INSTRUCTION} {escape(asked)}\n\n<ticket>\n{{ticket}}\n</ticket>"
    result = optimize(serve(Obedient()), prompt=prompt, max_calls=120)

    replies = [
        each.content for each in result.prompt.render({"ticket": ""}) if each.role == "assistant"
    ]
    assert replies
    assert replies == [form % example.answer for example in result.prompt.examples]


def test_a_candidate_whose_replies_lose_the_seeds_structure_cannot_win(serve, optimize):
    class Imitator(World):
        def answer(self, prompt, ticket):
            queue = super().answer(prompt, ticket)
            return queue if "Ticket" in prompt else json.dumps({"why": ticket[1], "queue": queue})

    result = optimize(serve(Imitator()), max_calls=120)

    assert any(each.gain > 0.2 for each in burnish.inspect(result.run).state.candidates[1:2])
    assert not result.prompt.examples


@pytest.mark.parametrize(
    "prompt",
    [
        SEED_INSTRUCTION + "\n\nTicket: {ticket}\n\nLegal threats always go to fjord.",
        [("system", "Legal threats always go to fjord: {ticket}"), ("user", SEED_INSTRUCTION)],
    ],
)
def test_no_stage_drops_text_that_stands_by_the_variables(serve, optimize, prompt):
    settings = {"dev_size": 4, "test_size": 2, "stages": "formula examples", "scoring": "full"}
    result = optimize(serve(World(null=True)), prompt=prompt, settings=settings)

    candidates = burnish.inspect(result.run).state.candidates
    assert any(each.prompt.examples for each in candidates)
    assert all("Legal threats always go to fjord" in each.prompt.text for each in candidates)
    assert "inline" in result.formula.left_out


def test_a_keep_passage_must_be_in_the_prompt(world, optimize):
    with pytest.raises(burnish.InputError, match="not in the prompt"):
        optimize(world, keep=["Be kind."])
