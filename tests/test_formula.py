"""Prompt formulas, on a simulated model whose response to each feature is planted."""

import json
from itertools import combinations

import pytest

import burnish
from burnish.runtime.formulas import compose
from burnish.state.formula import FEATURES
from tests.conftest import MODELS
from tests.world import QUEUES, TICKET, World, completion, text_of

TEXTS = {
    "base": "Which queue does the ticket belong in?",
    "action": "Select the queue",
    "competencies": "your knowledge of office equipment",
    "format": "Write one word in lowercase.",
}
SIGNS = {
    "polite": "lease ",
    "action": "elect the queue",
    "competencies": "office equipment",
    "answers": '"fjord"',
    "format": "one word",
    "inline": "In this case",
    "calm": "Take your time",
}
TINY = {"dev_size": 2, "test_size": 2, "skip": "shots"}
SMALL = {"dev_size": 60, "test_size": 30}


def features_in(text):
    return {feature for feature, sign in SIGNS.items() if sign in text}


class Planted(World):
    """Politeness does harm. Competencies and the inline layout help only together."""

    shot_effect = -0.2

    def answer(self, prompt, ticket):
        on = features_in(prompt)
        chance = 0.3 + 0.25 * ("answers" in on) + 0.15 * ("action" in on) - 0.2 * ("polite" in on)
        chance += 0.3 * ({"competencies", "inline"} <= on) + 0.08 * ("calm" in on)
        chance += self.shot_effect * bool(TICKET.search(prompt))
        gold = self.table[ticket[2]]
        return gold if int(ticket[1]) % 97 / 97 < chance else QUEUES[QUEUES.index(gold) - 1]


class Unlisted(World):
    """Makes up the name of a queue until the prompt lists them all."""

    def answer(self, prompt, ticket):
        if all(f'"{queue}"' in prompt for queue in QUEUES):
            return self.table[ticket[2]].title() + "."
        return "The facilities desk."


def test_forward_selection_takes_the_greedy_path(serve, optimize):
    formula = TEXTS | {"baselines": {"rival": ["polite", "answers"]}}
    world = serve(Planted())
    result = optimize(
        world, recipe="formula", formula=formula, prompt="Which queue?\n\n{ticket}", settings=SMALL
    )

    study = result.formula
    assert [step.added for step in study.path] == ["answers", "action", None]
    assert [len(step.trials) for step in study.path] == [6, 5, 4]
    assert all(trial.rows == 60 for step in study.path for trial in step.trials)
    effects = {trial.feature: trial.effect for trial in study.path[0].trials}
    assert effects["polite"] < 0 == effects["competencies"] == effects["inline"]
    assert features_in(result.prompt.text) == {"answers", "action"}
    assert not any(body["model"] == "optimizer" for body in world.requests)

    names = ["1 example", "2 examples", "one a class", "two a class"]
    assert [(design.name, len(design.scores)) for design in study.shots] == [(n, 5) for n in names]
    assert study.adopted_shots is None
    [baseline] = study.baselines
    assert baseline.score < study.selected_score == result.score
    assert 0 < baseline.p_value < 0.5
    assert result.as_json()["formula"]["path"][0]["added"] == "answers"


def test_examples_are_adopted_when_they_help_and_own_features_compete(serve, optimize):
    world = serve(Planted())
    world.shot_effect = 0.2
    formula = TEXTS | {"features": {"calm": "Take your time."}}
    result = optimize(world, recipe="formula", formula=formula, settings=SMALL | {"shot_draws": 2})

    assert result.formula.selected == ("answers", "action", "calm")
    assert result.formula.adopted_shots == "1 example"
    assert len(result.prompt.examples) == 1


@pytest.mark.parametrize(
    ("written", "base"),
    [
        ("Where does the ticket belong?", "Where does the ticket belong?"),
        ("Which city is the capital of France?", "Which queue?"),
    ],
)
def test_a_base_question_that_is_off_topic_gives_way_to_the_users(serve, optimize, written, base):
    class Writer(World):
        def instruction(self, request, rng):
            return written

    keys = {"recipe": "formula", "prompt": "Which queue?\n\n{ticket}", "settings": TINY}

    assert optimize(serve(Writer()), rows=30, **keys).formula.texts.base == base


def test_auto_lists_the_answers_as_a_formula_would_for_under_half_of_the_calls(serve, optimize):
    keys = {"prompt": "Which queue should take this?\n\n{ticket}", "rows": 60}
    result = optimize(serve(Unlisted()), **keys)
    full = optimize(
        serve(Unlisted()), recipe="formula", formula=TEXTS, **keys, settings={"skip": "shots"}
    )

    assert full.formula.selected == ("answers",)
    assert features_in(result.prompt.text) == {"answers"} and not result.prompt.examples
    assert (result.verdict, result.score) == ("improved", 1)
    assert result.before.errors.illegal == result.test_examples
    assert set(result.before.errors.confusion["amber"]) == {"(illegal)"}
    assert result.after.errors.raw_score == 0
    assert result.usage.calls <= full.usage.calls / 2


@pytest.mark.parametrize("inputs", [["ticket"], ["ticket", "sender_name"]])
def test_all_64_formulas_differ_and_read_as_sentences(world, tmp_path, inputs):
    rows = [
        {"ticket": text, "sender_name": "Ada", "queue": queue} for text, queue in world.rows(30)
    ]
    result = burnish.optimize(
        prompt="Route it.",
        examples=rows,
        inputs=inputs,
        answer="queue",
        formula=TEXTS,
        recipe="formula",
        settings=TINY,
        run=tmp_path / "run",
        **MODELS,
    )
    state = burnish.inspect(result.run).state

    base = state.candidates[state.study.base].prompt
    formulas = [on for size in range(7) for on in combinations(FEATURES, size)]
    prompts = {on: compose(state, state.study, base, on) for on in formulas}
    assert len({prompt.text for prompt in prompts.values()}) == 64
    for on, prompt in prompts.items():
        assert features_in(prompt.text) == set(on)
        assert prompt.variables == inputs
        assert not any(flaw in prompt.text for flaw in ("  ", "..", " .", "\n\n\n", "Please S"))
    assert prompts["polite", "action", "format", "inline"].text.startswith(
        "Which queue does the ticket belong in?\nPlease select the queue. Write one word in "
        'lowercase. In this case, the ticket is "{ticket}"'
    )


def test_one_optimizer_call_writes_the_texts_and_free_text_has_no_allowable_answers(
    world, optimize
):
    settings = {"dev_size": 4, "test_size": 2, "skip": "shots"}
    result = optimize(world, recipe="formula", metric="f1", settings=settings)

    [asked] = [body for body in world.requests if body["model"] == "optimizer"]
    assert "competencies" in text_of(asked["messages"][0])
    assert result.formula.texts.action.startswith("Think it through")
    assert list(result.formula.left_out) == ["answers"]


def test_texts_that_would_not_read_as_a_sentence_are_not_used(serve, optimize):
    texts = {
        "base": "Which one?",
        "action": "Select",
        "competencies": "Can you?",
        "format": "Short",
    }

    def terse(_, body):
        is_optimizer = body["model"] == "optimizer"
        return is_optimizer and (200, completion(body, json.dumps(texts), 1, 1), {})

    study = optimize(serve(World(fault=terse)), recipe="formula", settings=TINY).formula

    assert list(study.left_out) == ["action", "competencies"]
    assert study.texts.format == "Give only the answer, with no explanation."
