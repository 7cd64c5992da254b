"""The compiled graph inside LangChain and LangGraph apps."""

import asyncio
import gc
import json
import logging
import weakref
from dataclasses import dataclass
from typing import Any, TypedDict

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.event_hooks import register_serde_event_listener
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command
from pydantic import BaseModel, ValidationError

import burnish
from burnish import InputError, Progress, Proposal, ProviderError, Result, build_graph
from burnish.runtime import sessions
from tests.apps import APPROVE, PROMPT, Listener, assert_exact, task_for, thread, world  # noqa: F401
from tests.conftest import KEY, MODELS
from tests.world import SEED_INSTRUCTION, World


@pytest.fixture
def graph():
    return build_graph(**MODELS)


@pytest.fixture
def saved():
    return build_graph(**MODELS, checkpointer=InMemorySaver())


def parent_of(node, state, context=None, **persistence):
    parent = StateGraph(state, context).add_node("tune", node).add_edge(START, "tune")
    return parent.compile(**persistence)


def test_the_documented_call(world):
    graph = build_graph(
        model=ChatOpenAI(model="gpt-4o-mini"),
        optimizer="openai:gpt-4o",
        checkpointer=InMemorySaver(),
    )
    state = graph.invoke(
        {
            "prompt": "Which queue? {ticket}",
            "examples": task_for(world)["examples"][:12],
            "answer": "queue",
        },
        {"configurable": {"thread_id": "1"}},
    )
    chain = state["result"].prompt.to_langchain() | ChatOpenAI(model="gpt-4o-mini")
    assert state["result"].usage.calls == len(world.requests)
    chain.invoke({"ticket": "The lift is stuck."})
    assert "The lift is stuck." in world.requests[-1]["messages"][-1]["content"]


def test_callbacks_see_every_call(world, graph):
    listener = Listener()
    assert_exact(graph.invoke(task_for(world), {"callbacks": [listener]})["result"], world)
    assert len(listener.started) == len(listener.ended) == len(world.requests)


def test_ainvoke_gives_what_invoke_gives(world, graph):
    result = asyncio.run(graph.ainvoke(task_for(world)))["result"]
    assert_exact(result, world)
    assert result == graph.invoke(task_for(world))["result"]


@pytest.mark.parametrize("asynchronous", [False, True])
def test_streams_progress_and_messages(world, graph, asynchronous):
    options = {"input": task_for(world), "stream_mode": ["custom", "messages", "values"]}

    async def gather():
        return [each async for each in graph.astream(**options)]

    chunks = asyncio.run(gather()) if asynchronous else list(graph.stream(**options))
    events = [chunk for mode, chunk in chunks if mode == "custom"]
    result = chunks[-1][1]["result"]
    assert_exact(result, world)
    assert {type(each) for each in events} == {Progress}
    assert (events[0].node, events[-1].node) == ("score", "verify")
    assert events[-1].usage == result.usage
    assert any(mode == "messages" for mode, _ in chunks)


def test_astream_events_shows_every_call(world, graph):
    async def gather():
        return [each async for each in graph.astream_events(task_for(world))]

    events = asyncio.run(gather())
    assert_exact(events[-1]["data"]["output"]["result"], world)
    assert sum(each["event"] == "on_chat_model_end" for each in events) == len(world.requests)


def test_cancelling_stops_the_spending(serve, graph):
    world = serve(World(latency=0.02))

    async def cancel_midway():
        run = asyncio.create_task(graph.ainvoke(task_for(world, concurrency=1)))
        while not world.requests:
            await asyncio.sleep(0.001)
        run.cancel()
        await asyncio.gather(run, return_exceptions=True)
        return len(world.requests)

    # Closing the loop waits for the step's thread.
    at_cancellation = asyncio.run(cancel_midway())
    assert len(world.requests) <= at_cancellation + 2


def test_batch_keeps_runs_apart(world, graph):
    states = graph.batch([task_for(world), task_for(world, max_calls=90, seed=1)])
    first, second = (state["result"].usage for state in states)
    assert first.calls <= 120 and second.calls <= 90
    assert first.tokens + second.tokens == world.tokens


def test_a_chain_lifts_the_step_limit(world, graph):
    chain = RunnableLambda(lambda cap: task_for(world, max_calls=cap)) | graph
    state = chain.invoke(120, {"recursion_limit": 5})
    assert_exact(state["result"], world)


