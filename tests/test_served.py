"""What the served graph lets a caller do."""

import pytest
from langchain_core.prompts import ChatPromptTemplate
from langgraph.checkpoint.memory import InMemorySaver

from burnish import InputError
from burnish.graphs import allowed
from burnish.graphs.policy import EMBEDDED_MODEL, OperatorPolicy
from burnish.graphs.served import build_served_graph
from burnish.state.task import Task
from tests.apps import APPROVE, PROMPT, assert_exact, task_for, thread, world  # noqa: F401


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


@pytest.mark.parametrize("key", ["data", "test_data", "pinned"])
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
        ({"reference_model": "openai:other"}, "does not offer"),
        ({"start_from": "folder"}, "takes no 'start_from'"),
        ({"prompt": None, "prompt_file": "task.yaml"}, "takes no 'prompt_file'"),
        ({"metric": "metric.py:score"}, "has no metric"),
        ({"run": "folder"}, "takes no 'run'"),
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


@pytest.mark.parametrize(
    "context",
    [{"model": "openai:other"}, {"reference_model": "openai:other"}, {"cap": {"calls": 151}}],
)
def test_refuses_context(world, served, context):
    with pytest.raises(InputError, match="This server"):
        served().invoke(task_for(world), thread(), context=context)
    assert not world.requests


def test_a_high_ceiling_does_not_enlarge_a_run(world, served):
    task = task_for(world, max_calls=None)
    free = prepared(served(BURNISH_MAX_CALLS="5000"), task)
    bounded = prepared(served(BURNISH_MAX_CALLS="4999"), task)
    assert (free["cap"]["calls"], bounded["cap"]["calls"]) == (5000, 4999)
    assert bounded["estimate"] == free["estimate"] and not bounded["own_cap"]


def test_a_new_key_is_refused_until_it_is_admitted():
    class Later(Task):
        plugin: str | None = None

    allowed.require_only(allowed.SERVED_KEYS, Later(seed=1))
    with pytest.raises(InputError, match="takes no 'plugin'"):
        allowed.require_only(allowed.SERVED_KEYS, Later(plugin="file.py:name"))


def test_the_form_offers_no_key_that_is_refused(served):
    offered = served().get_input_jsonschema()["properties"].keys()
    assert offered == allowed.SERVED_KEYS & Task.model_fields.keys()
    assert not offered & {"app", "prompts", "app_context", "output", "start_from", "run"}


def test_takes_a_goal_a_reference_model_and_pinned_cases(world, served):
    cases = world.examples(90)[:2]
    move = {"reference_model": "openai:optimizer", "reference_price": [1, 2], "price": [1, 2]}
    task = task_for(world, goal="cost", margin=0.1, pinned=cases, **move)
    result = served().invoke(task, thread())["result"]
    assert len(result.pinned) == 2 and result.usage.calls == len(world.requests) <= 120


def test_never_takes_a_prompt_for_the_name_of_a_file(world, served, tmp_path):
    file, graph = tmp_path / "data/system.md", served()
    file.write_text("From the file. {ticket}")
    prepared(graph, task_for(world, prompt=str(file)))
    assert "From the file." not in str(graph.get_state(thread()).values["candidates"])


JINJA = "Route it. {{ ticket | upper }}"
JINJA_MESSAGE = {"role": "user", "content": JINJA}
JINJA_PROMPTS = [
    {"source": [JINJA_MESSAGE], "template_format": "jinja2"},
    {"source": [JINJA_MESSAGE | {"syntax": "jinja2"}]},
]


@pytest.mark.parametrize(
    "keys",
    [
        {"prompt": JINJA},
        {"prompt": PROMPT, "template_format": "jinja2"},
        {"prompt": None, "description": "{% if input %}Route it.{% endif %}", "examples": None},
        {"prompt": [JINJA_MESSAGE | {"syntax": "jinja2"}], "template_format": "f-string"},
        {"prompt": ChatPromptTemplate([JINJA], template_format="jinja2")},
        *({"prompt": each} for each in JINJA_PROMPTS),
        *({"prompt": each, "template_format": "f-string"} for each in JINJA_PROMPTS),
    ],
)
def test_refuses_jinja2_as_input(world, served, keys):
    with pytest.raises(InputError, match="jinja2 template is code"):
        served().invoke(task_for(world, **keys), thread())


@pytest.mark.parametrize("prompt", JINJA_PROMPTS)
def test_refuses_jinja2_in_an_edited_state(world, served, prompt):
    graph, prompts = served(), {"prompt": prompt}
    prepared(graph, task_for(world))
    graph.update_state(thread(), {"candidates": [{"id": 0, "prompts": prompts}]})
    with pytest.raises(InputError, match="no jinja2"):
        graph.invoke(None, thread())
    assert not world.requests
    with pytest.raises(ValueError, match="no jinja2"):
        graph.update_state(thread(), {"result": {"returned": prompts, "baseline": prompts}})
        graph.get_state(thread())


def test_a_price_of_nothing_does_not_lift_the_ceiling(world, served):
    task = task_for(world, max_calls=None, max_cost=1, price=[0, 0])
    assert prepared(served(), task)["cap"]["calls"] == 150


@pytest.mark.parametrize(
    "edit",
    [
        lambda setup: setup["endpoints"]["model"].update(name="openai:other"),
        lambda setup: setup.update(metric="metric.py:score"),
        lambda setup: setup.update(concurrency=257),
        lambda setup: setup.update(earlier_tested=setup["test"]),
        lambda setup: setup["cap"].update(calls=151),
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
    graph.update_state(thread(), {"setup": setup | {"cap": {}}})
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
