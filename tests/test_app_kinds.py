"""The ways in which apps are written: contexts, async nodes, agents, records and stores."""

import asyncio
import json
import subprocess
import sys
from dataclasses import dataclass, field
from typing import Annotated, Literal, TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_core.caches import InMemoryCache
from langchain_core.globals import get_llm_cache, set_llm_cache
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import StructuredTool, tool
from langchain_openai import ChatOpenAI
from langgraph.cache.memory import InMemoryCache as NodeCache
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_config
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import get_runtime
from langgraph.store.memory import InMemoryStore
from langgraph.types import CachePolicy, interrupt
from pydantic import BaseModel, Field, create_model

import burnish
from burnish import InputError
from tests import desk
from tests.desk import RULE, SOUND, TOPIC, Desk
from tests.world import completion, reply_type, text_of

RIGHT = desk.rules((topic, f"{topic}_form") for topic in desk.TEAM_OF)
WRONG = RIGHT.replace("say invoice_form", "say refund_form")
ROWS = desk.rows(24)
SHARE_RIGHT = sum(row["form"] != "invoice_form" for row in ROWS) / len(ROWS)


@pytest.fixture
def endpoint(serve):
    return serve(Desk())


def model(**options):
    return ChatOpenAI(model="target", **options)


def one_node(node, context=None, cache_policy=None, **options):
    builder = StateGraph(MessagesState, context).add_node("reply", node, cache_policy=cache_policy)
    return builder.add_edge(START, "reply").compile(**options)


def said(prompt, state):
    return {"messages": model().invoke([("system", prompt), *state["messages"]])}


def scores(app, **keys):
    """Its score under the wrong rules and under the right ones."""
    pair = [{"rules": WRONG}, {"rules": RIGHT}]
    keys = {"data": ROWS, "answer": "form"} | keys
    return burnish.compare(*pair, app=app, **keys).as_json()["scores"]


def assert_reads_the_rules(app, **keys):
    assert scores(app, **keys) == [pytest.approx(SHARE_RIGHT), 1]


MARK = {"langgraph_type": "prompt", "langgraph_nodes": ["reply"]}


@dataclass
class DataContext:
    rules: str = field(default=WRONG, metadata={"json_schema_extra": MARK})
    prompt_version: str = "Not a prompt."


class PydanticContext(BaseModel):
    rules: str = Field(WRONG, json_schema_extra=MARK)
    prompt_version: str = "Not a prompt."


class DictContext(TypedDict):
    rules: Annotated[str, Field(json_schema_extra=MARK)]
    prompt_version: str


def from_context(state):
    context = get_runtime().context
    return said(context["rules"] if isinstance(context, dict) else context.rules, state)


@pytest.mark.parametrize("schema", [DataContext, PydanticContext, DictContext])
def test_each_kind_of_context_is_read_by_its_marks(endpoint, schema):
    app = one_node(from_context, schema)
    keys = {"data": ROWS, "answer": "form", "optimizer": "openai:optimizer"}
    plan = burnish.plan(app=app, app_context={"rules": WRONG}, **keys)
    assert plan.prompts == {"rules": ["reply"]}
    assert_reads_the_rules(app)


def test_prompts_in_configurable_are_set(endpoint):
    assert_reads_the_rules(
        one_node(lambda state: said(get_config()["configurable"]["rules"], state))
    )


def test_async_nodes_run_even_beside_blocking_calls(endpoint):
    async def reply(state):
        messages = [("system", get_runtime().context.rules), *state["messages"]]
        aside = asyncio.create_task(model().ainvoke(state["messages"]))
        await asyncio.sleep(0.001)
        answer = model().invoke(messages)
        await aside
        return {"messages": answer}

    assert_reads_the_rules(one_node(reply, DataContext))


def test_the_calls_of_a_batch_do_not_wait_for_each_other(endpoint):
    def reply(state):
        messages = [("system", get_runtime().context.rules), *state["messages"]]
        converted = ChatPromptTemplate(messages).format_messages()
        return {"messages": model().generate([converted] * 2).generations[1][0].message}

    assert_reads_the_rules(one_node(reply, DataContext))


