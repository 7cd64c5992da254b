"""`goal: cost`, on an endpoint that needs just a few of a padded prompt's rules."""

import json
import random
import re

import pytest

import burnish
from burnish.programs.outline import parts_of, without_parts
from burnish.state.prompt import Prompt
from burnish.state.template import Message
from tests.conftest import MODELS
from tests.world import SEED_INSTRUCTION, TOPICS, World, reply_type

FORMAT = "Reply with only the name of the queue."
LEGAL = "Never promise a refund."
FILLER = "Colleagues in group {} value care, patience and a steady hand in all that they do."


class Rules(World):
    """Right exactly when the prompt states the topic's rule. It shortens by cutting a phrase."""

    def __init__(self, topics=4):
        super().__init__(repeatable=True)
        self.weights = [1] * topics + [0] * (len(TOPICS) - topics)
        self.rules = [f"- Anything about {t} goes to {self.table[t]}." for t in TOPICS[:topics]]

    def answer(self, prompt, ticket):
        queue = self.table[ticket[2]]
        return queue if f"{ticket[2]} goes to {queue}" in prompt else "unknown"

    def reply(self, body):
        if reply_type(body) != "Shortened":
            return super().reply(body)
        listed = body["messages"][-1]["content"].split("\n\nRewrite each")[0]
        passages = re.split(r"\n+\[\d+\] ", listed)[1:]
        return json.dumps({"passages": [each.replace("Anything about ", "") for each in passages]})


def padded(world, sections=15):
    filler = [
        f"## Part {at}\n" + " ".join(FILLER.format(f"{at}{letter}") for letter in "abcde")
        for at in range(sections - 2)
    ]
    filler.insert(4, "## Routing\n" + "\n".join(world.rules))
    filler[8] += f" {LEGAL}"
    return "\n\n".join([SEED_INSTRUCTION, *filler, f"## Replies\n{FORMAT}"])


@pytest.fixture
def cheapen(serve, tmp_path):
    def run(world, system, rows=140, turns=(), **keys):
        serve(world)
        prompt = [("system", system), *turns, ("user", "{ticket}")]
        keys = MODELS | {"settings": {"dev_size": 16}, "run": tmp_path / "run"} | keys
        return burnish.optimize(
            prompt=prompt, examples=world.examples(rows), goal="cost", progress=False, **keys
        )

    return run


def test_a_padded_prompt_loses_all_but_what_it_needs(cheapen):
    world = Rules()
    turns = [("user", "Ticket 000001: the locker is stuck."), ("assistant", "amber")]
    result = cheapen(world, padded(world), turns=turns, keep=LEGAL)
    text = result.prompt.text
    assert (result.verdict, result.recommendation, result.score) == ("cheaper", "ship", 1)
    assert result.cost_ratio < 0.2
    assert all(each in text for each in (SEED_INSTRUCTION, FORMAT, LEGAL, "{ticket}"))
    assert all(each.split(" about ")[1] in text for each in world.rules)
    assert "Colleagues" not in text and "## Part 0" not in text and "locker" not in text
    assert "Anything about" not in text
    listed = "\n".join(result.removed)
    assert FILLER.format("0a") in listed and "the locker is stuck" in listed
    assert f"{len(result.removed)} passages" in burnish.write_report(result.run).read_text()
    assert LEGAL not in listed and FORMAT not in listed
    assert {reply_type(each) for each in world.requests} == {None, "Shortened"}
    assert sum(each["model"] == "optimizer" for each in world.requests) <= 2


class Cached(Rules):
    """Answers as a model whose price is known, and halved for a prefix of 1,024 tokens."""

    def complete(self, body):
        return super().complete(body | {"model": "target"})


@pytest.mark.parametrize(("kept_words", "is_cached"), [(0, False), (650, True)])
def test_the_search_goes_below_the_cached_length_only_where_that_pays(
    cheapen, kept_words, is_cached
):
    world, kept = Cached(), LEGAL + " Ever" * kept_words
    # Each needed rule has a little padding of its own, so no one drop halves the prompt.
    fill = [
        " ".join(FILLER.format(f"{at}{letter}") for letter in "abcdefghijkl") for at in range(5)
    ]
    sections = [f"{fill[at]}\n\n{rule}" for at, rule in enumerate(world.rules)]
    system = "\n\n".join([SEED_INSTRUCTION, kept, *sections, fill[4]])
    settings = {"dev_size": 16, "stages": "drop", "test_size": 12}
    result = cheapen(world, system, 40, model="openai:gpt-4o-mini", keep=kept, settings=settings)
    assert bool(result.after.per_thousand.cached_tokens) == is_cached
    assert result.cost_ratio < (0.7 if is_cached else 0.5)


