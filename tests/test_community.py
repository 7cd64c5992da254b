"""Chat models from langchain-community."""

import sys

import pytest

from burnish import InputError, build_graph
from tests.apps import assert_exact, task_for, world  # noqa: F401
from tests.conftest import KEY


def test_optimizes_with_a_community_model(world, monkeypatch):
    # This class speaks OpenAI's protocol over plain HTTP, to the address in its variable.
    monkeypatch.setenv("BAICHUAN_API_BASE", f"{world.url}/chat/completions")
    monkeypatch.setenv("BAICHUAN_API_KEY", KEY)
    graph = build_graph("community:ChatBaichuan:target", "openai:optimizer")
    result = graph.invoke(task_for(world))["result"]
    assert_exact(result, world)
    assert {request["model"] for request in world.requests} <= {"target", "optimizer"}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("community:ChatBaichun:target", "Did you mean 'ChatBaichuan'"),
        ("community:ChatBaichuan:target", "Set BAICHUAN_API_KEY"),
        ("community:HumanInputChatModel:target", "takes no model name"),
    ],
)
def test_a_wrong_spec_says_what_to_do(world, monkeypatch, spec, message):
    monkeypatch.delenv("BAICHUAN_API_KEY", raising=False)
    with pytest.raises(InputError, match=message):
        build_graph(spec).invoke(task_for(world))


def test_without_the_extra(world, monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain_community", None)
    with pytest.raises(InputError, match=r"burnish\[community\]"):
        build_graph("community:ChatBaichuan:target").invoke(task_for(world))