@pytest.mark.filterwarnings("ignore:This API is in beta")
class TestAsTool:
    def test_runs_on_what_its_caller_sends(self, world, graph):
        result = graph.as_tool(description="Optimize a prompt.").invoke(task_for(world))["result"]
        assert_exact(result, world)
        assert len(world.requests) <= 120

    def test_an_agent_gets_the_operators_data_and_cap_but_no_test_row(self, world, graph, tmp_path):
        world.write_task(tmp_path, 90)
        optimizer = graph.as_tool(task={"data": tmp_path / "tickets.csv", "max_calls": 100})
        assert not {"data", "examples", "test_data", "pinned"} & optimizer.args.keys()
        messages = [{"role": "user", "content": PROMPT}]
        call = {"name": "burnish", "args": {"prompt": messages, "max_tokens": 10**6}, "id": "1"}
        model = Scripted(messages=iter([AIMessage("", tool_calls=[call]), AIMessage("Done.")]))
        state = asyncio.run(create_agent(model, [optimizer]).ainvoke({"messages": "Improve it."}))
        assert "status='finished'" in state["messages"][-2].text
        assert "pairs=()" in state["messages"][-2].text
        assert 0 < len(world.requests) <= 100

    @pytest.mark.parametrize(
        "keys",
        [
            {"metric": "metric.py:score"},
            {"app": "app.py:graph"},
            {"examples": None, "data": "tickets.csv"},
            {"examples": "tickets.csv"},
            {"test_data": "tickets.csv"},
            {"prompt": "", "prompt_file": "task.yaml"},
            {"pinned": "tickets.csv"},
            {"start_from": "run"},
            *({role: "openai:other"} for role in ("model", "optimizer", "reference_model")),
            {"template_format": "jinja2"},
            {"prompt": [{"role": "user", "content": "{{ ticket }}", "syntax": "jinja2"}]},
            {"prompt": {"source": [], "template_format": "jinja2"}},
            {"answer_pattern": "(.*)"},
            {"price": [0, 0]},
            {"settings": {"effort": 10**6}},
            {"max_calls": 5001},
            {"max_tokens": 10**9},
        ],
        ids=str,
    )
    def test_refuses(self, world, graph, keys, tmp_path, monkeypatch):
        monkeypatch.chdir(world.write_task(tmp_path, 90).parent)
        (tmp_path / "metric.py").write_text("def score(reply, gold):\n    return 1\n")
        with pytest.raises((InputError, ValidationError), match=f"{[*keys][-1]}|at most"):
            graph.as_tool().invoke(task_for(world, **keys))
        assert not world.requests

    def test_refuses_more_than_the_operators_cap(self, world, graph):
        with pytest.raises(InputError, match="at most 100 calls"):
            graph.as_tool(task={"max_calls": 100}).invoke(task_for(world, max_calls=101))

    def test_a_schema_of_your_own_admits_no_more(self, graph):
        with pytest.raises(InputError, match="Unknown key 'data'"):
            graph.as_tool(arg_types={"data": str}).invoke({"data": "tickets.csv"})

    def test_a_prompt_is_never_guessed_to_be_jinja2(self, world, graph):
        graph.as_tool().invoke(task_for(world, prompt="{% if 1 %}{{ 6 * 7 }}{% endif %} {ticket}"))
        assert "6 * 7" in world.requests[0]["messages"][0]["content"]


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


def test_an_agent_calls_it_as_a_tool(world, graph):
    @tool
    def improve(prompt: str) -> str:
        """Improve a ticket-routing prompt."""
        return graph.invoke(task_for(world, prompt=prompt))["result"].summary

    call = {"name": "improve", "args": {"prompt": PROMPT}, "id": "1"}
    model = Scripted(messages=iter([AIMessage("", tool_calls=[call]), AIMessage("Done.")]))
    agent = create_agent(model, [improve], checkpointer=InMemorySaver())
    listener = Listener()
    state = agent.invoke({"messages": "Improve it."}, thread() | {"callbacks": [listener]})
    assert state["messages"][-2].text.startswith("The new prompt is better")
    assert len(listener.ended) == len(world.requests) + 2


class AppState(TypedDict):
    user: str
    prompt: str
    examples: list
    answer: str
    max_calls: int
    review: str
    result: Any


class AppModel(BaseModel):
    user: str
    prompt: str
    examples: list
    answer: str
    max_calls: int
    review: str
    result: Any = None


@dataclass
class AppContext:
    model: str = "the app's own model"


