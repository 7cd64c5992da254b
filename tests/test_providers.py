"""Providers as they really behave, through the real client."""

import json
import random
import time
from pathlib import Path

import pytest
from langchain_openai import ChatOpenAI

import burnish
from tests.conftest import KEY
from tests.world import SEED_INSTRUCTION, World, completion, schema_of

DIAGNOSIS = {"groups": [{"cause": "Vague.", "cases": [1]}]}
REFINE = {"max_calls": 120, "settings": {"stages": "refine", "refine_rounds": 1, "repeat": False}}


def failure(status, message, code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, headers


def typed(world):
    return [body for body in world.requests if body["model"] == "optimizer"]


def test_a_fifth_of_requests_failing_changes_nothing(serve, optimize):
    def flaky(number, _):
        faults = [failure(429, "slow down"), failure(500, "oops"), (None, None, {})]
        rng = random.Random(number)
        return rng.choice(faults) if rng.random() < 0.2 else None

    small = {"rows": 45, "settings": {"refine_rounds": 1, "repeat": False}}
    calm = optimize(serve(World(repeatable=True)), **small)
    stormy = serve(World(repeatable=True, fault=flaky))
    result = optimize(stormy, **small)

    assert len(stormy.requests) > 1.15 * calm.usage.calls
    assert result.messages == calm.messages
    assert (result.pairs, result.verdict) == (calm.pairs, calm.verdict)


def test_retry_after_is_honoured_and_concurrency_is_lowered(serve, optimize):
    arrivals = {}

    def limited(number, _):
        arrivals[number] = time.monotonic(), world.active
        return failure(429, "slow down", **{"Retry-After": "1"}) if number <= 8 else None

    world = serve(World(fault=limited, latency=0.01))
    optimize(world, max_calls=100, concurrency=8)

    assert arrivals[9][0] - arrivals[1][0] >= 1
    assert max(arrivals[number][1] for number in range(9, 15)) <= 5


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (failure(401, f"Incorrect API key provided: {KEY}", "invalid_api_key"), "API key"),
        (failure(429, "You exceeded your current quota", "insufficient_quota"), "out of credit"),
        (failure(404, "The model does not exist", "model_not_found"), "model's name"),
    ],
)
def test_a_hopeless_failure_stops_at_once_and_leaks_no_key(
    serve, optimize, tmp_path, fault, advice
):
    world = serve(World(fault=lambda *_: fault))

    with pytest.raises(burnish.ProviderError, match=advice) as stop:
        optimize(world, concurrency=1, run=tmp_path / "run")

    assert len(world.requests) == 1
    assert KEY not in str(stop.value)
    assert not any(KEY.encode() in file.read_bytes() for file in (tmp_path / "run").iterdir())


def test_an_outage_stops_the_run_and_a_resume_finishes_it(serve, optimize, tmp_path):
    calm = optimize(serve(World(repeatable=True)), max_calls=120)
    down = failure(503, "overloaded", **{"Retry-After": "0"})
    world = serve(World(repeatable=True, fault=lambda number, _: down if number > 30 else None))

    with pytest.raises(burnish.ProviderError, match="overloaded"):
        optimize(world, max_calls=120, run=tmp_path / "run")
    world.fault = None
    result = burnish.resume(tmp_path / "run", progress=False)

    assert (result.pairs, result.usage) == (calm.pairs, calm.usage)


def test_a_timeout_is_retried_and_counted_as_spent(serve, optimize):
    world = serve(World(fault=lambda number, _: time.sleep(3) if number == 1 else None))

    result = optimize(world, max_calls=100, model_options={"timeout": 2})

    assert result.usage.calls == len(world.requests)
    assert any("includes 1 call with a lost" in note for note in result.notes)


@pytest.mark.parametrize(
    "fault",
    [
        failure(400, "This model's maximum context length is 8192", "context_length_exceeded"),
        failure(400, "request (9000 tokens) exceeds the available context size (8192 tokens)"),
        failure(400, "The response was filtered", "content_filter"),
    ],
)
def test_an_overflow_or_a_filter_fails_only_that_example(serve, optimize, fault):
    def picky(_, body):
        return fault if "printer" in body["messages"][-1]["content"] else None

    result = optimize(serve(World(fault=picky)), max_calls=120)

    refused = [pair.after for pair in result.pairs if "printer" in pair.example.text]
    assert refused
    assert all(mark.score == 0 and fault[1]["error"]["message"] in mark.reason for mark in refused)
    assert any(pair.after.score for pair in result.pairs)
    assert any("The model refused" in note for note in result.notes)