def test_the_apps_own_checkpointer_store_and_caches_are_left_alone(endpoint):
    saver, store, cache = InMemorySaver(), InMemoryStore(), InMemoryCache()
    store.put(("facts",), "hours", {"opens": 9})

    def reply(state):
        own = get_runtime().store
        assert len(state["messages"]) == 1
        assert [item.key for item in own.search(("facts",))] == ["hours"]
        own.put(("facts",), "visit", {"seen": True})
        own.delete(("facts",), "hours")
        assert own.get(("facts",), "visit") and not own.get(("facts",), "hours")
        return from_context(state)

    parts = {"checkpointer": saver, "store": store, "cache": NodeCache()}
    policy = CachePolicy(key_func=lambda state: state["messages"][0].text)
    app = one_node(reply, DataContext, policy, **parts)
    set_llm_cache(cache)
    try:
        assert_reads_the_rules(app)
        assert get_llm_cache() is cache and not cache._cache
    finally:
        set_llm_cache(None)
    assert not list(saver.list(None))
    assert [item.key for item in store.search(("facts",))] == ["hours"]


@pytest.mark.parametrize(
    "app",
    [
        one_node(lambda state: interrupt("May I?"), DataContext, checkpointer=InMemorySaver()),
        one_node(from_context, DataContext, interrupt_before=["reply"]),
    ],
)
def test_an_interrupt_gets_a_clear_message(endpoint, app):
    with pytest.raises(InputError, match="paused for a person"):
        scores(app)


def test_a_function_takes_templates_and_gets_them_back(endpoint, tmp_path):
    def build(prompts):
        return prompts["rules"] | model()

    template = ChatPromptTemplate([("system", WRONG), ("human", "Ticket: {question}")])
    result = burnish.optimize(
        app=build,
        prompts={"rules": template},
        data=desk.rows(),
        optimizer="openai:optimizer",
        run=tmp_path / "run",
        progress=False,
    )
    question = {"question": "It is about my invoice."}
    assert build(result.prompts).invoke(question).text == "invoice_form"


class Caller(Desk):
    """Gives the form as a tool's argument or as a record, by rules that may be in either."""

    def complete(self, body):
        if body["model"] != "target":
            return super().complete(body)
        known = dict(RULE.findall(json.dumps(body)))
        asked = [text_of(each) for each in body["messages"] if each["role"] == "user"]
        text = json.dumps({"form": known[TOPIC.search(asked[-1])[1]]})
        if body["messages"][-1]["role"] == "tool":
            body, text = body | {"tools": None}, "It is filed."
        with self.lock:
            self.requests.append(body)
            self.tokens += 60
        return 200, completion(body, text, 50, 10), {}

    def reply(self, body):
        if reply_type(body) == "Diagnosis":
            return json.dumps({"groups": [{"cause": "Invoices.", "prompt": "rules"}]})
        edit = {
            "find": "For invoice, say refund_form.",
            "replace": "For invoice, say invoice_form.",
        }
        return json.dumps({"edits": [edit | {"prompt": "rules"}]})


def filing_agent(prompts):
    async def file_form(form: str) -> str:
        return f"Filed a {form}."

    filing = StructuredTool.from_function(coroutine=file_form, description=prompts["rules"])
    return create_agent(model(), [filing], system_prompt=prompts["system"])


def test_a_tools_description_is_optimized_on_the_agents_calls(serve, tmp_path):
    endpoint = serve(Caller())
    rows = [
        {
            "question": row["question"],
            "answer": [{"name": "file_form", "args": {"form": row["form"]}}],
        }
        for row in desk.rows(90)
    ]
    prompts = {"system": "File the right form.", "rules": WRONG}
    keys = {"app": filing_agent, "prompts": prompts, "data": rows, "optimizer": "openai:optimizer"}
    assert burnish.plan(**keys).tools == ["file_form"]
    result = burnish.optimize(**keys, run=tmp_path / "run", progress=False)
    assert result.prompts == prompts | {"rules": RIGHT} and result.score == 1
    assert (result.usage.calls, result.usage.tokens) == (len(endpoint.requests), endpoint.tokens)
    critique = next(body for body in endpoint.requests if reply_type(body) == "Diagnosis")
    for shown in ('"parameters"', '"name": "file_form", "args"', "Filed a refund_form."):
        assert shown in text_of(critique["messages"][-1])


def record(prompts, kind=str):
    return create_model("Filing", form=(kind, Field(description=prompts["rules"])))


