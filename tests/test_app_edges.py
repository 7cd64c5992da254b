"""What real apps do besides the plain case: catch errors, grade in bulk, and hold secrets."""

import json
from typing import NotRequired, TypedDict

import pytest
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder, PromptTemplate
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import get_runtime

import burnish
from burnish import InputError, ProviderError
from burnish.data.prompt_objects import read_prompt
from tests import desk
from tests.desk import SOUND, Desk
from tests.test_app_kinds import (
    RECORDS,
    RIGHT,
    ROWS,
    TYPED,
    WRONG,
    Caller,
    DataContext,
    from_context,
    model,
    one_node,
    record,
    said,
)

RULES = {"rules": RIGHT}
FEW = {"data": ROWS[:4], "answer": "form"}
PLAN = {"data": ROWS, "answer": "form", "optimizer": "openai:optimizer"}


def test_equal_records_for_separate_questions_are_no_loop(serve):
    serve(Caller())

    def app(prompts):
        def grade_each(row):
            grader = TYPED["tool"](record(prompts))
            return [grader.invoke(f"Page {at}: {row['question']}") for at in range(10)][-1]

        return ChatPromptTemplate(["{question}"]) | (lambda _: RECORDS[0]) | grade_each

    assert burnish.evaluate(RULES, app=app, data=RECORDS[:1]).score == 1


def apologetic(state):
    messages = [("system", get_runtime().context.rules), *state["messages"]]
    try:
        return {"messages": model(max_retries=0).invoke(messages)}
    except Exception:
        return {"messages": ("ai", "Something went wrong.")}


def test_a_rate_limit_that_the_app_catches_is_not_a_wrong_answer(serve):
    busy = (429, {"error": {"message": "Slow down."}}, {"retry-after-ms": "1"})
    serve(Desk(fault=lambda number, _: number == 2 and busy))
    assert burnish.evaluate(RULES, app=one_node(apologetic, DataContext), **FEW).score == 1


def test_a_bad_key_that_the_app_catches_stops_the_run_unless_it_has_a_fallback(serve):
    no_key = (401, {"error": {"message": "Bad key."}}, {})
    serve(Desk(fault=lambda _, body: len(body["messages"]) == 2 and no_key))
    with pytest.raises(ProviderError, match="Check the API key"):
        burnish.evaluate(RULES, app=one_node(apologetic, DataContext), **FEW)

    def with_fallback(state):
        apologetic(state)
        return said(RIGHT, {"messages": state["messages"] * 2})

    assert burnish.evaluate(RULES, app=one_node(with_fallback, DataContext), **FEW).score == 1


class Triage(MessagesState):
    kind: str
    answer: str


def triage_app():
    def triage(state):
        return {"kind": from_context(state)["messages"].text, "answer": "Noted."}

    builder = StateGraph(Triage, DataContext).add_node(triage, input_schema=Triage)
    return builder.add_edge(START, "triage").compile()


def test_the_users_own_message_is_never_graded(serve):
    serve(Desk())
    rows = [row | {"question": f"{row['question']} {row['form']}"} for row in ROWS[:4]]
    assert burnish.evaluate(RULES, app=triage_app(), data=rows, answer="form").score == 0
    evaluation = burnish.evaluate(RULES, app=triage_app(), data=rows, answer="form", output="kind")
    assert evaluation.score == 1


def test_fields_name_keys_of_the_state_even_beside_messages(serve):
    serve(Desk())
    rows = [
        {"question": row["question"], "gold": {"kind": row["form"], "answer": "Noted."}}
        for row in ROWS[:4]
    ]
    keys = {"data": rows, "answer": "gold", "fields": "kind,answer"}
    assert burnish.evaluate(RULES, app=triage_app(), **keys).score == 1


