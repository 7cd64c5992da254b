"""The same cases through each provider's real client."""

import json
import time
from typing import NamedTuple

import pytest
from langchain.chat_models import init_chat_model

import burnish
from burnish.state.usage import Limits
from tests.gateways import Verdict, gateway_for, outcomes, provider, request, rows  # noqa: F401
from tests.providers import error
from tests.world import SEED_INSTRUCTION

CLAUDE_ON_BEDROCK = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"


class Case(NamedTuple):
    spec: str
    refusal: str | None = "content_filter"
    """How this API ends a reply that it withholds."""
    caches: bool = True
    fields: dict = {}

    def as_object(self):
        return init_chat_model(self.spec, **self.fields)

    @property
    def model(self):
        return self.as_object() if self.fields else self.spec


CASES = {
    "openai": Case("openai:gpt-4o-mini"),
    "responses": Case("openai:gpt-5-mini", "refusal", fields={"use_responses_api": True}),
    "azure": Case("azure_openai:my-deployment"),
    "compatible": Case("openai:some-open-model"),
    "anthropic": Case("anthropic:claude-sonnet-5-5", "refusal"),
    "gemini": Case("google_genai:gemini-2.5-flash", "RECITATION"),
    "bedrock": Case(f"bedrock_converse:{CLAUDE_ON_BEDROCK}", "guardrail_intervened"),
    "bedrock-invoke": Case(f"bedrock:{CLAUDE_ON_BEDROCK}", "refusal"),
    "ollama": Case("ollama:llama3.2", None, caches=False),
    "groq": Case("groq:llama-3.3-70b-versatile", None),
}


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


def test_a_run_finishes_and_reports_the_providers_bill(provider, case, tmp_path):
    result = burnish.optimize(
        prompt=SEED_INSTRUCTION + "\n\n{ticket}",
        examples=provider.world.examples(60),
        model=case.model,
        max_calls=150,
        run=tmp_path / "run",
        progress=False,
    )

    assert 20 < result.usage.calls == provider.calls <= 150
    assert result.usage.tokens == provider.tokens


def test_usage_is_exact_and_cached_input_is_cheaper(provider, case):
    def cache(call):
        call.cached, call.thought = 6 * case.caches, 20

    provider.hook = cache
    gateway = gateway_for(case.model)
    gateway.send(rows(3))

    spent, cached = gateway.spent, 18 * case.caches
    assert (spent.input_tokens, spent.output_tokens) == (provider.read, provider.wrote)
    assert spent.cached_tokens == cached
    dollars = (provider.read - cached) * 2 + cached * 0.5 + provider.wrote * 8
    assert spent.cost == pytest.approx(dollars / 1e6)
    assert not any("estimated" in note for note in gateway.notes)


def test_the_cap_holds_and_the_users_limit_stands(provider, case):
    provider.hook = lambda call: setattr(call, "text", "word " * 2000)

    replies = gateway_for(case.model, Limits(tokens=3000), max_tokens=300).send(rows(20))

    assert set(outcomes(replies)) == {"cut off", None}
    assert 2000 < provider.tokens <= 3000


def test_a_rate_limit_is_waited_out_and_costs_nothing(provider, case):
    gateway = gateway_for(case.model)
    gateway.send([request("Settle the settings.")])
    provider.reset()
    provider.hook = lambda call: call.number == 1 and error(call, 429, "Slow down.", wait=0.25)

    began = time.monotonic()
    replies = gateway.send(rows(1))

    told_to_wait = not case.spec.startswith("ollama")
    assert time.monotonic() - began >= (0.25 if told_to_wait else 0.1)
    assert outcomes(replies) == ["complete"]
    assert (gateway.ledger.account.paid.calls, gateway.ledger.account.unsettled) == (2, {})


def test_an_outage_is_retried_by_the_gateway_and_not_by_a_used_client(provider, case):
    model = case.as_object()
    model.invoke("The app has used this object.")
    provider.reset()
    provider.hook = lambda call: call.number <= 2 and error(call, 503, "Overloaded.", wait=0)
    gateway, attempts = gateway_for(model), []
    reserve = gateway.ledger.reserve
    gateway.ledger.reserve = lambda *call: attempts.append(reserve(*call))

    assert outcomes(gateway.send(rows(1))) == ["complete"]
    assert len(provider.seen) == len(attempts) == 3
    assert gateway.ledger.account.paid.calls == 1


def test_a_row_that_is_withheld_or_rejected_fails_alone_and_is_named(provider, case):
    def picky(call):
        if "Row 1." in call.prompt and case.refusal:
            call.text, call.finish = "", case.refusal
        return "Row 0." in call.prompt and error(call, 400, "Something about this row.")

    provider.hook = picky
    replies = gateway_for(case.model).send(rows(3))

    assert outcomes(replies) == ["refused", "refused" if case.refusal else "complete", "complete"]
    assert "Something about this row." in replies[0].text


@pytest.mark.parametrize("status", [400, 403])
def test_a_rejection_of_every_request_stops_the_run_and_is_not_remembered(provider, case, status):
    provider.hook = lambda call: error(call, status, "The account is suspended.")
    gateway = gateway_for(case.model)

    with pytest.raises(burnish.ProviderError, match="suspended"):
        gateway.send(rows(1))
    assert not gateway.ledger.journal.recall([rows(1)[0].key(gateway.endpoints["model"])])


def test_a_reply_that_the_default_limit_cuts_off_is_asked_for_again(provider, case):
    provider.hook = lambda call: setattr(call, "thought", 9000)
    gateway = gateway_for(case.model)

    assert outcomes(gateway.send(rows(1))) == ["complete"]
    first = provider.calls
    assert outcomes(gateway.send([request("Another.")])) == ["complete"]
    assert provider.calls == first + 1 > 2
    assert gateway.ledger.account.paid.tokens == provider.tokens


def test_a_typed_reply_is_read(provider, case):
    provider.hook = lambda call: setattr(call, "text", '{"queue": "amber"}')

    [reply] = gateway_for(case.model).send([request("Which?", Verdict)])

    assert json.loads(reply.text) == {"queue": "amber"}
    assert provider.seen[-1].schema
    assert reply.usage.tokens == provider.tokens


def test_a_typed_reply_that_is_cut_off_is_paid_for(provider, case):
    provider.hook = lambda call: setattr(call, "text", json.dumps({"queue": "amber " * 99}))

    [reply] = gateway_for(case.model, max_tokens=20).send([request("Which?", Verdict)])

    assert (reply.outcome, reply.usage.tokens) == ("cut off", provider.tokens)


def test_an_html_page_with_status_200_is_retried(provider, case):
    page = 200, b"<html>Bad gateway</html>", {"Content-Type": "text/html"}
    pages = [page]
    provider.hook = lambda _: pages and pages.pop()

    assert outcomes(gateway_for(case.model).send(rows(1))) == ["complete"]
    assert not pages


def test_a_reply_that_trickles_times_out_and_counts_as_spent(provider, case):
    gateway = gateway_for(case.model, timeout=1)
    gateway.send([request("Settle the settings.")])
    provider.reset()
    provider.hook = lambda call: setattr(provider, "seconds_a_byte", 0.05 * (call.number == 1))

    assert outcomes(gateway.send(rows(1))) == ["complete"]
    assert gateway.ledger.account.wasted.calls >= 1
