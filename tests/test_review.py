"""A person approves, edits or rejects."""

import json

import pytest
import yaml

import burnish
from tests.conftest import MODELS
from tests.world import SEED_INSTRUCTION

STYLES = {"stages": "refine", "repeat": False, "test_size": 30, "dev_size": 40}
REFINE = STYLES | {"edit_styles": "rules"}
EXAMPLES = {"stages": "examples", "repeat": False, "test_size": 20, "dev_size": 40}


def answer(result, action, **more):
    return burnish.resume(result.run, {"action": action, **more}, progress=False)


def all_the_rules(world):
    return " ".join(f"A {topic} goes to {queue}." for topic, queue in world.table.items())


def test_approving_everything_gives_the_unreviewed_result(world, optimize):
    result, kinds = optimize(world, review="each", max_calls=120), []
    while result.status == "awaiting_review":
        kinds.append(result.proposal.kind)
        result = answer(result, "approve")

    assert kinds[0] == "instruction"
    assert kinds[-1] == "finalist"
    assert result.pairs == optimize(world, max_calls=120).pairs


def test_the_finalist_is_reviewed_before_the_test_split_is_touched(world, optimize):
    waiting = optimize(world, review="final", settings=EXAMPLES)
    history = burnish.inspect(waiting.run)
    seen = json.dumps([world.requests, waiting.as_json(), history.as_json()])

    assert history.status == "awaiting_review"
    assert waiting.proposal.scores["proposal"] > waiting.proposal.scores["seed"]
    assert "+Ticket" in waiting.proposal.diff
    assert burnish.resume(waiting.run, progress=False).proposal == waiting.proposal
    result = answer(waiting, "approve")
    assert result.prompt.messages == waiting.proposal.messages
    assert result.pairs and not any(pair.example.text in seen for pair in result.pairs)


def test_a_rejections_reason_reaches_the_next_synthesis(world, optimize):
    first = optimize(world, review="each", settings=REFINE)
    assert first.proposal.critique

    second = answer(first, "reject", reason="Too stiff for our brand.")

    assert "Too stiff for our brand." in world.requests[-1]["messages"][0]["content"]
    assert second.proposal.candidate > first.proposal.candidate
    rejected = burnish.inspect(second.run).state.candidates[first.proposal.candidate]
    assert (rejected.status, rejected.rows) == ("rejected", 0)


def test_each_style_of_edit_is_reviewed_and_rejecting_all_asks_for_one_more(world, optimize):
    result, origins = optimize(world, review="each", settings=STYLES), []
    for reason in ("Too long.", "Too vague.", "Too stiff."):
        origins.append(result.proposal.origin)
        result = answer(result, "reject", reason=reason)

    assert origins[1:] == ["a guide", "a closing question"]
    assert "- Too long.\n- Too vague.\n- Too stiff." in world.requests[-1]["messages"][0]["content"]
    assert len(burnish.inspect(result.run).state.pending) == 1


def test_a_rejected_finalist_is_never_returned(world, optimize):
    first = optimize(world, review="final", settings=EXAMPLES)
    result = answer(first, "reject", reason="No examples, please.")
    while result.proposal:
        result = answer(result, "approve")

    assert any("No examples, please." in json.dumps(body) for body in world.requests)
    assert result.prompt.messages != first.proposal.messages


@pytest.mark.parametrize("ending", ["", "\n\n{ticket}\n"])
def test_an_edit_is_scored_like_any_candidate(world, optimize, ending):
    waiting = optimize(world, review="each", settings=REFINE)
    finalist = answer(waiting, "edit", text=all_the_rules(world) + ending)

    assert finalist.proposal.kind == "finalist"
    assert finalist.proposal.scores["proposal"] > 0.8
    assert answer(finalist, "approve").prompt.text == all_the_rules(world) + "\n\n{ticket}"


def test_an_edit_that_fails_a_guard_is_sent_back_with_the_reason(world, optimize):
    waiting = optimize(world, review="each", settings=REFINE, keep=["one queue"])
    calls = len(world.requests)

    for text, problem in [("Route it.", "one queue"), ("To one queue: {tiket}", "'ticket'")]:
        again = answer(waiting, "edit", text=text)
        assert problem in again.proposal.problem
        assert again.proposal.candidate == waiting.proposal.candidate
    assert len(world.requests) == calls


def test_a_finalists_edit_must_win_its_race(world, optimize):
    waiting = optimize(world, review="final", settings=EXAMPLES | {"few_shot_count": 10})

    again = answer(waiting, "edit", text=" ".join(f"A {t} goes to dune." for t in world.table))
    assert "did not beat" in again.proposal.problem
    result = answer(again, "edit", text=all_the_rules(world))
    assert result.prompt.editable_text == all_the_rules(world) + "\n\n{ticket}"


def test_examples_are_edited_as_yaml(world, optimize):
    waiting = optimize(world, review="each", settings=EXAMPLES)
    rows = yaml.safe_load(waiting.proposal.editable)[:3]

    assert "needs the keys" in answer(waiting, "edit", text="- ticket: Hi").proposal.problem
    answer(waiting, "edit", text=yaml.safe_dump(rows))

    edit = burnish.inspect(waiting.run).state.candidates[-1].prompt
    assert [each.inputs | {"answer": each.answer} for each in edit.examples] == rows
    assert edit.editable_text == SEED_INSTRUCTION + "\n\n{ticket}"


def test_a_decision_needs_a_question_and_a_known_action(world, optimize):
    finished = optimize(world, max_calls=100)

    with pytest.raises(burnish.InputError, match="not waiting"):
        answer(finished, "approve")
    with pytest.raises(burnish.InputError, match="approve"):
        answer(finished, "bless")


def test_an_input_named_answer_survives_an_edit(world, tmp_path):
    rows = [{"answer": ticket, "queue": queue} for ticket, queue in world.rows(60)]
    keys = {"prompt": "Route: {answer}", "answer": "queue", "review": "each", **MODELS}
    waiting = burnish.optimize(examples=rows, run=tmp_path / "run", settings=EXAMPLES, **keys)

    answer(waiting, "edit", text=waiting.proposal.editable)

    kept = burnish.inspect(waiting.run).state.candidates[waiting.proposal.candidate]
    assert kept.status == "approved"
