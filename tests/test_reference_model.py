"""Moving a prompt to another model, and what each call is reported to cost."""

import pytest
from langchain_openai import ChatOpenAI

import burnish
from tests.world import QUEUES, SEED_INSTRUCTION, TICKET, World

NO_SEARCH = {"stages": [], "dev_size": 8, "test_size": 70}


class Models(World):
    """A model named `wrong3` gets every third ticket wrong. Any other is always right."""

    def reply(self, body):
        ticket = TICKET.search(body["messages"][-1]["content"])
        every = body["model"].removeprefix("wrong")
        is_wrong = every.isdigit() and int(ticket[1]) % int(every) == 0
        return QUEUES[QUEUES.index(self.table[ticket[2]]) - is_wrong]

    def calls_to(self, model):
        return sum(body["model"] == model for body in self.requests)


@pytest.fixture
def models(serve):
    return serve(Models())


@pytest.fixture
def move(models, tmp_path):
    def run(old="today", new="next", **keys):
        defaults = {
            "prompt": SEED_INSTRUCTION + "\n\n{ticket}",
            "examples": models.examples(90),
            "reference_model": f"openai:{old}",
            "model": f"openai:{new}",
            "reference_price": (10, 10),
            "price": (1, 1),
            "metric": "choice",
            "settings": NO_SEARCH,
            "run": tmp_path / "run",
        }
        return burnish.optimize(progress=False, **defaults | keys)

    return run


def test_a_cheaper_model_that_is_as_good_is_cheaper(move, models):
    result = move()
    assert (result.verdict, result.recommendation, result.finalist) == ("cheaper", "ship", 0)
    assert result.cost_ratio == pytest.approx(0.1)
    assert result.before.per_thousand.cost == pytest.approx(10 * result.after.per_thousand.cost)
    assert models.calls_to("today") == result.test_examples == 70
    assert result.gain_interval[0] < 0
    assert "On openai:next, the starting prompt scored 100.0%" in result.summary
    assert "The move is cheaper" in result.summary


FEW = NO_SEARCH | {"test_size": 12}


@pytest.mark.parametrize(
    ("keys", "verdict", "words"),
    [
        ({"new": "wrong2"}, "unchanged", "Keep the starting prompt on openai:today"),
        ({"old": "wrong2"}, "improved", "The move is an improvement"),
        ({"settings": FEW}, "unproven", "not yet shown that it is within 5 points"),
        ({"settings": FEW, "margin": 0.4, "price": (20, 20)}, "unchanged", "no saving is shown"),
        ({"settings": FEW, "margin": 0.4, "price": None}, "unchanged", "no saving is shown"),
    ],
)
def test_the_summary_says_what_was_shown(move, keys, verdict, words):
    result = move(**keys)
    assert result.verdict == verdict
    assert words in result.summary
    assert (result.cost_ratio is None) == (keys.get("price", 1) is None)


def test_todays_model_supplies_missing_answers_once(move, models):
    inputs = [{"ticket": row["ticket"]} for row in models.examples(60)]
    result = move("wrong2", examples=inputs, settings=NO_SEARCH | {"test_size": 30})
    assert result.seed_score == 1 > result.score
    assert result.verdict == "unchanged"
    assert "for agreement with openai:wrong2" in result.summary
    assert "The answers are model-labelled, by openai:wrong2." in result.notes
    assert models.calls_to("wrong2") == 60


def test_a_move_may_not_break_a_pinned_case(move, models):
    case = {"ticket": "Ticket 999983: the locker is stuck.", "queue": models.table["locker"]}
    result = move(new="wrong999983", pinned=[case], settings=FEW, margin=0.4)
    assert (result.verdict, result.recommendation) == ("unchanged", "keep")
    assert "would not keep the pinned case" in result.summary


def test_the_cap_covers_todays_model_at_its_own_price(move):
    limit = {"max_tokens": 8}
    result = move(max_cost=0.025, price=(0.1, 0.1), settings={"stages": []}, model_options=limit)
    assert 12 <= result.test_examples < 30
    assert result.usage.cost <= 0.025


def test_a_cap_in_dollars_needs_todays_price(move):
    with pytest.raises(burnish.InputError, match="--reference-price"):
        move(max_cost=1, reference_price=None)


def test_resume_and_fork_keep_the_reference(move, models, tmp_path):
    models.fault = lambda _, body: body["model"] == "today" and (401, {"error": {}}, {})
    today = ChatOpenAI(model="today", max_retries=0)
    with pytest.raises(burnish.BurnishError):
        move(reference_model=today, settings=FEW)
    models.fault = None
    with pytest.raises(burnish.InputError, match="reference_model="):
        burnish.resume(tmp_path / "run", progress=False)
    first = burnish.resume(tmp_path / "run", reference_model=today, progress=False)
    paid = models.calls_to("today")
    keys = {"model": "openai:wrong2", "run": tmp_path / "fork", "progress": False}
    with pytest.raises(burnish.InputError, match="reference_model="):
        burnish.fork(first.run, 1, **keys)
    fork = burnish.fork(first.run, 1, reference_model=today, **keys)
    assert fork.migration.reference_model == first.migration.reference_model
    assert fork.score < fork.seed_score == first.seed_score
    assert models.calls_to("today") == paid


def test_a_long_prefix_is_reported_at_the_cached_price(move, tmp_path):
    def per_thousand(padding):
        prompt = f"{SEED_INSTRUCTION}{' Take care.' * padding}\n\n{{ticket}}"
        keys = {"reference_model": None, "price": None, "settings": FEW}
        result = move(new="gpt-4o-mini", prompt=prompt, run=tmp_path / str(padding), **keys)
        return result.before.per_thousand

    long, short = per_thousand(600), per_thousand(10)
    assert short.cached_tokens == 0
    assert long.cached_tokens > 0.95 * long.input_tokens
    for usage in (long, short):
        read = usage.input_tokens - usage.cached_tokens / 2
        assert usage.cost == pytest.approx((0.15 * read + 0.6 * usage.output_tokens) / 1e6)