TYPED = {
    "schema": lambda schema: model().with_structured_output(schema),
    "tool": lambda schema: model().with_structured_output(schema, method="function_calling"),
    "raw": lambda schema: model().with_structured_output(schema, include_raw=True),
    "raw tool": lambda schema: model().with_structured_output(
        schema, method="function_calling", include_raw=True
    ),
}
QUESTION = ChatPromptTemplate([("human", "{question}")])
RECORDS = [{"question": row["question"], "answer": {"form": row["form"]}} for row in ROWS]


@pytest.mark.parametrize("method", TYPED)
def test_a_fields_description_is_a_prompt_and_a_record_is_an_answer(serve, method):
    serve(Caller())
    app = lambda prompts: QUESTION | TYPED[method](record(prompts))  # noqa: E731
    assert_reads_the_rules(app, data=RECORDS, answer="answer")


@pytest.mark.parametrize("method", TYPED)
def test_a_validators_failure_costs_only_its_row_and_is_paid_for(serve, method):
    endpoint = serve(Caller())
    forms = Literal[tuple(f"{topic}_form" for topic in desk.TEAM_OF if topic != "invoice")]
    evaluation = burnish.evaluate(
        {"rules": RIGHT},
        app=lambda prompts: QUESTION | TYPED[method](record(prompts, forms)),
        data=RECORDS,
    )
    assert evaluation.score == pytest.approx(SHARE_RIGHT)
    assert evaluation.usage.calls == len(endpoint.requests) == len(ROWS)
    assert evaluation.usage.tokens == endpoint.tokens


def test_an_agents_structured_response_is_its_answer(serve):
    serve(Caller())

    def app(prompts):
        return create_agent(model(), response_format=ToolStrategy(record(prompts)))

    assert_reads_the_rules(app, data=RECORDS, answer="answer")


def test_a_replayed_record_reads_as_the_first_did(serve):
    endpoint = serve(Caller())

    def app(prompts):
        upstream = TYPED["schema"](record({"rules": RIGHT}))
        again = ChatPromptTemplate([("system", prompts["rules"]), ("user", "about my {topic}")])
        return QUESTION | upstream | (lambda filing: {"topic": filing.form[:-5]}) | again | model()

    assert_reads_the_rules(app, data=RECORDS, answer="answer")
    assert sum(bool(reply_type(body)) for body in endpoint.requests) == len(ROWS)


def test_an_agent_that_repeats_one_call_loses_the_row_and_not_the_budget(serve):
    class Stuck(Caller):
        def complete(self, body):
            return super().complete(body | {"messages": body["messages"][:2]})

    endpoint = serve(Stuck())
    prompts = {"system": "File the right form.", "rules": RIGHT}
    evaluation = burnish.evaluate(prompts, app=filing_agent, data=ROWS[:3])
    assert evaluation.score == 0 and len(endpoint.requests) == 3 * 8


def test_inputs_keep_their_types_and_earlier_turns_come_first(endpoint, tmp_path):
    class State(MessagesState):
        visits: int
        tags: list[str] | None
        code: str

    seen = []

    def reply(state):
        seen.append(state | {"messages": [each.text for each in state["messages"]]})
        return from_context(state)

    builder = StateGraph(State, DataContext).add_node(reply, input_schema=State)
    app = builder.add_edge(START, "reply").compile()
    typed = {"visits": 3, "tags": ["new", "vip"], "code": "007"}
    burnish.evaluate(app=app, data=[row | typed for row in ROWS[:1]], answer="form")
    assert seen.pop() == typed | {"messages": [ROWS[0]["question"]]}

    turns = ["Hello.", "How can I help?", ROWS[0]["question"], ROWS[0]["form"]]
    log = [
        {"role": ("user", "assistant")[at % 2], "content": each} for at, each in enumerate(turns)
    ]
    burnish.evaluate(app=app, data=[{"messages": log}])
    assert seen.pop() == {"messages": turns[:3]}


def test_an_app_whose_calls_cannot_be_seen_is_refused(endpoint, tmp_path):
    app = one_node(lambda state: {"messages": ("ai", "crash_form")}, DataContext)
    keys = {"data": ROWS, "optimizer": "openai:optimizer", "run": tmp_path / "run"}
    with pytest.raises(InputError, match="called no LangChain model"):
        burnish.optimize(app=app, **keys, progress=False)


