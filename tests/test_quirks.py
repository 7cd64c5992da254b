"""Where one provider, or its client, departs from the rest."""

import json
import sys
import time
from datetime import UTC, datetime

import genai_prices
import pytest
from langchain.chat_models import init_chat_model
from langgraph.store.memory import InMemoryStore

import burnish
from burnish.graphs.policy import OperatorPolicy
from burnish.models.gateway import Gateway
from burnish.models.ledger import Ledger
from burnish.models.specs import connect, describe
from burnish.state.endpoint import ModelOptions
from burnish.state.usage import Limits
from tests.gateways import Verdict, gateway_for, outcomes, provider, request, rows  # noqa: F401
from tests.providers import error

COMPATIBLE = "openai:some-open-model"


def endpoint_of(model, role="model"):
    return describe(model, role, ModelOptions(), None)


def saying(text, **fields):
    """A hook that gives every call this reply."""
    return lambda call: vars(call).update(text=text, **fields)


@pytest.mark.parametrize(
    "model", ["anthropic:claude-haiku-4-5", "bedrock_converse:us.anthropic.claude-haiku-4-5-v1:0"]
)
def test_of_temperature_and_top_p_only_one_is_dropped_and_a_later_step_says_so(provider, model):
    store = InMemoryStore()
    replies = gateway_for(model, store=store, temperature=0.2, top_p=0.9).send(rows(8))

    assert outcomes(replies) == ["complete"] * 8
    assert provider.seen[-1].settings["temperature"] == 0.2
    assert gateway_for(model, store=store).notes == [
        f"{model} rejected `top_p`, so it was not sent."
    ]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_model_that_takes_no_forced_tool_may_answer_in_text(provider):
    def in_text(call):
        call.text, call.tool = '{"queue": "amber"}', None

    provider.hook = in_text
    gateway = gateway_for("bedrock_converse:us.anthropic.claude-opus-5-5")
    [reply] = gateway.send([request("Which?", Verdict)])

    assert json.loads(reply.text) == {"queue": "amber"}
    assert gateway.ledger.account.paid.tokens == provider.tokens


def test_a_server_that_reads_only_max_tokens_obeys_the_limit(provider):
    def old_server(call):
        call.text, call.limit = "word " * 5000, call.body.get("max_tokens")

    provider.hook = old_server
    gateway_for(COMPATIBLE, max_tokens=100).send(rows(2))

    assert provider.wrote == 200


def test_a_proxy_for_a_model_that_rejects_max_tokens_still_works(provider):
    replies = gateway_for("openai:gpt-5-behind-a-proxy").send(rows(4))

    assert outcomes(replies) == ["complete"] * 4
    assert provider.seen[-1].limit


def test_the_cap_holds_where_a_server_ignores_every_limit(provider):
    provider.hook = saying("word " * 4000, limit=None)
    gateway = gateway_for(COMPATIBLE, Limits(tokens=60_000), concurrency=32, max_tokens=100)
    gateway.send(rows(64))

    assert 40_000 < provider.tokens <= 60_000
    assert gateway.notes == [f"{COMPATIBLE} wrote past its output limit."]


def test_a_cap_that_one_unbounded_reply_passes_is_reported(provider):
    provider.hook = saying("word " * 4000, limit=None)
    gateway = gateway_for(COMPATIBLE, Limits(tokens=3000))

    assert outcomes(gateway.send(rows(3))) == ["complete", None, None]
    assert "passed its cap of 3,000 tokens" in gateway.notes[-1]


COUNTS = ["prompt_tokens", "completion_tokens", "total_tokens"]


@pytest.mark.parametrize(
    "usage", [None, {}, dict.fromkeys(COUNTS), dict.fromkeys(COUNTS, 0), {"prompt_tokens": 12}]
)
def test_usage_that_is_missing_is_estimated_and_the_cap_holds(provider, usage):
    provider.hook = saying("word " * 200, patch=lambda reply: reply.update(usage=usage))
    gateway = gateway_for(COMPATIBLE, Limits(cost=0.03))
    gateway.send(rows(40))

    billed = (provider.read * 2 + provider.wrote * 8) / 1e6
    assert 0.01 < billed <= gateway.spent.cost <= 0.03
    assert "estimated" in gateway.notes[0]