@pytest.mark.parametrize(
    ("message", "error"),
    [
        ("max_tokens is too large: 20000", burnish.ProviderError),
        ("This model's maximum context length is 8", burnish.InputError),
    ],
)
def test_a_model_that_turns_every_row_down_is_not_scored_as_zero(serve, optimize, message, error):
    with pytest.raises(error, match=message):
        optimize(serve(World(fault=lambda *_: failure(400, message))))


def test_a_key_inside_a_model_object_is_not_echoed(serve, optimize):
    serve(world := World(fault=lambda *_: failure(401, "Bad key: hunter2hunter2")))

    with pytest.raises(burnish.ProviderError, match=r"Bad key: \[key\]"):
        optimize(world, model=ChatOpenAI(model="target", api_key="hunter2hunter2"))


def test_a_reasoning_model_that_rejects_temperature_and_thinks_aloud_works(serve, optimize):
    class Thinker(World):
        def reply(self, body):
            return f"<think>Perhaps amber, or birch?</think>\n{super().reply(body)}"

    def strict(_, body):
        if "temperature" in body or "max_tokens" in body:
            return failure(400, "Unsupported value: 'temperature'", "unsupported_value")
        return None

    world = serve(Thinker(fault=strict))
    result = optimize(world, concurrency=2, **REFINE)

    assert sum("temperature" in body for body in world.requests) <= 4
    assert result.seed_score > 0.2
    assert not any("think" in pair.after.reply for pair in result.pairs)
    assert len(burnish.inspect(result.run).state.candidates) == 2


def test_a_model_that_only_thinks_stops_the_run_early(serve, optimize):
    def endless(_, body):
        return 200, completion(body, "<think>Hmm", 10, body["max_completion_tokens"], "length"), {}

    world = serve(World(fault=endless))
    with pytest.raises(burnish.BurnishError, match="max_tokens"):
        optimize(world, concurrency=2, max_calls=1000)
    assert len(world.requests) <= 30


def test_a_model_without_structured_output_is_asked_for_json_in_text(serve, optimize):
    def plain(_, body):
        if schema_of(body):
            return failure(400, "'response_format' is not supported")
        if body["model"] == "optimizer":
            edits = {"edits": [{"find": "", "replace": "Use care."}]}
            reply = json.dumps(edits if '"edits"' in body["messages"][-1]["content"] else DIAGNOSIS)
            return 200, completion(body, f"Sure!\n```json\n{reply}\n```", 1, 1), {}
        return None

    world = serve(World(fault=plain))
    state = burnish.inspect(optimize(world, **REFINE).run).state

    assert state.candidates[1].prompt.text == SEED_INSTRUCTION + "\nUse care.\n\n{ticket}"
    assert [bool(schema_of(body)) for body in typed(world)] == [True, False, False]


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("I would rather not.", "stop"),
        ('{"groups": [{"cause": "Half a sen', "length"),
        (json.dumps(DIAGNOSIS), "content_filter"),
    ],
)
def test_a_bad_reply_is_asked_for_once_more_and_never_becomes_a_prompt(
    serve, optimize, text, ending
):
    def broken(_, body):
        return (200, completion(body, text, 7, 5, ending), {}) if schema_of(body) else None

    world = serve(World(fault=broken))
    result = optimize(world, **REFINE)

    assert len(typed(world)) == 2
    assert result.usage.tokens == world.tokens + 2 * 12
    assert (result.verdict, result.prompt) == ("unchanged", result.seed_prompt)
    assert any("1 from the optimizer" in note for note in result.notes)


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"model": "openai:gpt-4o-mini"}, "Set OPENAI_API_KEY"),
        ({"model": "opnai:gpt-4o-mini"}, "provider:name"),
        ({"model": "openai:"}, "provider:name"),
        ({}, "--model"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_before_a_run_exists(tmp_path, keys, advice):
    with pytest.raises(burnish.InputError, match=advice):
        burnish.optimize(World().write_task(tmp_path), run=tmp_path / "run", **keys)
    assert not Path(tmp_path / "run").exists()


def test_a_reply_that_ends_in_half_an_emoji_is_graded(serve, optimize):
    class Emotional(World):
        def answer(self, prompt, ticket):
            return self.table[ticket[2]] + " \ud83d"

    assert optimize(serve(Emotional()), rows=30).seed_score == 1