@pytest.mark.parametrize("state", [AppState, AppModel])
def test_a_subgraph_pauses_through_its_parent(world, graph, state):
    app = parent_of(graph, state, AppContext, checkpointer=InMemorySaver())
    task = task_for(world, review="final", user="Ada")
    paused = app.invoke(task, thread(), context=AppContext())
    assert Proposal(**paused["__interrupt__"][0].value).kind == "finalist"
    finished = app.invoke(APPROVE, thread(), context=AppContext())
    assert finished["user"] == "Ada"
    assert_exact(finished["result"], world)


def test_a_subgraph_keeps_its_own_store(world):
    store = InMemoryStore()
    app = parent_of(build_graph(**MODELS, store=store), AppState)
    app.invoke(task_for(world))
    assert len(store.search(("burnish",), limit=1000)) > len(world.requests)


def test_a_mistyped_cap_is_refused_inside_a_node(world, graph):
    app = parent_of(lambda _: graph.invoke(task_for(world, max_token=9000)), AppState)
    with pytest.raises(InputError, match="Did you mean 'max_tokens'"):
        app.invoke({"user": "Ada"})


def test_optimize_inside_a_node_keeps_its_own_run(world, tmp_path):
    def tune(_):
        burnish.optimize(**task_for(world), **MODELS, run=tmp_path / "run", progress=False)
        return {"user": "tuned"}

    saver, store, listener = InMemorySaver(), InMemoryStore(), Listener()
    app = parent_of(tune, AppState, AppContext, checkpointer=saver, store=store)
    app.invoke({"user": "Ada"}, thread() | {"callbacks": [listener]}, context=AppContext())
    assert_exact(burnish.resume(tmp_path / "run", progress=False), world)
    assert len(listener.ended) == len(world.requests)
    assert len(list(saver.list(None))) == 3 and not store.list_namespaces()


def test_a_thread_can_be_used_twice(world, saved):
    saved.invoke(task_for(world, keep=["support ticket"], seed=3), thread())
    again = saved.invoke(task_for(world), thread())["result"]
    assert again == saved.invoke(task_for(world), thread("fresh"))["result"]


def test_a_template_is_a_prompt(world, graph):
    template = ChatPromptTemplate([("system", SEED_INSTRUCTION), ("human", "{ticket}")])
    result = graph.invoke(task_for(world, prompt=template))["result"]
    assert result.seed_prompt.to_langchain() == template
    assert_exact(result, world)


def test_context_overrides_the_graph_and_lasts_through_a_resume(world):
    graph = build_graph(
        "openai:other", "openai:optimizer", metric=lambda *_: 0, checkpointer=InMemorySaver()
    )
    context = {"model": ChatOpenAI(model="target"), "metric": lambda reply, gold: reply == gold}
    graph.invoke(task_for(world, review="final"), thread(), context=context)
    result = graph.invoke(APPROVE, thread())["result"]
    assert result.verdict == "improved"
    assert "other" not in {request["model"] for request in world.requests}


def test_a_resume_can_bring_a_new_object(world, saved):
    first = {"model": ChatOpenAI(model="target")}
    saved.invoke(task_for(world, review="final"), thread(), context=first)
    with World() as moved:
        second = {"model": ChatOpenAI(model="target", base_url=moved.url)}
        result = saved.invoke(APPROVE, thread(), context=second)["result"]
    assert len(moved.requests) == 2 * result.test_examples


def test_sqlite_holds_no_key_and_another_graph_finishes_the_run(world, tmp_path):
    file, model = tmp_path / "threads.sqlite", ChatOpenAI(model="target", api_key=KEY)
    with SqliteSaver.from_conn_string(str(file)) as saver:
        graph = build_graph(optimizer="openai:optimizer", checkpointer=saver)
        graph.invoke(task_for(world, review="final"), thread(), context={"model": model})
    with SqliteSaver.from_conn_string(str(file)) as saver:
        graph = build_graph(checkpointer=saver)
        with pytest.raises(InputError, match="with model="):
            graph.invoke(APPROVE, thread())
        assert_exact(graph.invoke(None, thread(), context={"model": model})["result"], world)
    stored = b"".join(each.read_bytes() for each in tmp_path.iterdir())
    assert KEY.encode() not in stored and b"langchain_openai" not in stored