def test_thinking_that_is_counted_only_in_the_total_is_charged(provider):
    def hide(reply):
        reply["usage"]["completion_tokens"] -= 500

    provider.hook = saying("amber", thought=500, patch=hide)

    assert gateway_for(COMPATIBLE).send(rows(1))[0].usage.tokens == provider.tokens


def ending(**changes):
    return lambda reply: reply["choices"][0].update(changes)


BROKEN = {
    "error in the body": lambda reply: reply.update(choices=None, error={"code": 502}),
    "error as text": lambda reply: (reply.clear(), reply.update(error="Model unloaded.")),
    "error as the ending": ending(finish_reason="error"),
    "no choices": lambda reply: reply.update(choices=[]),
    "null content": ending(message={"role": "assistant", "content": None}),
    "only thought": ending(message={"role": "assistant", "content": "<think>Hm.</think>"}),
}


@pytest.mark.parametrize("schema", [None, Verdict])
@pytest.mark.parametrize("kind", BROKEN)
def test_a_broken_reply_is_retried_and_then_has_no_result(provider, kind, schema):
    def flaky(call):
        tries = sum(each.prompt == call.prompt for each in provider.seen)
        if "Always" in call.prompt or tries == 1:
            call.patch = BROKEN[kind]

    provider.hook = flaky
    gateway = gateway_for(COMPATIBLE)
    once, always = gateway.send([request("Once.", schema), request("Always.", schema)])

    assert (once.outcome, once.usage.calls) == ("complete", 1)
    assert (always.outcome, always.usage.calls) == ("empty", 3)
    assert gateway.ledger.account.paid.calls == provider.calls == 5


def test_a_model_with_only_empty_replies_stops_the_run_and_a_resume_asks_again(provider):
    store, provider.hook = InMemoryStore(), saying("")
    with pytest.raises(burnish.ProviderError, match="The reply was empty"):
        gateway_for(COMPATIBLE, store=store).send(rows(100))
    assert provider.calls < 50

    provider.hook = None
    assert set(outcomes(gateway_for(COMPATIBLE, store=store).send(rows(8)))) == {"complete"}


@pytest.mark.parametrize(
    "fault",
    [
        (403, {"error": {"code": 403, "message": "Your input was flagged for harassment."}}),
        (400, {"error": "Trying to keep the first 9000 tokens when the context overflows."}),
        (400, {"error": {"message": "See 'failed_generation'.", "code": "json_validate_failed"}}),
    ],
)
def test_one_rejected_row_fails_alone_and_is_not_sent_again(provider, fault):
    provider.hook = lambda call: "Row 0." in call.prompt and (*fault, {})
    store = InMemoryStore()

    for _ in range(2):
        replies = gateway_for(COMPATIBLE, store=store).send(rows(2))
        assert outcomes(replies) == ["refused", "complete"]
    assert sum("Row 0." in call.prompt for call in provider.seen) == 1


def test_a_limit_that_is_reported_as_an_error_is_raised(provider):
    message = "Could not finish the message because max_tokens or model output limit was reached."
    provider.hook = lambda call: call.limit < 2000 and error(call, 400, message)

    assert outcomes(gateway_for(COMPATIBLE).send(rows(1))) == ["complete"]


def test_a_prompt_that_gemini_blocks_is_a_refusal(provider):
    def block(reply):
        reply.update(candidates=[], promptFeedback={"blockReason": "PROHIBITED_CONTENT"})

    provider.hook = saying("", patch=block)

    assert outcomes(gateway_for("google_genai:gemini-2.5-flash").send(rows(1))) == ["refused"]


def test_ollama_is_given_a_context_that_holds_the_request(provider):
    gateway_for("ollama:llama3.2").send([request("word " * 8000)])

    [call] = provider.seen
    assert call.settings["num_ctx"] > provider.read + call.limit
    assert call.body["truncate"] is False


