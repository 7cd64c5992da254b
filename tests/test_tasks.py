"""Tasks with a judge, with a metric of their own, with no answers, and with no data."""

import json

import pytest

import burnish
from tests.conftest import MODELS
from tests.world import SEED_INSTRUCTION, TICKET, World, completion, reply_type, text_of

PROMPT = SEED_INSTRUCTION + "\n\n{ticket}"


class Expert(World):
    """An optimizer model that knows every answer, and so can label and judge."""

    def reply(self, body):
        title, asked = reply_type(body), text_of(body["messages"][-1])
        golds = [self.table[ticket[2]] for ticket in TICKET.finditer(asked)]
        if title == "Solutions":
            return json.dumps({"answers": [{"reasoning": "", "answer": each} for each in golds]})
        if title == "Judgement":
            right = f"## Reply\n{golds[0]}" in asked
            return json.dumps({"reason": f"It belongs in {golds[0]}.", "grade": 4 * right})
        return super().reply(body)


@pytest.fixture
def unlabelled(tmp_path):
    def run(world, **keys):
        rows = [{"ticket": ticket} for ticket, _ in world.rows(150)]
        return burnish.optimize(
            prompt=PROMPT, examples=rows, run=tmp_path / "run", **MODELS, **keys
        )

    return run


def test_inputs_without_answers_are_labelled_by_the_optimizer_model(serve, unlabelled):
    world = serve(Expert(untaught=0.1))
    result = unlabelled(world, settings={"stages": "examples"}, max_calls=300)

    assert result.verdict == "improved"
    assert any("model-labelled" in note for note in result.notes)
    assert result.usage.calls == len(world.requests)
    search = json.dumps(world.requests[: -3 * result.test_examples])
    assert not any(pair.example.text in search for pair in result.pairs)


def test_a_rubric_is_applied_by_its_own_model_inside_the_budget(serve, unlabelled):
    world = serve(Expert())
    result = unlabelled(world, rubric="Names the right queue.", judge="openai:judge", max_calls=400)

    calls = [body["model"] for body in world.requests]
    assert 0 < calls.count("judge") <= calls.count("target")
    assert result.usage.calls == len(calls) <= 400
    assert 0.2 < result.seed_score < 0.7
    assert not result.prompt.examples


def test_a_judge_that_gives_no_grade_is_not_a_wrong_answer(serve, unlabelled):
    def mute(_, body):
        silent = body["model"] == "judge" and "printer" in json.dumps(body)
        return (200, completion(body, "Hmm.", 1, 1), {}) if silent else None

    world = serve(Expert(fault=mute))
    result = unlabelled(world, rubric="Right.", judge="openai:judge", max_calls=400)

    assert result.pairs
    assert not any("printer" in pair.example.text for pair in result.pairs)
    assert any("left out" in note for note in result.notes)
    # Each was asked for twice, however many candidates gave the reply that it was to grade.
    unusable = sum(bool(mute(0, body)) for body in world.requests) // 2
    assert any(f"again: {unusable} from the judge" in note for note in result.notes)


def test_a_description_alone_gives_validated_examples_and_no_verdict(serve, tmp_path):
    world = serve(Expert())
    result = burnish.optimize(description=SEED_INSTRUCTION, run=tmp_path / "run", **MODELS)

    pool = burnish.inspect(result.run).pool.values()
    assert (result.verdict, result.score) == ("unmeasured", None)
    assert 4 <= len(pool) < 12
    assert all(
        row.synthetic and row.answer == world.table[TICKET.search(row.text)[2]] for row in pool
    )


def test_a_metric_function_decides_and_its_reason_reaches_the_critic(world, optimize):
    def strict(reply, gold):
        return reply == gold, "Sent to the wrong desk."

    result = optimize(world, metric=strict, settings={"stages": "refine"}, max_calls=150)

    assert "Fault: Sent to the wrong desk." in json.dumps(world.requests)
    assert result.score == sum(pair.after.verbatim for pair in result.pairs) / result.test_examples


def test_an_exception_in_a_metric_stops_the_run_and_a_mended_one_resumes(world, optimize, tmp_path):
    with pytest.raises(burnish.InputError, match="ZeroDivisionError"):
        optimize(world, metric=lambda reply, gold: 1 / 0, run=tmp_path / "run", max_calls=100)
    with pytest.raises(burnish.InputError, match="metric="):
        burnish.resume(tmp_path / "run")

    result = burnish.resume(tmp_path / "run", metric=lambda reply, gold: reply == gold)
    assert result.usage.calls == len(world.requests)


def test_a_metric_file_is_called_only_on_real_replies(world, optimize, tmp_path):
    (tmp_path / "mine.py").write_text("def first(reply, gold):\n    return reply[0] == gold[0]\n")

    assert optimize(world, metric=f"{tmp_path / 'mine.py'}:first", max_calls=100).seed_score > 0.2


def test_balanced_accuracy_gives_a_rare_class_its_say(serve, tmp_path):
    class Stubborn(World):
        def answer(self, prompt, ticket):
            return "amber"

    world = serve(Stubborn())
    rows = [
        {"ticket": ticket, "queue": "birch" if at % 8 == 0 else "amber"}
        for at, (ticket, _) in enumerate(world.rows(120))
    ]
    keys = {"prompt": PROMPT, "examples": rows, "metric": "balanced_accuracy", "max_calls": 150}

    assert burnish.optimize(run=tmp_path / "run", **MODELS, **keys).seed_score == pytest.approx(0.5)


def test_grade_reads_recorded_replies(tmp_path):
    rows = [{"reply": "So the answer is 1,200.", "gold": 1200}, {"reply": "No idea", "gold": "7"}]
    (tmp_path / "replies.jsonl").write_text("\n".join(map(json.dumps, rows)))

    graded = burnish.grade(tmp_path / "replies.jsonl", "number")

    assert [(row.score, row.legal) for row in graded.rows] == [(1, True), (0, False)]
    assert (graded.score, graded.rows[0].answer) == (0.5, "1200")
