"""The real `langgraph dev`, through the HTTP API that Studio's page uses."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from langgraph_sdk import get_sync_client

from burnish import Progress
from burnish.graphs.policy import EMBEDDED_MODEL
from tests.apps import PROMPT
from tests.conftest import KEY
from tests.world import SEED_INSTRUCTION, World

ROOT = Path(__file__).parent.parent
QUIET = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
}
TASK = {"prompt": PROMPT, "data": "tickets.csv", "answer": "queue", "max_calls": 120}
APPROVE = {"resume": {"action": "approve"}}


@contextmanager
def langgraph_dev(folder):
    shutil.copy(ROOT / "langgraph.json", folder)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "langgraph_cli", "dev", "--no-browser", "--no-reload"]
    inherited = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    log = folder / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            [*command, "--port", str(port)],
            cwd=folder,
            env=inherited | QUIET,
            stdout=output,
            stderr=output,
        )
    try:
        client = get_sync_client(url=f"http://127.0.0.1:{port}", api_key=None)
        for _ in range(600):
            assert server.poll() is None, log.read_text()
            try:
                if client.assistants.search():
                    break
            except httpx.TransportError:
                time.sleep(0.2)
        yield client
    finally:
        server.kill()
        server.wait()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")
    with World(repeatable=True, untaught=0.1) as world:
        world.write_task(folder)
        (folder / ".env").write_text(
            f"OPENAI_BASE_URL={world.url}\nOPENAI_API_KEY={KEY}\n"
            "BURNISH_MODELS=openai:target,openai:optimizer\nBURNISH_DATA=.\n"
        )
        with langgraph_dev(folder) as client:
            yield client, world, folder


@pytest.fixture
def studio(running):
    client, world, folder = running
    world.requests.clear()
    yield client, world
    log = (folder / "server.log").read_text()
    assert "Blocking call" not in log and "unregistered type" not in log


def test_starts_with_no_settings(tmp_path):
    with langgraph_dev(tmp_path) as client:
        [assistant] = client.assistants.search()
        schemas = client.assistants.get_schemas(assistant["assistant_id"])
        drawing = client.assistants.get_graph(assistant["assistant_id"])
    assert assistant["graph_id"] == "burnish"
    assert schemas["input_schema"]["properties"]["model"]["default"] == EMBEDDED_MODEL
    assert schemas["context_schema"]["properties"]["cap"]["description"]
    assert schemas["state_schema"] and schemas["output_schema"]
    assert {"mutate", "critique", "verify"} <= {node["id"] for node in drawing["nodes"]}


def test_runs_and_streams(studio):
    client, world = studio
    thread = client.threads.create()["thread_id"]
    modes = ["custom", "values", "updates", "messages-tuple", "events"]
    context = {"optimizer": "openai:optimizer"}
    task = TASK | {"settings": {"stages": ["examples"]}}
    parts = list(
        client.runs.stream(thread, "burnish", input=task, context=context, stream_mode=modes)
    )
    events = [Progress(**part.data) for part in parts if part.event == "custom"]
    result = [part.data for part in parts if part.event == "values"][-1]["result"]
    assert result["verdict"] == "improved" and "held-out examples" in result["summary"]
    assert world.accuracy_of(result["messages"]) > world.true_accuracy(SEED_INSTRUCTION)
    assert events[-1].usage.calls == result["usage"]["calls"] == len(world.requests)
    assert client.threads.get_state(thread)["values"]["result"] == result


def test_pauses_edits_resumes_and_forks(studio):
    client, world = studio
    thread = client.threads.create()["thread_id"]

    def run(**options):
        return client.runs.wait(thread, "burnish", **options)

    task = TASK | {"review": "final", "settings": {"stages": ["refine"]}}
    [pause] = run(input=task)["__interrupt__"]
    assert pause["value"]["kind"] == "finalist"
    assert "action" in pause["response_schema"]["properties"]
    waiting = client.threads.get_state(thread)["checkpoint"]

    rules = " ".join(f"{topic} goes to {queue}." for topic, queue in world.table.items())
    edit = {"resume": {"action": "edit", "text": f"{SEED_INSTRUCTION} {rules}"}}
    edited = run(command=edit, context={"cap": {"calls": 300}})["result"]
    assert rules in edited["messages"][0]["content"] and not edited["test_reused"]

    fork = client.threads.update_state(thread, {"notes": ["A fork."]}, checkpoint=waiting)
    run(checkpoint=fork["checkpoint"], context={"cap": {"calls": 300}})
    forked = run(command=APPROVE)["result"]
    assert "A fork." in forked["notes"] and forked["test_reused"]
    assert forked["messages"] != edited["messages"]
    # The seed's test replies are in the journal, so only the other finalist's are paid for.
    assert forked["usage"]["calls"] == edited["usage"]["calls"] + forked["test_examples"]
    assert forked["usage"]["calls"] == len(world.requests)


def test_a_client_cannot_read_or_delete_the_replies_the_rows_or_the_ledger(studio):
    client, world = studio
    thread = client.threads.create()["thread_id"]
    client.runs.wait(thread, "burnish", input=TASK | {"review": "final"})
    run = ["burnish", client.threads.get_state(thread)["values"]["setup"]["run_id"]]
    for attempt in (
        client.store.list_namespaces,
        lambda: client.store.search_items(run),
        lambda: client.store.put_item(run, "finalists", {}),
        lambda: client.store.delete_item([*run, "account"], "total"),
    ):
        with pytest.raises(httpx.HTTPStatusError) as refusal:
            attempt()
        assert refusal.value.response.status_code == 404

    history = json.dumps(client.threads.get_history(thread, limit=1000))
    result = client.runs.wait(thread, "burnish", command=APPROVE)["result"]
    held_out = [pair["example"]["inputs"]["ticket"] for pair in result["pairs"]]
    assert held_out and not any(ticket in history for ticket in held_out)
    assert result["usage"]["calls"] == len(world.requests)


def test_jinja2_is_refused_as_input_and_in_an_edited_state(studio):
    client, world = studio
    source = [{"role": "user", "content": "{{ ticket | upper }}"}]
    prompt = {"source": source, "template_format": "jinja2"}
    with pytest.raises(Exception, match="jinja2 template is code"):
        client.runs.wait(None, "burnish", input=TASK | {"prompt": prompt})

    thread = client.threads.create()["thread_id"]
    client.runs.wait(thread, "burnish", input=TASK, interrupt_after=["prepare"])
    client.threads.update_state(thread, {"candidates": [{"id": 0, "prompts": {"prompt": prompt}}]})
    with pytest.raises(Exception, match="no jinja2"):
        client.runs.wait(thread, "burnish")
    assert not world.requests


def test_a_refusal_reaches_the_caller(studio):
    client, world = studio
    with pytest.raises(Exception, match="does not offer the model 'openai:other'"):
        client.runs.wait(None, "burnish", input=TASK | {"model": "openai:other"})
    assert not world.requests