def test_a_request_that_overflows_the_users_own_ollama_context_is_refused(provider):
    model = init_chat_model("ollama:llama3.2", num_ctx=2048)
    long, short = gateway_for(model).send([request("word " * 8000), request("Short.")])

    assert (long.outcome, short.outcome) == ("refused", "complete")
    assert [call.settings["num_ctx"] for call in provider.seen] == [2048]


def test_a_request_that_ollamas_v1_address_cuts_short_is_refused(provider):
    def as_ollama(reply):
        reply["system_fingerprint"] = "fp_ollama"
        if reply["usage"]["prompt_tokens"] > 4096:
            reply["usage"] = {"prompt_tokens": 2050, "completion_tokens": 2}

    provider.hook = saying("amber", patch=as_ollama)
    texts = ["word " * 3400, "word " * 3000, "Short."]
    replies = gateway_for(COMPATIBLE).send([request(text) for text in texts])

    assert outcomes(replies) == ["refused", "complete", "complete"]
    assert "OLLAMA_CONTEXT_LENGTH" in replies[0].text


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (413, "Request too large on tokens per minute (TPM): Limit 6000, Requested 8263."),
        (400, "'max_tokens' is too large: 8192. This model's maximum context length is 8192."),
        (
            400,
            "The context length is 8192 tokens (9 in the messages, 8192 in the completion).",
        ),
    ],
)
def test_a_default_limit_that_the_provider_rejects_is_lowered_for_good(provider, status, message):
    provider.hook = lambda call: call.limit > 5000 and error(call, status, message)

    replies = gateway_for("openai:qwen3-32b", concurrency=1).send(rows(3))

    assert outcomes(replies) == ["complete"] * 3
    assert [call.limit for call in provider.seen] == [8192, 4096, 4096, 4096]


@pytest.mark.parametrize(("cap", "reason"), [(None, "max_tokens"), (4000, "cap")])
def test_a_reply_that_no_limit_can_finish_has_no_result(provider, cap, reason):
    provider.hook = saying("word " * 50_000)

    [reply] = gateway_for(COMPATIBLE, Limits(tokens=cap)).send(rows(1))

    assert reply.outcome == "empty"
    assert reason in reply.text
    assert reply.usage.tokens == provider.tokens <= (cap or 25_000)


def test_a_model_that_reasons_past_the_default_limit_gets_its_true_score(provider, tmp_path):
    (tmp_path / "prompt.json").write_text(json.dumps([{"role": "user", "content": "{ticket}"}]))
    tickets = provider.world.examples(12)
    gold = {row["ticket"]: row["queue"] for row in tickets}

    def reason_first(call):
        call.text, call.thought = gold[call.texts[-1]], 1200

    provider.hook = reason_first
    scored = burnish.evaluate(tmp_path / "prompt.json", examples=tickets, model=COMPATIBLE)

    assert scored.score == 1


def test_two_azure_deployments_share_no_replies(provider):
    store = InMemoryStore()
    old, new = (init_chat_model("azure_openai:x", azure_deployment=name) for name in ("a", "b"))
    for model in (old, new, old):
        gateway_for(model, store=store).send(rows(1))

    assert provider.calls == 2
    with pytest.raises(burnish.InputError, match="for a"):
        connect(endpoint_of(old), new, 1)


def test_anthropics_own_default_limit_is_not_taken_for_the_users(provider):
    model = init_chat_model("anthropic:claude-haiku-4-5")
    thinking = {"type": "enabled", "budget_tokens": 2000}
    thinker = init_chat_model("anthropic:claude-haiku-4-5", thinking=thinking)

    for each in (model, thinker):
        assert outcomes(gateway_for(each, Limits(cost=0.05)).send(rows(1))) == ["complete"]
    limited = endpoint_of(init_chat_model("anthropic:claude-haiku-4-5", max_tokens=50))
    assert (limited.output_limit, limited.highest_limit) == (50, None)


def test_the_users_bedrock_client_still_retries_for_them(provider):
    model = init_chat_model("bedrock_converse:amazon.nova-lite-v1:0")
    gateway_for(model).send(rows(1))
    provider.hook = lambda call: call.number == 2 and error(call, 503, "Overloaded.")

    assert model.invoke("Hello.").text


