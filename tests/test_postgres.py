"""A run that starts in one process and finishes in another, on PostgreSQL."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from uuid import uuid4

import pytest
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.store.postgres import PostgresStore

from burnish import build_graph
from tests.apps import APPROVE, assert_exact, task_for, thread
from tests.conftest import MODELS
from tests.world import World

SERVER = os.environ.get("BURNISH_TEST_POSTGRES")
pytestmark = pytest.mark.skipif(
    not SERVER, reason="BURNISH_TEST_POSTGRES names no server: run `.ci/postgres pytest`"
)


@contextmanager
def on_postgres(with_store=True):
    with (
        PostgresSaver.from_conn_string(SERVER) as saver,
        PostgresStore.from_conn_string(SERVER) as store,
    ):
        saver.setup()
        store.setup()
        yield build_graph(**MODELS, checkpointer=saver, store=store if with_store else None)


def start_elsewhere(config, task, with_store=True):
    process = subprocess.Popen([sys.executable, "-m", __name__], stdin=subprocess.PIPE, text=True)
    with process.stdin:
        json.dump([task, config, with_store], process.stdin)
    return process


@pytest.mark.parametrize("with_store", [True, False])
def test_a_review_is_answered_in_another_process(world, with_store):
    world.untaught = 0
    config = thread(uuid4().hex)
    assert start_elsewhere(config, task_for(world, review="final"), with_store).wait() == 0
    with on_postgres(with_store) as graph:
        assert graph.get_state(config).interrupts[0].value["kind"] == "finalist"
        result = graph.invoke(APPROVE, config)["result"]
        assert graph.get_state(config).values["result"] == result
    assert_exact(result, world)


@pytest.mark.parametrize("with_store", [True, False])
def test_no_checkpoint_of_the_search_holds_a_test_row(world, with_store):
    config = thread(uuid4().hex)
    with on_postgres(with_store) as graph:
        result = graph.invoke(task_for(world), config)["result"]
        last, *search, started, given = graph.checkpointer.list(config)

    def test_rows_in(saved):
        text = str(saved.checkpoint["channel_values"])
        return sum(pair.example.text in text for pair in result.pairs)

    assert test_rows_in(started) == test_rows_in(last) == result.test_examples > 0
    assert given.metadata["source"] == "input"
    assert search[-1].checkpoint["channel_values"]["node"] == "prepare"
    assert not any(map(test_rows_in, search))


def test_a_killed_run_ends_as_an_unbroken_one(serve):
    def kill_midway(number, _):
        if number == 30:
            first.kill()
            first.wait()

    world, config = serve(World(repeatable=True, fault=kill_midway)), thread(uuid4().hex)
    task = task_for(world, concurrency=4)
    first = start_elsewhere(config, task)
    assert first.wait() == -signal.SIGKILL
    with on_postgres() as graph:
        result = graph.invoke(None, config)["result"]
    sent = len(world.requests)
    unbroken = build_graph(**MODELS).invoke(task)["result"]
    assert (result.prompt, result.score) == (unbroken.prompt, unbroken.score)
    assert unbroken.usage.calls < sent <= result.usage.calls <= unbroken.usage.calls + 4


def test_two_processes_that_resume_one_thread_share_its_cap(serve):
    def kill_early(number, _):
        if number == 10:
            first.kill()

    # Each process samples its own proposals, so few of their requests are the same.
    world, config = serve(World(null=True, latency=0.05, fault=kill_early)), thread(uuid4().hex)
    first = start_elsewhere(config, task_for(world, concurrency=4) | {"max_calls": 200})
    first.wait()
    rivals = [start_elsewhere(config, None) for _ in range(2)]

    assert [process.wait() for process in rivals] == [0, 0]
    assert 100 < len(world.requests) <= 200


if __name__ == "__main__":
    task, config, with_store = json.load(sys.stdin)
    with on_postgres(with_store) as graph:
        graph.invoke(task, config)