@pytest.mark.parametrize("store", [lambda: None, InMemoryStore])
def test_spending_counts_when_processes_take_turns(world, store):
    saver = InMemorySaver()
    graphs = [build_graph(**MODELS, checkpointer=saver, store=store()) for _ in range(2)]
    state, turns = graphs[0].invoke(task_for(world, review="each", max_calls=200), thread()), 0
    while "__interrupt__" in state:
        turns += 1
        state = graphs[turns % 2].invoke(APPROVE, thread())
    assert turns >= 2
    assert_exact(state["result"], world)


def test_a_long_lived_graph_forgets_old_runs_but_not_their_spending(world, saved, monkeypatch):
    monkeypatch.setattr(sessions, "RUNS_REMEMBERED", 2)
    context = {"metric": lambda reply, gold: reply == gold}
    saved.invoke(task_for(world, review="final"), thread(), context=context)
    remembered = weakref.ref(context.pop("metric"))
    for name in "ab":
        saved.invoke(task_for(world), thread(name), interrupt_after=["prepare"])
    gc.collect()
    assert remembered() is None
    state = saved.invoke(APPROVE, thread(), context={"metric": lambda reply, gold: reply == gold})
    assert_exact(state["result"], world)


def test_a_finished_thread_reads_back_without_a_warning(world, saved, caplog):
    result = saved.invoke(task_for(world), thread())["result"]
    events = []
    unregister = register_serde_event_listener(events.append)
    with caplog.at_level(logging.WARNING):
        stored = saved.get_state(thread()).values["result"]
    unregister()
    assert isinstance(stored, Result) and stored == result
    assert not events and not caplog.records


def test_a_failed_provider_can_be_resumed(serve, saved):
    refusal = (401, {"error": {"message": "Bad key."}}, {})
    world = serve(World(repeatable=True, fault=lambda number, _: number == 30 and refusal))
    with pytest.raises(ProviderError):
        saved.invoke(task_for(world), thread())
    result = saved.invoke(None, thread())["result"]
    assert (result.usage.calls, result.usage.tokens) == (len(world.requests) - 1, world.tokens)


def test_a_branch_shares_the_journal_the_cap_and_the_test_split(world, saved):
    saved.invoke(task_for(world, review="final", settings={"stages": ["refine"]}), thread())
    pause = saved.get_state(thread()).config
    first = saved.invoke(APPROVE, thread())["result"]

    saved.invoke(None, pause)
    assert saved.invoke(APPROVE, thread())["result"] == first
    assert len(world.requests) == first.usage.calls

    rules = " ".join(f"{topic} goes to {queue}." for topic, queue in world.table.items())
    edit = Command(resume={"action": "edit", "text": f"{SEED_INSTRUCTION} {rules}"})
    saved.invoke(None, pause)
    starved = saved.invoke(edit, thread())["__interrupt__"][0].value
    assert "Raise it" in starved["problem"] and len(world.requests) <= 120

    second = saved.invoke(edit, thread(), context={"cap": {"calls": 240}})["result"]
    assert rules in second.prompt.text and second.test_reused and not first.test_reused
    assert second.test_examples == first.test_examples
    assert_exact(second, world)


def schema_like(form):
    if isinstance(form, dict):
        return {"type": "object", "properties": {key: schema_like(form[key]) for key in form}}
    if isinstance(form, list):
        return {"type": "array", "items": schema_like(form[0])}
    return {"type": form.strip("<>")}


class Plain(BaseChatModel):
    """The least that a chat model can be: no tools, no structured output and no usage."""

    world: Any
    role: str
    replies: list

    @property
    def _llm_type(self):
        return "plain"

    def _generate(self, messages, stop=None, run_manager=None, **_):
        body = {"model": self.role, "messages": [{"content": each.text} for each in messages]}
        asked = messages[-1].text
        if self.role == "optimizer":
            form, _ = json.JSONDecoder().raw_decode(asked.rpartition("JSON of this form: ")[2])
            body["response_format"] = {"json_schema": {"schema": schema_like(form)}}
        self.replies.append(self.world.reply(body))
        return ChatResult(generations=[ChatGeneration(message=AIMessage(self.replies[-1]))])


def test_any_chat_model_serves_as_either_model():
    world = World(repeatable=True, untaught=0.1)
    model, optimizer = (Plain(world=world, role=at, replies=[]) for at in ("target", "optimizer"))
    task = task_for(world, settings={"stages": ["refine"]}, max_calls=200)
    result = build_graph(model, optimizer).invoke(task)["result"]
    assert "goes to" in result.prompt.editable_text
    assert result.usage.calls == len(model.replies) + len(optimizer.replies)
    assert result.usage.input_tokens > result.usage.output_tokens > 0
