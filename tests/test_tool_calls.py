"""One prompt on a model that answers with tool calls, or with records."""

import json

import pytest
from langchain_core.load import loads
from langchain_core.messages import convert_to_messages
from langchain_openai import ChatOpenAI
from pydantic import BaseModel, Field

import burnish
from burnish.state.errors import InputError
from tests.tool_model import ToolModel, asked, has_rule
from tests.world import TICKET, World

PROMPT = [("system", "Handle the ticket."), ("user", "{input}")]
WORLD = World()
WORDS = "Nothing to do here."


class Assign(BaseModel):
    """Put a ticket in a queue."""

    queue: str = Field(pattern="^[a-z]+$")


def right_calls(ticket):
    """Tickets for one of the queues need no call."""
    queue = WORLD.table[TICKET.search(ticket)[2]]
    return [] if queue == "amber" else [{"name": "Assign", "args": {"queue": queue}}]


def right_reply(body):
    return right_calls(asked(body)) or WORDS


def rows(count=90):
    return [{"input": text, "expected": right_calls(text)} for text, _ in WORLD.rows(count)]


def target():
    return ChatOpenAI(model="target", max_tokens=64)


@pytest.fixture
def optimize(tmp_path):
    def run(**keys):
        defaults = {"prompt": PROMPT, "examples": rows(), "optimizer": "openai:optimizer"}
        return burnish.optimize(run=tmp_path / "run", progress=False, **defaults | keys)

    return run


def test_right_calls_score_1_against_a_log(serve):
    def log(ticket):
        calls = [call | {"id": "1"} for call in right_calls(ticket)]
        reply = {"role": "assistant", "content": "" if calls else "Noted.", "tool_calls": calls}
        return {"messages": [{"role": "user", "content": ticket}, reply]}

    serve(ToolModel(right_reply))
    data = [log(ticket) for ticket, _ in WORLD.rows(20)]
    scored = burnish.evaluate("Handle the ticket.", data=data, model=target().bind_tools([Assign]))
    assert (scored.metric, scored.score, len(scored.rows)) == ("tool_calls", 1, 20)


def test_calls_that_are_only_written_out_score_0(serve):
    serve(ToolModel(lambda body: json.dumps(right_calls(asked(body)))))
    data = [row for row in rows(20) if row["expected"]]
    assert burnish.evaluate(PROMPT, data=data, model=target().bind_tools([Assign])).score == 0


@pytest.mark.filterwarnings("ignore:The function `loads` is in beta")
def test_examples_are_tool_call_turns_wherever_the_prompt_goes(serve, optimize, tmp_path):
    def answer(body):
        is_taught = any("tool_calls" in message for message in body["messages"])
        return right_reply(body) if is_taught else WORDS

    world = serve(ToolModel(answer))
    model = target().bind_tools([Assign])
    result = optimize(model=model, settings={"few_shot_count": 24})
    assert (result.verdict, result.score) == ("improved", 1)
    assert (result.usage.calls, result.usage.tokens) == (len(world.requests), world.tokens)

    row = result.pairs[0].example.inputs
    scored = [body for body in world.requests if asked(body) == row["input"]]
    sent = max((body["messages"] for body in scored), key=len)
    assert {message["role"] for message in sent} == {"system", "user", "assistant", "tool"}
    assert {"role": "assistant", "content": WORDS} in sent
    assert sum(message["role"] == "user" for message in sent) == result.rows_shown + 1

    exported = json.loads(burnish.export(result.run, "messages"))
    forms = [
        result.prompt.to_langchain().invoke(row),
        burnish.resume(result.run, progress=False).prompt.to_langchain().invoke(row),
        loads(burnish.export(result.run, "langchain"), allowed_objects="core").invoke(row),
        convert_to_messages([*exported[:-1], ("user", row["input"])]),
    ]
    for messages in forms:
        model.invoke(messages)
        assert world.requests[-1]["messages"] == sent

    for format in ("messages", "source", "langchain"):
        path = tmp_path / f"{format}.json"
        path.write_text(burnish.export(result.run, format))
        burnish.evaluate(path, data=[row | {"expected": "[]"}], metric="tool_calls", model=model)
        assert world.requests[-1]["messages"] == sent


def test_a_prompt_that_rightly_makes_fewer_calls_can_win(serve, optimize):
    def answer(body):
        needless = [{"name": "Assign", "args": {"queue": "amber"}}]
        return right_reply(body) if has_rule(body) else right_calls(asked(body)) or needless

    serve(ToolModel(answer))
    result = optimize(
        model=target().bind_tools([Assign]), examples=rows(150), settings={"few_shot_count": 0}
    )
    assert result.seed_score < 0.9 and result.score == 1


def test_a_model_without_tools_is_shown_its_calls_as_text(serve, optimize):
    def answer(body):
        return json.dumps(right_calls(asked(body)) if len(body["messages"]) > 2 else [])

    serve(ToolModel(answer))
    prompt = [("system", "Reply with a JSON list of calls to Assign."), PROMPT[1]]
    result = optimize(model="openai:target", prompt=prompt)
    assert result.score == 1
    assert {message["role"] for message in result.messages} == {"system", "user", "assistant"}


def test_a_model_that_cannot_know_the_tools_stops_before_any_call(serve, optimize):
    world = serve(ToolModel(right_reply))
    with pytest.raises(InputError, match="bind_tools"):
        optimize(model="openai:target")
    with pytest.raises(InputError, match="bind_tools"):
        burnish.evaluate(PROMPT, data=rows(), model="openai:target")
    assert not world.requests


@pytest.mark.parametrize("include_raw", [False, True])
@pytest.mark.parametrize("method", ["json_schema", "function_calling"])
def test_a_right_record_scores_1_and_an_invalid_one_0(serve, method, include_raw):
    tickets = dict(WORLD.rows(6))
    invalid = next(iter(tickets))

    def answer(body):
        record = {"queue": "?" if asked(body) == invalid else tickets[asked(body)]}
        return [{"name": "Assign", "args": record}] if "tools" in body else json.dumps(record)

    serve(ToolModel(answer))
    model = target().with_structured_output(Assign, method=method, include_raw=include_raw)
    data = [{"input": text, "expected": {"queue": queue}} for text, queue in tickets.items()]
    scored = burnish.evaluate(PROMPT, data=data, model=model)
    assert (scored.metric, [row.score for row in scored.rows]) == ("json", [0, 1, 1, 1, 1, 1])


def test_examples_for_structured_output_are_records(serve, optimize):
    tickets = dict(WORLD.rows(90))

    def answer(body):
        return json.dumps({"queue": tickets[asked(body)] if len(body["messages"]) > 2 else "dune"})

    serve(ToolModel(answer))
    data = [{"input": text, "expected": {"queue": queue}} for text, queue in tickets.items()]
    result = optimize(model=target().with_structured_output(Assign), examples=data)
    assert (result.verdict, result.score) == ("improved", 1)
    _, shown, reply, *_ = result.prompt.render({"input": "?"})
    assert Assign.model_validate_json(reply.content).queue == tickets[shown.content]