def test_tools_that_a_node_calls_itself_are_named():
    @tool
    def send_mail(text: str) -> str:
        """Sends mail."""
        return text

    app = one_node(lambda state: send_mail.invoke("Hello."), DataContext)
    plan = burnish.plan(app=app, data=ROWS, answer="form", optimizer="openai:optimizer")
    assert plan.tools == ["send_mail"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"app": "missing.py:graph"}, "does not exist"),
        ({"app": "graph"}, "file.py:name or langgraph.json:graph"),
        ({"app": f"{desk.__file__}:grahp"}, "Did you mean 'graph'"),
        ({"app": f"{desk.__file__}:TEAMS"}, "of the type dict"),
        ({"app": filing_agent}, "needs 'prompts'"),
        ({"app": one_node(from_context)}, "declares no context"),
        ({"app": one_node(from_context, DictContext)}, "'rules' has no starting text"),
        ({"prompts": "router_promt"}, "Did you mean 'router_prompt'"),
        ({"app_context": {"modle": "x"}}, "Did you mean 'model'"),
        ({"output": "from"}, "Did you mean 'form'"),
        ({"data": [{"text": "a", "form": "b"}]}, "no key for the input 'text'"),
        ({"data": [{"question": "a", "gold": "b"}], "answer": None}, "team, form\\? Name it"),
        ({"data": None}, "needs --data"),
        ({"model": "openai:target"}, "brings its own models"),
        ({"optimizer": None}, "--optimizer"),
        ({"prompt": "Say the form."}, "Leave --prompt out"),
        ({"recipe": "formula"}, "builds one prompt"),
        ({"app": None, "model": "openai:target", "prompts": SOUND}, "Name it with --app"),
    ],
)
def test_bad_input_gets_a_clear_error(keys, message):
    task = {"app": desk.graph, "data": ROWS, "answer": "form", "optimizer": "openai:optimizer"}
    with pytest.raises(InputError, match=message):
        burnish.plan(**task | keys)


def test_the_answers_column_never_reaches_the_app():
    plan = burnish.plan(app=desk.graph, data=desk.rows(), optimizer="openai:optimizer")
    assert (plan.inputs, plan.answer) == (["question"], "form")


def test_an_app_that_fails_on_every_row_stops_the_run(endpoint, tmp_path):
    app = one_node(lambda state: state["tenant"], DataContext)
    keys = {"data": ROWS, "optimizer": "openai:optimizer", "run": tmp_path / "run"}
    with pytest.raises(InputError, match=r"failed on every row.*KeyError: 'tenant'"):
        burnish.optimize(app=app, **keys, progress=False)


AGENT = """
from datetime import datetime

from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

from helpdesk.context import Context


async def call_model(state, runtime):
    system = runtime.context.system_prompt.format(system_time=datetime.now().isoformat())
    model = ChatOpenAI(model=runtime.context.model)
    return {"messages": await model.ainvoke([("system", system), *state["messages"]])}


builder = StateGraph(MessagesState, Context).add_node(call_model)
graph = builder.add_edge(START, "call_model").compile()
"""
CONTEXT = f'''
import os
from dataclasses import dataclass


@dataclass
class Context:
    system_prompt: str = """{WRONG}\\n\\nSystem time: {{system_time}}"""
    model: str = os.environ.get("HELPDESK_MODEL", "target")
'''
USE = """
import asyncio, json
from helpdesk.graph import graph
context = json.load(open("../context.json"))
state = asyncio.run(graph.ainvoke({"messages": "It is about my invoice."}, context=context))
print(state["messages"][-1].text)
"""


def test_a_project_is_optimized_by_one_command_and_its_result_is_put_to_use(endpoint, tmp_path):
    files = {
        "src/helpdesk/__init__.py": "",
        "src/helpdesk/context.py": CONTEXT,
        "src/helpdesk/graph.py": AGENT,
        ".env": "HELPDESK_MODEL=from-env",
        "rows.jsonl": "\n".join(map(json.dumps, desk.rows())),
        "langgraph.json": json.dumps(
            {
                "dependencies": ["."],
                "graphs": {"agent": "./src/helpdesk/graph.py:graph"},
                "env": ".env",
            }
        ),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def python(*words, folder=tmp_path):
        done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    command = "optimize --app langgraph.json:agent --data rows.jsonl --optimizer openai:optimizer"
    printed = python("-m", "burnish", *command.split(), "--run", "run")
    assert "system_prompt (in call_model)" in printed and "improved" in printed
    assert {body["model"] for body in endpoint.requests} == {"from-env", "optimizer"}
    (tmp_path / "context.json").write_text(burnish.export(tmp_path / "run", "context"))
    assert python("-c", USE, folder=tmp_path / "src") == "invoice_form\n"
