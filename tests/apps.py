"""What the tests of the graph as a part of something larger share."""

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langgraph.types import Command

from tests.world import SEED_INSTRUCTION, World

PROMPT = SEED_INSTRUCTION + "\n\n{ticket}"
APPROVE = Command(resume={"action": "approve"})


@pytest.fixture
def world(serve):
    """So much is left to gain that a search on a small cap finds some of it."""
    return serve(World(repeatable=True, untaught=0.1))


def task_for(world, **keys):
    rows = world.examples(90)
    return {"prompt": PROMPT, "examples": rows, "answer": "queue", "max_calls": 120} | keys


def thread(name="1"):
    return {"configurable": {"thread_id": name}}


def assert_exact(result, world):
    """The run finished with a better prompt, and reports what the endpoint counted."""
    assert world.accuracy_of(result.messages) > world.true_accuracy(SEED_INSTRUCTION)
    assert result.test_examples
    assert (result.usage.calls, result.usage.tokens) == (len(world.requests), world.tokens)


class Listener(BaseCallbackHandler):
    def __init__(self):
        self.started, self.ended = [], []

    def on_chat_model_start(self, serialized, messages, *, run_id, **_):
        self.started.append(run_id)

    def on_llm_end(self, response, *, run_id, **_):
        self.ended.append(run_id)
