"""Files that other tools export, and the answers in them. The samples are model-written."""

from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import burnish
from burnish.data.load import load_dataset
from burnish.data.task_file import make_task
from burnish.state.errors import InputError

EXPORTS = Path(__file__).parent / "exports"
TEAMS = {"billing", "returns", "shipping"}


def load(data, **keys):
    return load_dataset(make_task({"prompt": "Name the team.", "data": data} | keys))


def metric_for(data, **keys):
    return burnish.plan(prompt="Name it.", data=data, model="openai:gpt-4o-mini", **keys).metric


def rows_with(column, golds):
    return [{"text": f"row {number}", column: gold} for number, gold in enumerate(golds)]


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("sharegpt.json", {}),
        ("messages_model_role.jsonl", {}),
        ("openai_evals.jsonl", {}),
        ("trl_prompt_completion.jsonl", {}),
        ("promptfoo.csv", {}),
        ("promptfoo_mixed.csv", {}),
        ("langfuse.csv", {"inputs": "input.ticket", "answer": "expectedOutput.team"}),
    ],
)
def test_an_export_gives_its_tickets_and_three_classes(name, keys):
    rows = load(EXPORTS / name, **keys).rows
    assert rows[0][:2] == (("Where is the parcel with item 100?",), ("shipping",))
    assert Counter(row.answers for row in rows) == {(team,): 20 for team in TEAMS}
    assert metric_for(EXPORTS / name, **keys) == "choice"


@pytest.mark.parametrize("name", ["openai_evals.jsonl", "trl_prompt_completion.jsonl"])
def test_the_system_message_of_an_export_is_the_prompt(name):
    first = load(EXPORTS / name, prompt="").prompt.messages[0]
    assert (first.role, first.content) == ("system", "Name the team: billing, shipping or returns.")


def test_cells_in_single_quotes_may_hold_the_separator():
    rows = load(EXPORTS / "german_singlequote.csv", inputs=2, answer=1).rows
    assert Counter(row.answers[0] for row in rows) == {"Sport": 20, "Kultur": 20, "Wirtschaft": 20}
    assert rows[5].inputs[0].endswith("Es gilt; danach nicht.")


def test_label_studio_choices_are_several_labels():
    keys = {"inputs": "text", "answer": "team"}
    rows = load(EXPORTS / "label_studio.json", **keys).rows
    assert [row.answers for row in rows[:2]] == [('["shipping", "returns"]',), ('["returns"]',)]
    assert metric_for(EXPORTS / "label_studio.json", **keys) == "set"


def test_single_choices_are_plain_classes():
    rows = load(rows_with("team", [{"choices": ["a"]}, '{"choices": ["b"]}', "a"])).rows
    assert [row.answers for row in rows] == [("a",), ("b",), ("a",)]


@pytest.mark.parametrize("assertion", ["llm-rubric: Is polite", "not-contains:x", "is-json"])
def test_an_assertion_without_a_metric_is_named(assertion):
    with pytest.raises(InputError, match=f"row 2: .* assertion '{assertion.partition(':')[0]}'"):
        load(rows_with("__expected", ["a", assertion]))


def test_assertions_are_read_only_in_their_own_column():
    golds = ["cost", "contains-any: a, b", "Note: c"]
    rows = load(rows_with("__expected", golds), metric="contains").rows
    assert [row.answers for row in rows] == [("cost",), ("a", "b"), ("Note: c",)]
    assert load(rows_with("expected", golds)).rows[1].answers == ("contains-any: a, b",)


def test_free_text_that_replies_must_contain_needs_its_metric():
    with pytest.raises(InputError, match="--metric contains"):
        load(rows_with("__expected", ["contains: Paris", "contains: Rome", "contains: Oslo"]))


TAGS = [["bug", "urgent"], ["bug"], ["docs", "urgent"], [], ["docs", "Bug"], "docs"]


def test_a_list_of_tags_is_one_answer():
    answers = [row.answers for row in load(rows_with("tags", TAGS * 3)).rows]
    assert answers[:6] == [
        ('["bug", "urgent"]',),
        ('["bug"]',),
        ('["docs", "urgent"]',),
        ("[]",),
        ('["docs", "bug"]',),
        ('["docs"]',),
    ]
    assert metric_for(rows_with("tags", [["bug"]] * 30 + TAGS)) == "set"


@pytest.mark.parametrize(
    ("column", "golds"), [("answers", TAGS), ("label", TAGS), ("found", [["Ann", "Bo"], ["Cy"]])]
)
def test_lists_that_could_be_either_need_a_metric(column, golds):
    rows = rows_with(column, golds)
    with pytest.raises(InputError, match=r"--metric set.*--metric exact"):
        load(rows)
    assert load(rows, metric="set").rows[0].answers == (", ".join(golds[0]),)
    assert load(rows, metric="exact").rows[0].answers == tuple(golds[0])


def test_a_data_frame_saved_as_csv_keeps_its_nested_cells(tmp_path):
    rows = [{"doc": {"text": "It's late"}, "options": ["yes", "no"], "answer": "yes"}]
    pd.DataFrame(rows).to_csv(tmp_path / "a.csv")
    saved, given = (load(data, inputs="doc.text,options") for data in (tmp_path / "a.csv", rows))
    assert saved.rows == given.rows


@pytest.mark.parametrize("column", ["tags", "answers"])
def test_lists_of_answers_survive_saving_as_csv(tmp_path, column):
    rows = rows_with(column, [["big", "large"], ["small"]])
    pd.DataFrame(rows).to_csv(tmp_path / "a.csv")
    assert load(tmp_path / "a.csv").rows == load(rows).rows
    assert load(rows_with("answer", ["[0, 1]"])).rows[0].answers == ("[0, 1]",)


def test_json_in_a_cell_that_is_used_whole_stays_as_written():
    assert load([{"text": '{"a":[1,2.50]}', "label": "x"}]).rows[0].inputs == ('{"a":[1,2.50]}',)