def test_a_bedrock_objects_read_timeout_gives_way_to_the_runs(provider):
    model = init_chat_model("bedrock_converse:amazon.nova-lite-v1:0", timeout=1)
    provider.hook = lambda call: time.sleep(1.2 * (call.number == 1))

    assert outcomes(gateway_for(model, timeout=60).send(rows(1))) == ["complete"]
    assert len(provider.seen) == 1


@pytest.mark.parametrize(
    ("model", "usage", "times"),
    [
        ("openai:gpt-5.6-terra", {"prompt_tokens_details": {"cache_write_tokens": 2000}}, 1.25),
        ("anthropic:claude-haiku-4-5", {"cache_creation_input_tokens": 2000}, 1.25),
        ("anthropic:claude-haiku-4-5", {"cache_creation": {"ephemeral_1h_input_tokens": 2000}}, 2),
    ],
)
def test_writing_to_a_cache_is_charged_at_its_own_price(provider, model, usage, times):
    provider.hook = saying("amber", patch=lambda reply: reply["usage"].update(usage))
    price = endpoint_of(model).price

    [reply] = gateway_for(model, price=price).send([request("word " * 2000)])

    read = reply.usage.input_tokens - 2000 + 2000 * times
    bill = read * price.input + reply.usage.output_tokens * price.output
    assert reply.usage.cost == pytest.approx(bill / 1e6)


def test_a_profile_and_a_cached_price_are_known_without_a_key():
    endpoint = endpoint_of("anthropic:claude-haiku-4-5")

    assert (endpoint.context_window, endpoint.min_cached_tokens) == (200_000, 4096)
    assert endpoint.price.cached_input == endpoint.price.input / 10
    assert not endpoint.thinks
    assert endpoint_of("anthropic:claude-sonnet-5-5").thinks
    assert endpoint_of(COMPATIBLE).context_window is None


def test_the_price_is_the_highest_of_the_day():
    million, now = genai_prices.Usage(output_tokens=1_000_000), datetime.now(UTC)
    by_hour = {
        genai_prices.calc_price(
            million, "deepseek-v4-pro", genai_request_timestamp=now.replace(hour=hour)
        ).output_price
        for hour in range(24)
    }

    assert len(by_hour) > 1
    assert endpoint_of("deepseek:deepseek-v4-pro").price.output == float(max(by_hour))


@pytest.mark.parametrize(
    ("spec", "package", "extra"),
    [
        ("anthropic:claude-haiku-4-5", "langchain_anthropic", "anthropic"),
        ("google_genai:gemini-2.5-flash", "langchain_google_genai", "google"),
        ("bedrock_converse:amazon.nova-lite-v1:0", "langchain_aws", "aws"),
        ("ollama:llama3.2", "langchain_ollama", "ollama"),
    ],
)
def test_a_missing_package_is_named_as_an_extra(provider, monkeypatch, spec, package, extra):
    endpoint = endpoint_of(spec)
    monkeypatch.setitem(sys.modules, package, None)

    with pytest.raises(burnish.InputError, match=rf"burnish\[{extra}\]"):
        connect(endpoint, None, 1)


def test_the_embedded_model_is_not_given_more_room_to_repeat_itself(provider):
    endpoint = endpoint_of("local:small")
    client = connect(endpoint, init_chat_model(COMPATIBLE), 1)
    ledger = Ledger(InMemoryStore(), "run", Limits())
    gateway = Gateway({"model": endpoint}, lambda _: client, ledger, bool)
    steps = " ".join(f"Step {number}." for number in range(400))
    provider.hook = lambda call: setattr(call, "text", steps if call.number > 1 else "On. " * 9999)

    assert outcomes(gateway.send(rows(2))) == ["empty", "complete"]
    assert [call.limit for call in provider.seen] == [320, 320, 1280]


def test_a_server_without_the_local_extra_offers_a_model_that_it_can_load(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)

    assert OperatorPolicy.from_environment({}).models == ("openai:gpt-4o-mini",)
