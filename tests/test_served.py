"""What the served graph lets a caller do."""

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from burnish import InputError
from burnish.graphs.policy import EMBEDDED_MODEL, OperatorPolicy
from burnish.graphs.served import build_served_graph
from tests.apps import APPROVE, assert_exact, task_for, thread


@pytest.fixture
def served(world, tmp_path):
    """A data folder, with a good file beside it that must stay out of reach."""
    for name in ("data", "data-private"):
        (tmp_path / name).mkdir()
        world.write_task(tmp_path / name)
    (tmp_path / "data/link.csv").symlink_to(tmp_path / "data-private/tickets.csv")
    (tmp_path / "data/linked").symlink_to(tmp_path / "data-private")
    (tmp_path / "data/loop.csv").symlink_to(tmp_path / "data/loop.csv")

    def build(**settings):
        environment = {
            "BURNISH_MODELS": "openai:target, openai:optimizer",
            "BURNISH_DATA": str(tmp_path / "data"),
            "BURNISH_MAX_CALLS": "150",
        }
        policy = OperatorPolicy.from_environment(environment | settings)
        return build_served_graph(policy, checkpointer=InMemorySaver())

    return build


def prepared(graph, task, **options):
    graph.invoke(task, thread(), interrupt_after=["prepare"], **options)
    return graph.get_state(thread()).values["setup"]


def test_defaults():
    assert OperatorPolicy.from_environment({}).models == (EMBEDDED_MODEL,)
    with_key = OperatorPolicy.from_environment({"OPENAI_API_KEY": "set", "BURNISH_MODELS": ""})
    assert with_key.models == (EMBEDDED_MODEL, "openai:gpt-4o-mini")


@pytest.mark.parametrize("setting", [{"BURNISH_MAX_CALLS": "many"}, {"BURNISH_MODELS": " , "}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        OperatorPolicy.from_environment(setting)


def test_every_field_of_the_forms_has_a_description_and_a_default(served):
    graph = served()
    for form in (graph.get_input_jsonschema(), graph.get_context_jsonschema()):
        assert all(
            {"description", "default"} <= each.keys() for each in form["properties"].values()
        )
        assert form["properties"]["optimizer"]["enum"] == [
            "openai:target",
            "openai:optimizer",
            None,
        ]


def test_reads_a_file_in_the_folder_and_keeps_to_the_ceiling(world, served):
    task = task_for(world, examples=None, data="tickets.csv", max_calls=None)
    result = served().invoke(task, thread())["result"]
    assert_exact(result, world)
    assert len(world.requests) <= 150


@pytest.mark.parametrize("key", ["data", "test_data"])
@pytest.mark.parametrize(
    "path",
    [
        "../data-private/tickets.csv",
        "{root}/data-private/tickets.csv",
        "link.csv",
        "linked/tickets.csv",
        "~/data-private/tickets.csv",
        *("loop.csv", "missing.csv", ".", "nul\0.csv"),
    ],
)
def test_reads_no_other_file(world, served, tmp_path, monkeypatch, key, path):
    monkeypatch.setenv("HOME", str(tmp_path))
    files = {"data": "tickets.csv", key: path.format(root=tmp_path)}
    with pytest.raises(InputError, match="in this server's data folder"):
        served().invoke(task_for(world, examples=None, **files), thread())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"model": "openai:other"}, "does not offer"),
        ({"optimizer": "community:FakeListChatModel"}, "does not offer"),
        ({"judge": "local:/missing.gguf"}, "does not offer"),
        ({"metric": "metric.py:score"}, "has no metric"),
        ({"answer_pattern": "(.*)"}, "takes no 'answer_pattern'"),
        ({"max_calls": 151}, "at most 150 calls"),
        ({"max_tokens": 10**9}, "at most 150 calls, 2,000,000 tokens"),
        ({"model_options": {"base_url": "unused"}}, "Unknown key"),
        ({"api_key": "unused"}, "Unknown key"),
    ],
)
def test_refuses_input(world, served, keys, message):
    with pytest.raises(InputError, match=message):
        served().invoke(task_for(world, **keys), thread())
    assert not world.requests


@pytest.mark.parametrize("context", [{"model": "openai:other"}, {"cap": {"calls": 151}}])
def test_refuses_context(world, served, context):
    with pytest.raises(InputError, match="This server"):
        served().invoke(task_for(world), thread(), context=context)
    assert not world.requests


def test_a_high_ceiling_does_not_enlarge_a_run(world, served):
    task = task_for(world, max_calls=None)
    free = prepared(served(BURNISH_MAX_CALLS="5000"), task)["budget"]
    assert not free["chosen"]
    just_below = str(free["cap"]["calls"] - 1)
    bounded = prepared(served(BURNISH_MAX_CALLS=just_below), task)["budget"]
    assert bounded["cap"] == free["effort"]


def test_a_price_of_nothing_does_not_lift_the_ceiling(world, served):
    task = task_for(world, max_calls=None, max_cost=1, price=[0, 0])
    assert prepared(served(), task)["budget"]["cap"]["calls"] == 150


@pytest.mark.parametrize(
    "edit",
    [
        lambda setup: setup["endpoints"]["model"].update(name="openai:other"),
        lambda setup: setup.update(metric="metric.py:score"),
        lambda setup: setup.update(concurrency=257),
        lambda setup: setup["budget"]["cap"].update(calls=151),
    ],
)
def test_refuses_an_edited_state(world, served, edit):
    graph = served()
    setup = prepared(graph, task_for(world))
    edit(setup)
    graph.update_state(thread(), {"setup": setup})
    with pytest.raises(InputError, match=r"This server|concurrency"):
        graph.invoke(None, thread())
    assert not world.requests


def test_a_cap_edited_away_becomes_the_ceiling(world, served):
    graph = served()
    setup = prepared(graph, task_for(world))
    graph.update_state(thread(), {"setup": setup | {"budget": {"cap": {}, "effort": {}}}})
    assert graph.invoke(None, thread())["result"].usage.calls <= 150


def test_an_edit_to_another_allowed_model_takes_effect(world, served):
    graph = served()
    graph.invoke(task_for(world, review="final"), thread())
    setup, asked = graph.get_state(thread()).values["setup"], len(world.requests)
    setup["endpoints"]["model"]["name"] = "openai:optimizer"
    graph.update_state(thread(), {"setup": setup})
    graph.invoke(None, thread())
    graph.invoke(APPROVE, thread())
    assert {request["model"] for request in world.requests[asked:]} == {"optimizer"}
