"""A user's own Runnable as the target."""

import asyncio
import json
from operator import itemgetter

import pytest
from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.output_parsers import StrOutputParser
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

import burnish
from burnish import InputError, ProviderError, build_graph
from tests.apps import Listener, assert_exact, task_for, thread, world  # noqa: F401
from tests.world import SEED_INSTRUCTION, World, completion

NOTE = "The help desk {opens} at nine."
WITH_CONTEXT = SEED_INSTRUCTION + "\n\nNotes: {context}\n\n{ticket}"


class Notes(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [Document(NOTE)]


def retrieval(prompt):
    context = itemgetter("ticket") | Notes() | (lambda found: found[0].page_content)
    answer = prompt | ChatOpenAI(model="target") | StrOutputParser()
    return RunnablePassthrough.assign(context=context).assign(answer=answer)


@tool
def opening_hours() -> str:
    """When the help desk opens."""
    return "At nine."


def agent(prompt):
    model = ChatOpenAI(model="target")
    desk = create_agent(model, [opening_hours], checkpointer=InMemorySaver())
    return prompt | (lambda value: {"messages": value.to_messages()}) | desk


class AgentWorld(World):
    """Its target calls a tool once, and then answers."""

    def complete(self, body):
        if body["model"] != "target":
            return super().complete(body)
        status, reply, headers = super().complete(body | {"tools": None})
        if body["messages"][-1]["role"] != "tool":
            reply = completion(body, json.dumps({}), 0, 0) | {"usage": reply["usage"]}
        return status, reply, headers


def run(world, chain, config=None, **keys):
    keys = {"max_calls": 300} | keys
    graph = build_graph(chain, "openai:optimizer")
    return graph.invoke(task_for(world, **keys), config)["result"]


def test_a_retrieval_chain_fills_its_own_variable(world):
    listener = Listener()
    result = run(world, retrieval, {"callbacks": [listener]}, prompt=WITH_CONTEXT)
    assert_exact(result, world)
    assert result.score > result.seed_score
    assert sorted(result.prompt.variables) == ["context", "ticket"]
    assert {pair.after.reply for pair in result.pairs} <= set(world.table.values())
    asked = [each["messages"] for each in world.requests if each["model"] == "target"]
    assert all(NOTE in messages[-1]["content"] for messages in asked)
    assert len(listener.started) == len(world.requests)


def test_a_runnable_takes_the_messages(world, tmp_path):
    chain = ChatOpenAI(model="target") | StrOutputParser()
    keys = task_for(
        world, max_calls=300, model=chain, optimizer="openai:optimizer", run=tmp_path / "run"
    )
    assert_exact(burnish.optimize(**keys, progress=False), world)


def test_an_agent_is_scored_on_its_last_message(serve):
    world, saver = serve(AgentWorld(repeatable=True)), InMemorySaver()
    graph = build_graph(agent, "openai:optimizer", checkpointer=saver)
    result = graph.invoke(task_for(world, max_calls=400), thread())["result"]
    assert_exact(result, world)
    assert result.after.per_thousand.calls == 2000
    assert {each.config["configurable"]["checkpoint_ns"] for each in saver.list(None)} == {""}


@pytest.mark.parametrize("cap", [{"max_calls": 200}, {"max_calls": None, "max_tokens": 20_000}])
def test_an_agent_stays_within_the_caps(serve, cap):
    world = serve(AgentWorld(repeatable=True))
    result = run(world, agent, **cap)
    assert result.usage.calls == len(world.requests) <= (cap["max_calls"] or 1000)
    assert result.usage.tokens == world.tokens <= cap.get("max_tokens", 10**6)
    assert result.test_examples


def test_a_cap_too_small_for_the_chain_stops_early_and_can_be_raised(serve):
    world = serve(AgentWorld(repeatable=True))
    graph = build_graph(agent, "openai:optimizer", checkpointer=InMemorySaver())
    with pytest.raises(InputError, match="resume the run"):
        graph.invoke(task_for(world, max_calls=120), thread())
    assert len(world.requests) == 16
    result = graph.invoke(None, thread(), context={"cap": {"calls": 200}})["result"]
    assert result.test_examples and result.usage.calls == len(world.requests) <= 200


def test_a_chain_that_grows_dearer_is_stopped_at_the_cap(world):
    def greedy(prompt):
        model = prompt | ChatOpenAI(model="target")
        calls = 1 if len(prompt.messages) == 1 else 40
        repeated = RunnableLambda(lambda values: [model.invoke(values) for _ in range(calls)][-1])
        return repeated.with_fallbacks([RunnableLambda(lambda _: "A made-up answer.")])

    result = run(world, greedy, max_calls=120)
    assert result.usage.calls == len(world.requests) <= 120
    assert result.pairs and all("made-up" not in pair.after.reply for pair in result.pairs)


def test_long_retrieved_text_leaves_room_for_a_search(world):
    def padded(prompt):
        return prompt.partial(context=NOTE * 40) | ChatOpenAI(model="target")

    result = run(world, padded, prompt=WITH_CONTEXT, max_calls=None, max_tokens=80_000)
    assert result.finalist and result.test_examples
    assert result.usage.tokens == world.tokens <= 80_000


def test_a_chain_with_no_output_limit_holds_the_cap(serve):
    class Wordy(World):
        def reply(self, body):
            thought = "<think>" + "Let me see. " * 1000 + "</think>"
            return thought * (body["model"] == "target") + super().reply(body)

    world = serve(Wordy(repeatable=True, latency=0.02))
    chain = ChatOpenAI(model="target") | StrOutputParser()
    with pytest.raises(InputError, match="resume the run"):
        run(world, chain, max_calls=None, max_tokens=20_000)
    assert 10_000 < world.tokens <= 20_000
    result = run(serve(Wordy(repeatable=True)), chain, max_calls=None, max_tokens=400_000)
    assert result.test_examples and result.usage.tokens <= 400_000


def test_a_chains_first_replies_cannot_pass_the_cap_together(serve):
    class Wordy(World):
        def reply(self, body):
            return "Let me see. " * 5000 + super().reply(body)

    world = serve(Wordy(latency=0.05))
    chain = ChatOpenAI(model="target") | StrOutputParser()
    with pytest.raises(InputError, match="resume the run"):
        run(world, chain, max_calls=None, max_tokens=50_000)
    assert 0 < world.tokens <= 50_000


def test_a_streamed_run_keeps_the_usage_of_a_chain(world):
    async def gather():
        graph = build_graph(retrieval, "openai:optimizer")
        task = task_for(world, prompt=WITH_CONTEXT, max_calls=300)
        return [
            each async for each in graph.astream_events(task, stream_mode=["messages", "values"])
        ]

    events = asyncio.run(gather())
    last = [each for each in events if each["event"] == "on_chain_stream"][-1]
    assert_exact(last["data"]["chunk"][1]["result"], world)
    assert sum(each["event"] == "on_chat_model_start" for each in events) == len(world.requests)


def test_a_chain_keeps_its_own_step_limit(world):
    limits = set()

    def note_limit(value, config):
        limits.add(config["recursion_limit"])
        return value

    chain = RunnableLambda(note_limit) | ChatOpenAI(model="target")
    chain.invoke("Outside a run.")
    run(world, chain)
    assert len(limits) == 1


def test_an_exception_is_the_chains_own(world):
    def broken(prompt):
        return RunnableLambda(lambda values: values["tenant"]) | prompt

    with pytest.raises(InputError, match="Your chain raised KeyError: 'tenant'") as caught:
        run(world, broken)
    assert isinstance(caught.value.__cause__, KeyError)


def test_a_function_must_return_a_runnable(world):
    with pytest.raises(InputError, match="returned NoneType, not a Runnable"):
        run(world, lambda prompt: None)


def test_a_bad_key_is_still_the_providers(serve):
    world = serve(World(fault=lambda *_: (401, {"error": {"message": "Bad key."}}, {})))
    with pytest.raises(ProviderError, match="Check the API key"):
        run(world, retrieval, prompt=WITH_CONTEXT)


def test_an_outage_inside_a_chain_is_retried(serve):
    outage = (503, {"error": {"message": "Busy."}}, {"retry-after-ms": "1"})
    world = serve(World(repeatable=True, fault=lambda number, _: number == 5 and outage))
    result = run(world, ChatOpenAI(model="target", max_retries=0) | StrOutputParser())
    assert (result.usage.calls, result.usage.tokens) == (len(world.requests) - 1, world.tokens)