def test_a_key_in_a_trace_reaches_neither_the_optimizer_nor_the_run(serve, monkeypatch, tmp_path):
    endpoint, key = serve(Desk()), "wxyz" * 6
    monkeypatch.setenv("WEATHER_API_KEY", key)

    def reply(state):
        failure = ("user", f"Error: 503 for url /forecast?appid={key}")
        return from_context({"messages": [failure, *state["messages"]]})

    app, run = one_node(reply, DataContext), tmp_path / "run"
    burnish.optimize(app=app, **PLAN | {"data": desk.rows(48)}, run=run, progress=False)
    asked = json.dumps([body for body in endpoint.requests if body["model"] == "optimizer"])
    assert "appid=[key]" in asked and key not in asked
    assert not any(key.encode() in file.read_bytes() for file in run.rglob("*") if file.is_file())


@pytest.mark.parametrize("secret", ["sk-proj-4f9a8b7c6d5e4f3a2b1c", "wxyz" * 6])
def test_a_secret_in_the_apps_context_is_refused(monkeypatch, secret):
    monkeypatch.setenv("WEATHER_API_KEY", "wxyz" * 6)
    with pytest.raises(InputError, match=r"'app_context\.model' looks like a secret"):
        burnish.plan(app=desk.graph, app_context={"model": secret}, **PLAN)


def test_prompts_that_a_row_may_never_read_do_not_shrink_the_test():
    def held_out(specialists):
        prompts = {f"prompt_{at}": SOUND["router_prompt"] * 5 for at in range(1 + specialists)}
        keys = PLAN | {"data": desk.rows(600), "max_tokens": 400_000}
        return burnish.plan(app=one_node(from_context), prompts=prompts, **keys).test_examples

    assert held_out(10) == held_out(1)


@pytest.mark.parametrize(
    "template",
    [
        lambda rules: PromptTemplate.from_template(rules + "\n{question}"),
        lambda rules: ChatPromptTemplate(
            [("system", rules), MessagesPlaceholder("past", optional=True), "{question}"]
        ),
        lambda rules: ChatPromptTemplate(
            [("system", rules), ("user", "{{question}}")], template_format="mustache"
        ),
    ],
)
def test_exported_prompts_come_back_as_the_templates_that_were_given(serve, tmp_path, template):
    serve(Desk())
    exported = {"rules": read_prompt(template(RIGHT)).source_json()}
    (file := tmp_path / "context.json").write_text(json.dumps(exported))
    keys = {"app": lambda prompts: prompts["rules"] | model(), "answer": "form"}
    rows = [row for row in ROWS if row["form"] == "invoice_form"]
    comparison = burnish.compare(file, prompts={"rules": template(WRONG)}, data=rows, **keys)
    assert comparison.as_json()["scores"] == [0, 1]

    file.write_text(json.dumps({"rule": exported["rules"]}))
    with pytest.raises(burnish.InputError, match="no prompt 'rule'"):
        burnish.compare(file, prompts={"rules": template(WRONG)}, data=rows, **keys)


class LooseContext(TypedDict):
    rules: NotRequired[str]
    client: NotRequired[Unimported]  # noqa: F821


def test_a_subgraph_reads_a_context_whose_fields_are_optional(serve):
    serve(Desk())
    app = one_node(one_node(from_context, LooseContext), LooseContext)
    assert burnish.evaluate(RULES, app=app, **FEW).score == 1


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ({}, "failed to load. KeyError: 'TENANT'"),
        ({"env": [".env"]}, "is not a langgraph.json"),
        ({"dependencies": [1]}, "is not a langgraph.json"),
    ],
)
def test_a_project_that_cannot_be_loaded_gets_a_clear_error(tmp_path, manifest, message):
    (tmp_path / "agent.py").write_text("def make() -> Unimported:\n    raise KeyError('TENANT')")
    file = tmp_path / "langgraph.json"
    file.write_text(json.dumps({"graphs": {"agent": "agent.py:make"}} | manifest))
    with pytest.raises(InputError, match=message):
        burnish.plan(app=f"{file}:agent", **PLAN)
