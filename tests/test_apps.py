"""A whole LangGraph app as the target: credit by trace, caps, and what comes back."""

import json
from collections import Counter

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

import burnish
from burnish import InputError, ProviderError, build_graph
from burnish.graphs.policy import OperatorPolicy
from burnish.graphs.served import build_served_graph
from tests import desk
from tests.apps import thread
from tests.desk import FAULTS, SOUND, Desk, with_fault
from tests.world import reply_type, text_of

APP = f"{desk.__file__}:graph"
TASK = {"examples": desk.rows(), "answer": "form", "optimizer": "openai:optimizer"}


@pytest.fixture
def endpoint(serve):
    return serve(Desk())


@pytest.fixture
def optimize(tmp_path):
    def run(**keys):
        return burnish.optimize(
            **{"app": APP, "run": tmp_path / "run"} | TASK | keys, progress=False
        )

    return run


def changed(result):
    return [name for name, each in result.returned.items() if each != result.baseline[name]]


def assert_counted(result, endpoint):
    assert (result.usage.calls, result.usage.tokens) == (len(endpoint.requests), endpoint.tokens)


@pytest.mark.parametrize(("seed", "faulty"), list(enumerate(FAULTS)))
def test_only_the_prompt_with_the_fault_is_edited(serve, optimize, seed, faulty):
    endpoint = serve(Desk(seed=seed))
    endpoint.slips = 0.03
    result = optimize(prompts=with_fault(faulty), examples=desk.rows(200, seed), seed=seed)
    assert changed(result) == [faulty]
    assert FAULTS[faulty][0] in result.prompts[faulty]
    assert_counted(result, endpoint)


def test_one_critique_mends_two_prompts_one_after_the_other(endpoint, optimize):
    faulty = {name: with_fault(name)[name] for name in ("billing_prompt", "technical_prompt")}
    settings = {"stages": "refine", "refine_rounds": 1, "repeat": False}
    assert optimize(prompts=SOUND | faulty, settings=settings).prompts == SOUND


def test_the_plan_names_the_prompts_and_their_nodes_without_a_key():
    plan = burnish.plan(app=APP, **TASK)
    nodes = {"router_prompt": ["route"], "billing_prompt": ["billing"]}
    assert plan.prompts == nodes | {"technical_prompt": ["technical"]}
    assert (plan.inputs, plan.output) == (["question"], "form")


def test_no_call_is_paid_for_twice(endpoint, optimize):
    result = optimize()
    assert result.verdict == "improved" and result.prompts == SOUND
    assert max(Counter(json.dumps(body) for body in endpoint.asked("")).values()) == 1
    # Replayed calls cost nothing now, but will in production.
    assert result.after.per_thousand.calls == 2000


def test_a_row_that_never_reaches_the_change_ties_even_if_prompts_hold_the_time(endpoint, optimize):
    prompts = {
        name: f"It is {{now}}. {text}" for name, text in with_fault("billing_prompt").items()
    }
    result = optimize(prompts=prompts)
    assert changed(result) == ["billing_prompt"] and "{now}" in result.prompts["billing_prompt"]
    asked = Counter(body["messages"][-1]["content"] for body in endpoint.asked("work in technical"))
    assert max(asked.values()) == 1


def test_an_inner_prompt_shows_its_own_replies_from_runs_that_ended_right(endpoint, optimize):
    result = optimize(prompts=with_fault("router_prompt"), settings={"stages": ["examples"]})
    routers = [
        each.prompts["router_prompt"] for each in burnish.inspect(result.run).state.candidates
    ]
    examples = [each for prompt in routers for each in prompt.examples]
    assert examples
    for each in examples:
        topic = desk.TOPIC.search(each.text)[1]
        assert topic != "refund" and each.answer == desk.TEAM_OF[topic]
    assert endpoint.asked(f"{examples[0].text}\nAnswer: {examples[0].answer}")


def test_a_prompt_that_no_row_uses_is_named(endpoint, optimize):
    rows = [row for row in desk.rows() if row["form"][:-5] in desk.TEAMS["billing"]]
    notes = [note for note in optimize(examples=rows).notes if "No row sent" in note]
    assert len(notes) == 1 and "'technical_prompt'" in notes[0]


