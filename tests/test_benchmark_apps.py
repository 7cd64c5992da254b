"""The benchmark of whole apps, driven by its own command against a scripted endpoint."""

import json

import pytest
from langchain_core.messages import AIMessage

from benchmarks import apps, record
from benchmarks.app_agent import agent
from benchmarks.app_router import DOMAINS
from tests.tool_model import ToolModel, asked, has_rule
from tests.world import World

INTENTS = {domain: [f"{domain[0]}_first", f"{domain[0]}_second"] for domain in DOMAINS}


def write_requests(folder):
    """Files in the shape of clinc150's. Returns each request's intent."""
    intents = [intent for each in INTENTS.values() for intent in each]
    requests = {text: intents[at % 6] for at, (text, _) in enumerate(World().rows(500))}
    (folder / "clinc150").mkdir()
    (folder / "clinc150/domains.json").write_text(json.dumps(INTENTS))
    (folder / "clinc150/data_full.json").write_text(json.dumps({"train": [*requests.items()]}))
    return requests


def model_for(folder):
    """Without the rule, the router sends `work` astray and the agent never escalates."""
    intents, task = write_requests(folder), agent(folder)
    calls = {row.inputs["request"]: json.loads(row.label) for row in [*task.train, *task.test]}

    def answer(body):
        if "tools" in body:
            right = calls[asked(body)]
            return right if right and (has_rule(body) or "team" not in right[0]["args"]) else "Hi."
        intent = intents[asked(body).removeprefix("Request to classify: ")]
        [domain] = [name for name in DOMAINS if intent in INTENTS[name]]
        if body["messages"][0]["content"].startswith("You classify"):
            return intent if intent in body["messages"][0]["content"] else "b_first"
        return "banking" if domain == "work" and not has_rule(body) else domain

    return ToolModel(answer)


@pytest.fixture
def model(serve, tmp_path):
    return serve(model_for(tmp_path))


@pytest.fixture
def command(model, tmp_path):
    def run(task, method):
        places = ["--data", tmp_path, "--results", tmp_path / "results", "--runs", tmp_path / "r"]
        server = ["--server", model.url, "--optimizer", "optimizer"]
        apps.main([*map(str, places), *server, "--tasks", task, "--methods", method])
        return record.read(tmp_path / "results")[task, method, 0]

    return run


def test_the_starting_prompt_is_scored_once(command, model, tmp_path):
    run = command("agent", "start")
    assert command("agent", "start") == run and len(model.requests) == 100
    right = ["Escalate" not in row.label for row in agent(tmp_path).test]
    assert [score == "1" for score in run.scores] == right
    assert (run.tokens, run.illegal) == (0, 0)


@pytest.mark.parametrize(("name", "calls_a_row"), [("router", 2), ("agent", 1)])
@pytest.mark.parametrize("method", ["burnish,few_shot_count=0", "gepa,metric_calls=200"])
def test_a_search_is_counted_and_never_meets_the_test_rows(
    command, model, tmp_path, method, name, calls_a_row
):
    pytest.importorskip(method.partition(",")[0])
    run = command(name, method)
    search = model.requests[: -100 * calls_a_row]
    assert (run.accuracy, run.calls) == (1, len(search))
    # The rest went on the test rows, with short replies.
    assert 0 < model.tokens - run.tokens - 100 * run.prompt_tokens < 100 * 20
    sent = json.dumps(search)
    assert not any(row.inputs["request"] in sent for row in apps.TASKS[name](tmp_path).test)


@pytest.mark.parametrize(
    "reply",
    [
        AIMessage("", tool_calls=[{"name": "Escalate", "args": {"team": "sales"}, "id": "1"}]),
        AIMessage("", tool_calls=[{"name": "Reship", "args": {}, "id": "1"}]),
        AIMessage('<tool_call>{"name": "Refund", "argu'),
    ],
)
def test_a_call_that_cannot_run_is_illegal(reply, tmp_path):
    assert agent(tmp_path).read([reply]) is None