def test_small_losses_do_not_add_up(cheapen):
    world = Rules(topics=12)
    system = "\n".join([SEED_INSTRUCTION, *world.rules])
    settings = {"dev_size": 24, "tolerance": 0.1, "stages": "drop", "test_size": 12}
    result = cheapen(world, system, rows=40, settings=settings)
    candidates = burnish.inspect(result.run).state.candidates
    adopted = [each.score for each in candidates if each.status == "adopted"]
    assert len(adopted) > 1
    assert 0.9 <= min(adopted) < 1


class Distracted(Rules):
    """Padding makes it miss every other ticket."""

    def answer(self, prompt, ticket):
        is_distracted = "Colleagues" in prompt and int(ticket[1]) % 2
        return "unknown" if is_distracted else super().answer(prompt, ticket)


def test_what_one_drop_gains_is_not_spent_on_dropping_a_needed_rule(cheapen):
    world = Distracted()
    settings = {"dev_size": 40, "stages": "drop", "test_size": 12}
    result = cheapen(world, padded(world, 11), rows=60, settings=settings)
    assert "Colleagues" not in result.prompt.text
    assert all(rule in result.prompt.text for rule in world.rules)


def test_too_few_rows_say_how_many_would_do(cheapen):
    world = Rules()
    result = cheapen(world, padded(world), rows=24, settings={"drop_rounds": 3})
    assert (result.verdict, result.recommendation) == ("unproven", "test_more")
    assert result.examples_needed > result.test_examples
    assert "not yet shown to be as good" in result.summary


def test_a_cap_holds_and_leaves_room_for_the_test(cheapen):
    world = Rules()
    result = cheapen(world, padded(world), max_tokens=150_000, settings={})
    assert world.tokens <= 150_000
    assert result.test_examples == burnish.inspect(result.run).state.setup.test_size > 12
    assert result.cost_ratio < 0.6


@pytest.mark.parametrize("keys", [{"margin": 5}, {"goal": "cost", "recipe": "paper"}])
def test_bad_keys_are_refused(world, optimize, keys):
    with pytest.raises(burnish.InputError, match=r"margin|paper"):
        optimize(world, **keys)


STRUCTURED = """You sort tickets. Be fair.

<rules>
## Tone
- Be kind.
  - Even on Mondays.
- Be quick.

Examples:
Input: It broke. Help!
Output: amber
</rules>

```json
{{"a": 1}}

{{"b": 2}}
```

Ticket: {ticket}
Answer:""".replace("Be quick", "Be quick" + ", quick" * 40)


def test_headings_and_tags_go_only_with_all_that_they_hold():
    prompt = Prompt(source=(Message(role="user", content=STRUCTURED),))
    _, fair, kind, quick, example, fence = parts_of(prompt)
    assert kind.text == "- Be kind.\n  - Even on Mondays."
    assert example.text == "Input: It broke. Help!\nOutput: amber"
    assert f"## Tone\n{quick.text}\n\nExamples:" in without_parts(prompt, [kind]).text
    assert "Examples" not in without_parts(prompt, [example]).text
    bare = without_parts(prompt, [fair, kind, quick, example, fence])
    assert bare.editable_text == "You sort tickets.\n\nTicket: {ticket}\nAnswer:"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_any_drop_keeps_the_other_parts_and_the_syntax(newline):
    prompt = Prompt(source=(Message(role="user", content=STRUCTURED.replace("\n", newline)),))
    parts = parts_of(prompt)
    for seed in range(40):
        dropped = [part for part in parts if random.Random(f"{seed}{part}").random() < 0.5]
        trimmed = without_parts(prompt, dropped)
        text = trimmed.editable_text
        assert all((part.text in text) != (part in dropped) for part in parts)
        assert text.count("<rules>") == text.count("</rules>")
        assert trimmed.variables == ["ticket"]
