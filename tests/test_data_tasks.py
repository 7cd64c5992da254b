"""Task files, PromptWizard's configuration, Python objects and the starter file."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.prompts import ChatPromptTemplate, PromptTemplate

from burnish.data.load import load_dataset
from burnish.data.starter import starter_task
from burnish.data.task_file import make_task, read_task_file
from burnish.keys import TaskKeys
from burnish.recipes.catalog import RECIPES
from burnish.state.errors import InputError
from burnish.state.formula import FEATURES
from burnish.state.task import Task

BENCHMARK_TASKS = sorted((Path(__file__).parents[1] / "benchmarks" / "tasks").rglob("*.yaml"))


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "task.yaml").write_text(text, encoding="utf-8")
        return read_task_file(tmp_path / "task.yaml")

    return read


def test_an_editor_completes_every_key_of_a_task():
    # Embeddings can only be an object, so they are no key of a task file.
    assert TaskKeys.__annotations__.keys() == {*Task.model_fields, "embeddings"}


def test_paths_are_relative_to_the_file(read, tmp_path):
    keys, _ = read(
        "data: a.csv\nrun: out\nmetric: m.py:score\nmodel: local:x.gguf\noptimizer: local:org/name"
    )
    assert keys == {
        "data": str(tmp_path / "a.csv"),
        "run": str(tmp_path / "out"),
        "metric": f"{tmp_path / 'm.py'}:score",
        "model": f"local:{tmp_path / 'x.gguf'}",
        "optimizer": "local:org/name",
    }


def test_yaml_changes_no_text(read):
    texts = ["no", "NO", "007", "1:30", "1.10", "2024-01-02", "True", "1e3"]
    rows = "".join(f"- {{a: {text}}}\n" for text in texts)
    keys, _ = read(
        f"label_names: {{yes: on, 1: no, true: x}}\nheader: No\nmax_cost: 0.50\nexamples:\n{rows}"
    )
    task = make_task(keys)
    assert task.label_names == {"yes": "on", "1": "no", "true": "x"}
    assert (task.header, task.max_cost) == (False, 0.5)
    assert [row["a"] for row in task.examples] == texts


def test_surrogates_become_text_in_a_task_file_and_in_python(read):
    keys = {"prompt": "Hi 😀 \ud83d", "examples": [{"text": "😀", "label": "\ude00"}]}
    for task in (make_task(read(json.dumps(keys))[0]), make_task(keys)):
        assert task.prompt == "Hi 😀 \ufffd"
        assert task.examples == [{"text": "😀", "label": "\ufffd"}]


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ALIAS_BOMB, "aliases expand"),
        ("a: &a [*a]", "contains itself"),
        ("a: " + "[" * 500, "nested past"),
        ("data: a\ndata: b", "line 2: 'data' is given twice"),
        ("seed: 1\nprompt: Note: this", "line 2"),
        ("prompt: {ticket}", "quote text that starts with a brace"),
        ("a: !!python/name:os.getcwd", "line 1"),
        ("a: !!int x", "not valid YAML"),
        ("- a", "not a task file"),
        ("promt: x", "Did you mean 'prompt'"),
        ("price: 1;2", "IN,OUT"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_task_file_is_explained(read, text, message):
    with pytest.raises(InputError, match=message):
        make_task(read(text)[0])


PROMPTWIZARD = """
prompt_technique_name: "critique_n_refine"
unique_model_id: gpt-4o
task_description: "You solve sums."
base_instruction: "Work in steps."
answer_format: "Wrap the answer in <ANS_START> and <ANS_END>."
mutate_refine_iterations: 2
mutation_rounds: 4
style_variation: 6
refine_instruction: False
refine_task_eg_iterations: 7
questions_batch_size: 1
min_correct_count: 8
max_eval_batches: 9
top_n: 10
seen_set_size: 25
few_shot_count: 0
num_train_examples: 20
generate_reasoning: false
generate_expert_identity: false
generate_intent_keywords: false
"""


def test_promptwizard_keys_become_the_paper_recipe(read):
    keys, notes = read(PROMPTWIZARD)
    task = make_task(keys)
    assert RECIPES[task.recipe].with_settings(task.settings) == RECIPES["paper"].but(
        refine_rounds=2,
        mutate_rounds=4,
        style_variations=6,
        refine_instruction=False,
        sequential_rounds=7,
        batch_size=1,
        min_correct_batches=8,
        max_batches=9,
        top_n=10,
        train_size=25,
        few_shot_count=0,
        synthetic_count=20,
        generate_reasoning=False,
        generate_persona=False,
        generate_intent=False,
    )
    assert task.prompt == "You solve sums.\nWork in steps."
    assert task.answer_format.startswith("Wrap")
    assert notes == [
        "These PromptWizard keys have no effect here: prompt_technique_name, unique_model_id."
    ]


@pytest.mark.parametrize("worked", [{}, {"answer": "One and one."}])
def test_promptwizard_rows_may_have_reasoning(read, worked):
    rows = [{"question": "1+1?", "final_answer": "2"} | worked]
    dataset = load_dataset(make_task(read(PROMPTWIZARD)[0] | {"examples": rows}))
    assert dataset.rows == [(("1+1?",), ("2",), worked.get("answer", ""))]


@pytest.mark.parametrize(
    ("switch", "openai", "azure", "model"),
    [
        ("", "gpt", "", "openai:gpt"),
        ("", "", "prod", "azure_openai:prod"),
        ("True", "gpt", "prod", "openai:gpt"),
        ("False", "gpt", "prod", "azure_openai:prod"),
        ("False", "gpt", "", None),
    ],
)
def test_promptwizard_environment_names_the_model(read, monkeypatch, switch, openai, azure, model):
    monkeypatch.setenv("USE_OPENAI_API_KEY", switch)
    monkeypatch.setenv("OPENAI_MODEL_NAME", openai)
    monkeypatch.setenv("AZURE_OPENAI_DEPLOYMENT_NAME", azure)
    assert read(PROMPTWIZARD)[0].get("model") == model


@pytest.mark.parametrize(
    "template",
    [
        ChatPromptTemplate([("system", 'Reply {{"a": 1}}'), ("human", "{ticket}")]),
        ChatPromptTemplate([SystemMessage("Keep {this}"), ("human", "{ticket}")]),
        ChatPromptTemplate([("human", "{tone}: {ticket}")]).partial(tone="{calm}"),
        ChatPromptTemplate([("human", "{x} {{ticket}}")], template_format="mustache"),
        PromptTemplate.from_template("Route {ticket}"),
    ],
)
def test_a_langchain_template_means_what_it_does_in_langchain(template):
    dataset = load_dataset(make_task({"prompt": template, "examples": [{"ticket": "T", "q": "x"}]}))
    theirs = template.invoke({"ticket": "T"}).to_messages()
    ours = dataset.prompt.render({"ticket": "T"})
    assert [each.content for each in ours] == [each.content for each in theirs]


def test_messages_come_in_any_shape():
    prompt = [
        ("developer", "a"),
        HumanMessage("b"),
        AIMessage("c"),
        {"role": "human", "content": "d"},
    ]
    roles = [message.role for message in make_task({"prompt": prompt}).prompt]
    assert roles == ["system", "user", "assistant", "user"]


def test_a_data_frame_becomes_plain_rows():
    frame = pd.DataFrame(
        {"n": pd.array([1, None], "Int64"), 0: [np.array([1, 2]), None], "x": [0.5, np.nan]}
    )
    rows = json.dumps(make_task({"data": frame}).examples)
    assert rows == '[{"n": 1, "0": [1, 2], "x": 0.5}, {"n": null, "0": null, "x": null}]'


def test_hugging_face_classes_go_by_name():
    class Split(list):
        features = {"text": SimpleNamespace(), "label": SimpleNamespace(names=["bad", "good"])}

    rows = Split([{"text": "a", "label": 1}, {"text": "b", "label": -1}])
    assert [row["label"] for row in make_task({"examples": rows}).examples] == ["good", None]


def test_shorthands_expand_and_a_task_survives_a_round_trip():
    keys = {"prompt": [("human", "{a}")], "data": Path("a.csv"), "inputs": "a, b", "answer": 3}
    task = make_task(keys | {"price": "0.15,0.6", "keep": "x, y"})
    assert (task.data, task.inputs, task.answer) == ("a.csv", ["a", "b"], "3")
    assert (task.price, task.keep) == ((0.15, 0.6), ["x, y"])
    assert make_task(task.model_dump()) == make_task(task.model_dump(mode="json")) == task


@pytest.mark.parametrize(
    ("content", "inputs", "answer"),
    [
        ("ticket,queue\nRefund me,billing\n", ["ticket"], "queue"),
        (
            "Equation,Body,Question,Answer\n1+1,Two pens,How many?,2\n",
            ["Body", "Question"],
            "Answer",
        ),
        ('#1: text,no\n"a\nseed: x",b\n\x1b,c\nd,b\n', ["#1: text"], "no"),
        ("ticket\nRefund me\n", ["ticket"], None),
    ],
)
def test_a_starter_file_loads_as_it_is(read, tmp_path, content, inputs, answer):
    data = tmp_path / "my data.csv"
    data.write_text(content)
    dataset = load_dataset(make_task(read(starter_task(data, tmp_path / "task.yaml"))[0]))
    assert (list(dataset.inputs.values()), dataset.answer) == (inputs, answer)


def test_the_benchmark_tasks_are_valid():
    tasks = [make_task(read_task_file(path)[0]) for path in BENCHMARK_TASKS]
    baselines = [features for task in tasks for features in task.formula.baselines.values()]
    assert {feature for features in baselines for feature in features} == set(FEATURES)