def test_a_reply_that_the_app_cannot_route_costs_the_row_and_reaches_the_critic(endpoint, optimize):
    router = SOUND["router_prompt"].replace("refund, say billing", "refund, say sales")
    result = optimize(prompts=SOUND | {"router_prompt": router})
    assert result.prompts == SOUND
    critique = next(body for body in endpoint.requests if reply_type(body) == "Diagnosis")
    assert "KeyError: 'sales'" in text_of(critique["messages"][-1])


def test_a_prompt_that_breaks_the_app_is_not_taken_for_one_that_was_never_reached(endpoint):
    def billing(state, runtime):
        assert "crash" not in state["question"] or "Beware" not in runtime.context.billing_prompt
        return desk.billing(state, runtime)

    builder = StateGraph(desk.State, desk.Context).add_sequence([desk.route, billing])
    app = builder.add_edge(START, "route").compile()
    sound = SOUND | {"billing_prompt": SOUND["billing_prompt"] + SOUND["technical_prompt"]}
    broken = sound | {"billing_prompt": sound["billing_prompt"] + " Beware."}
    comparison = burnish.compare(broken, sound, app=app, data=desk.rows(24), answer="form")
    first, second = comparison.as_json()["scores"]
    assert first < second == 1


def test_a_run_that_a_provider_stopped_pays_for_no_call_again(serve, optimize, tmp_path):
    no_key = (401, {"error": {"message": "Bad key."}}, {})
    endpoint = serve(Desk(fault=lambda number, _: number == 100 and no_key))
    with pytest.raises(ProviderError, match="Check the API key"):
        optimize()
    result = burnish.resume(tmp_path / "run", progress=False)
    assert result.prompts == SOUND
    answered = Counter(map(json.dumps, endpoint.requests[:99] + endpoint.requests[100:]))
    assert max(answered.values()) == 1
    assert (result.usage.calls, result.usage.tokens) == (answered.total(), endpoint.tokens)


@pytest.mark.parametrize("cap", [{"max_calls": 200}, {"max_tokens": 25_000}])
def test_the_caps_hold(endpoint, optimize, cap):
    result = optimize(examples=desk.rows(600), **cap)
    assert_counted(result, endpoint)
    assert result.test_examples and result.usage.calls <= cap.get("max_calls", 10**6)
    assert result.usage.tokens <= cap.get("max_tokens", 10**6)


def test_a_run_is_reviewed_resumed_forked_scored_and_carried_on(endpoint, optimize, tmp_path):
    paused = optimize(review="final")
    assert paused.status == "awaiting_review" and "invoice_form" in paused.proposal.diff
    result = burnish.resume(paused.run, {"action": "approve"}, progress=False)
    assert result.prompts == SOUND
    assert_counted(result, endpoint)

    fork = burnish.fork(result.run, 1, review="never", run=tmp_path / "fork", progress=False)
    assert fork.prompts == SOUND and len(endpoint.requests) == result.usage.calls

    fresh = desk.rows(60, seed=1)
    exported = tmp_path / "context.json"
    exported.write_text(burnish.export(result.run, "context"))
    assert burnish.evaluate(result.run, data=fresh).score == 1
    assert burnish.evaluate(app=APP, data=fresh, answer="form").score < 1
    assert burnish.compare(exported, app=APP, data=fresh, answer="form").verdict == "better"

    later = burnish.optimize(start_from=result.run, data=fresh, run=tmp_path / "on", progress=False)
    assert later.seed_score == 1 and later.prompts == SOUND


def test_an_app_that_was_an_object_is_asked_for_again(endpoint, optimize):
    paused = optimize(app=desk.graph, review="final")
    with pytest.raises(InputError, match="with app="):
        burnish.resume(paused.run, {"action": "approve"}, progress=False)
    result = burnish.resume(paused.run, {"action": "approve"}, app=desk.graph, progress=False)
    assert result.prompts == SOUND


def test_the_optimizer_graph_takes_an_app(endpoint):
    saver = InMemorySaver()
    result = build_graph(app=desk.graph, checkpointer=saver).invoke(TASK, thread())["result"]
    assert result.prompts == SOUND
    assert {each.config["configurable"]["checkpoint_ns"] for each in saver.list(None)} == {""}


def test_a_server_runs_no_app_for_its_callers(endpoint):
    policy = OperatorPolicy.from_environment({"BURNISH_MODELS": "openai:optimizer"})
    with pytest.raises(InputError, match="app"):
        build_served_graph(policy).invoke(TASK | {"app": APP})
    assert not endpoint.requests
