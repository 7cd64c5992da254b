"""Conversations in any common shape, and images."""

import io
import json

import pandas as pd
import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, messages_to_dict
from PIL import Image

from burnish.data.chat import as_turns
from burnish.data.load import load_dataset
from burnish.data.readers import read_table
from burnish.data.task_file import make_task
from burnish.scoring.metrics import choose_metric, load_metric
from burnish.state.errors import InputError


def turns(*texts, roles=("user", "assistant")):
    return [{"role": roles[at % 2], "content": text} for at, text in enumerate(texts)]


def table(data, **keys):
    task = make_task({"data": data} | keys)
    return read_table(task.data or task.examples, task)


def load(data, **keys):
    return load_dataset(make_task({"prompt": "Route it.", "data": data} | keys))


TEXTS = ["Hi", "Yes?", "Refund", "billing"]
PLAIN = turns(*TEXTS)
LANGCHAIN = [(HumanMessage, AIMessage)[at % 2](text) for at, text in enumerate(TEXTS)]
SHAPES = {
    "OpenAI": PLAIN,
    "parts": turns(*([{"type": "text", "text": text}] for text in TEXTS)),
    "Bedrock": turns(*([{"text": text}] for text in TEXTS)),
    "Gemini": [
        {"role": each["role"], "parts": [{"text": each["content"]}]}
        for each in turns(*TEXTS, roles=("user", "model"))
    ],
    "ShareGPT": [{"from": ("human", "gpt")[at % 2], "value": t} for at, t in enumerate(TEXTS)],
    "Cohere": [{"role": ("USER", "CHATBOT")[at % 2], "message": t} for at, t in enumerate(TEXTS)],
    "pairs": [[each["role"], each["content"]] for each in PLAIN],
    "objects": LANGCHAIN,
    "dumpd": dumpd(LANGCHAIN),
    "messages_to_dict": messages_to_dict(LANGCHAIN),
    "JSON text": json.dumps(PLAIN),
    "Python text": str(PLAIN),
    "nested": {"messages": PLAIN},
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("column", ["messages", "dialogue"])
def test_every_shape_is_taken_apart(shape, column):
    read = table([{column: SHAPES[shape]}])
    parts = [read.columns[name] for name in ("history", "input", "answer")]
    assert parts == [[PLAIN[:2]], ["Refund"], ["billing"]]
    path = f"{column}.messages" if shape == "nested" else column
    assert (read.history, read.conversation) == ("history", path)
    assert as_turns(read.columns[column][0], "") == PLAIN[:3]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_saved_data_frame_holds_conversations_too(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    getattr(pd.DataFrame([{"chat": PLAIN[2:]}]), f"to_{suffix}")(path, index=False)
    assert [row[:2] for row in load(path).rows] == [(("Refund",), ("billing",))]


@pytest.mark.parametrize(
    "cell",
    [
        "Hi",
        "[not JSON",
        ["user", "assistant"],
        [{"role": "user", "name": "Ann"}],
        [{"speaker": "Ann", "text": "Hi"}],
        [{"label": "A", "text": "red"}],
        [],
    ],
)
def test_other_lists_are_not_conversations(cell):
    assert as_turns(cell, "") is None


def test_a_shared_system_message_is_the_prompt_and_one_that_varies_is_a_column():
    def rows(*systems):
        return [{"messages": [{"role": "system", "content": s}, *PLAIN[2:]]} for s in systems]

    assert (table(rows("a", "a")).system_prompt, table(rows("a", "a")).history) == ("a", None)
    assert table(rows("a", "b")).columns["system"] == ["a", "b"]
    beside = {"systemInstruction": {"role": "system", "parts": [{"text": "a"}]}, "contents": PLAIN}
    assert table([beside]).system_prompt == "a"


def test_a_lone_variable_is_the_last_user_turn():
    assert load([{"messages": PLAIN[2:]}], prompt="Route: {ticket}").inputs == {"ticket": "input"}


@pytest.mark.parametrize(
    ("row", "keys"),
    [
        ({"prompt": PLAIN[2:3], "completion": PLAIN[3]}, {}),
        ({"inputs": {"messages": PLAIN[2:3]}, "outputs": {"messages": PLAIN[2:]}}, {}),
        ({"inputs": PLAIN[2:3], "outputs": {"choices": [{"message": PLAIN[3]}]}}, {}),
        ({"messages": PLAIN[2:], "tools": [{"name": "look"}], "id": 1}, {}),
        ({"q": PLAIN[2:3], "a": PLAIN[3:]}, {"inputs": "q.0.content", "answer": "a.0.content"}),
        ({"messages": PLAIN[2:]}, {"answer": "messages"}),
        (
            {"chosen": PLAIN[2:], "rejected": turns("Refund", "no")},
            {"answer": "chosen", "inputs": "input"},
        ),
    ],
)
def test_the_answer_is_the_closing_turn_and_never_an_input(row, keys):
    assert [each[:2] for each in load([row], **keys).rows] == [(("Refund",), ("billing",))]


def test_a_closing_turn_stays_only_where_it_is_not_the_answer():
    rows = [{"chat": PLAIN, "label": label} for label in ("polite", "Billing")]
    assert table(rows, answer="label").columns["chat"] == [PLAIN, PLAIN[:3]]


def test_logged_replies_that_mostly_give_the_answer_are_all_left_out():
    replies = ["It is billing.", "So: billing", "It is shipping."]
    rows = [{"chat": turns("Refund", reply), "label": "billing"} for reply in replies]
    assert table(rows, answer="label").columns["chat"] == [PLAIN[2:3]] * 3


@pytest.mark.parametrize("column", ["messages", "history"])
def test_turns_that_repeat_the_other_columns_are_not_sent_before_them(column):
    row = {"prompt": "Refund", "completion": "billing", column: turns("Refund", "It is billing.")}
    read = table([row], inputs="prompt", answer="completion")
    assert (read.history, read.columns["history"]) == (None, [[]])


@pytest.mark.parametrize("column", ["chat_history", "turns"])
def test_earlier_turns_may_stand_beside_the_input(column):
    rows = [{column: each, "question": "Refund", "answer": "billing"} for each in ([], PLAIN[:2])]
    read = table(rows)
    assert (read.history, read.columns[column]) == (column, [[], PLAIN[:2]])
    assert read.columns["answer"] == ["billing", "billing"]


CALL = {"name": "look", "args": {"order": 7}, "id": "c1"}
FUNCTION = {"name": "look", "arguments": '{"order": 7}'}
TOOL_SHAPES = {
    "OpenAI": [
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "function": FUNCTION}]},
        {"role": "tool", "content": "late", "tool_call_id": "c1"},
    ],
    "Responses": [
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "call_id": "c1", **FUNCTION},
        {"type": "function_call_output", "call_id": "c1", "output": "late"},
    ],
    "Anthropic": turns(
        [{"type": "tool_use", "id": "c1", "name": "look", "input": {"order": 7}}],
        [{"type": "tool_result", "tool_use_id": "c1", "content": "late"}],
        roles=("assistant", "user"),
    ),
    "Gemini": [
        {"role": "model", "parts": [{"functionCall": CALL}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "look", "response": "late"}}]},
    ],
    "ShareGPT": [
        {"from": "function_call", "value": json.dumps(CALL)},
        {"from": "observation", "value": "late"},
    ],
    "LangChain": dumpd([AIMessage("", tool_calls=[CALL]), ToolMessage("late", tool_call_id="c1")]),
}


@pytest.mark.parametrize("shape", TOOL_SHAPES)
def test_tool_calls_are_turns_and_a_closing_one_is_the_answer(shape):
    steps = TOOL_SHAPES[shape]
    assert as_turns(steps, "") == [
        {"role": "assistant", "content": "", "tool_calls": [CALL]},
        {"role": "tool", "content": "late", "tool_call_id": "c1"},
    ]
    [row] = load([{"messages": [PLAIN[2], *steps[:-1]]}]).rows
    assert row[:2] == (("Refund",), ('[{"name": "look", "args": {"order": 7}}]',))


@pytest.mark.parametrize("shape", TOOL_SHAPES)
def test_an_agents_log_is_graded_on_its_calls(shape):
    rows = [{"messages": [PLAIN[2], *TOOL_SHAPES[shape], PLAIN[3]]}]
    rows.append({"messages": turns("Thanks", "You are welcome.")})
    with pytest.raises(InputError, match="--metric tool_calls"):
        load(rows)
    assert [row[:2] for row in load(rows, metric="tool_calls").rows] == [
        (("Refund",), ('[{"name": "look", "args": {"order": 7}}]',)),
        (("Thanks",), ("You are welcome.",)),
    ]
    twice = [{"messages": [PLAIN[2], *TOOL_SHAPES[shape] * 2, PLAIN[3]]}]
    assert len(json.loads(load(twice, metric="tool_calls").rows[0].answers[0])) == 2
    later = load(rows, metric="tool_calls", inputs="input,tool_results")
    assert later.rows[0][:2] == (("Refund", "late"), ("billing",))


@pytest.mark.parametrize(
    ("call", "nothing"),
    [
        (CALL, []),
        ([CALL], []),
        (json.dumps([CALL]), "[]"),
        ([CALL], "好的"),
        (TOOL_SHAPES["OpenAI"][0]["tool_calls"], []),
        (TOOL_SHAPES["OpenAI"][0], {"role": "assistant", "content": None, "tool_calls": []}),
        (TOOL_SHAPES["Responses"][:2], []),
        (TOOL_SHAPES["Anthropic"][0]["content"], []),
        (TOOL_SHAPES["LangChain"][0], dumpd(AIMessage(""))),
        messages_to_dict([AIMessage("", tool_calls=[CALL]), AIMessage("Glad to.")]),
    ],
)
def test_calling_nothing_is_an_answer_and_a_missing_one_is_not(call, nothing):
    golds = {"Refund": call, "Thanks": nothing, "Unlabelled": None}
    dataset = load([{"input": text, "expected": gold} for text, gold in golds.items()])
    metric = choose_metric([row.answers for row in dataset.rows])
    assert metric == "tool_calls"
    grade, examples = load_metric(metric), [dataset.example(row) for row in dataset.rows]
    assert [grade(json.dumps([CALL]), each).score for each in examples] == [1, 0]
    assert [grade("Glad to help.", each).score for each in examples] == [0, 1]


def test_tool_results_that_the_answer_rests_on_are_not_dropped_in_silence():
    rows = [{"messages": [PLAIN[2], *TOOL_SHAPES["OpenAI"], PLAIN[3]]}]
    with pytest.raises(InputError, match="'input' or 'tool_results'"):
        load(rows)
    assert load(rows, inputs="input,tool_results").rows[0].inputs == ("Refund", "late")


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("Refund", "row 3: 'messages' must be a list of turns"),
        (turns("Refund", "billing", roles=("user", "oracle")), "row 3: .* the role 'oracle'"),
    ],
)
def test_a_conversation_that_cannot_be_read_is_named(second, message):
    with pytest.raises(InputError, match=message):
        load([{"messages": PLAIN}, {"messages": PLAIN}, {"messages": second}])


def png():
    saved = io.BytesIO()
    Image.new("RGB", (2, 2)).save(saved, "png")
    return saved.getvalue()


DATA_URL = "data:image/png;base64,iVBORw0KGgo="
IMAGE_PARTS = [
    {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}},
    {"type": "image", "source": {"type": "base64", "data": "iVBORw0KGgo="}},
    {"inlineData": {"mimeType": "image/png", "data": "iVBORw0KGgo="}},
]


@pytest.mark.parametrize(
    "image",
    [DATA_URL, png(), Image.new("RGB", (2, 2)), {"bytes": None, "path": "a.png"}, IMAGE_PARTS],
    ids=["URL", "bytes", "PIL", "feature", "parts"],
)
def test_an_image_is_refused_only_as_an_input(image):
    rows = [{"photo": image, "text": "Refund", "label": "billing"}]
    with pytest.raises(InputError, match="row 1, column 'photo': this holds an image"):
        load(rows, inputs="photo,text")
    assert load(rows, inputs="text").rows[0].inputs == ("Refund",)


@pytest.mark.parametrize("part", [*IMAGE_PARTS, {"type": "image"}])
@pytest.mark.parametrize("later", [[], PLAIN[2:]])
def test_an_image_in_a_message_is_refused(tmp_path, part, later):
    messages = [*turns([{"type": "text", "text": "This?"}, part], "a cat"), *later]
    (tmp_path / "a.jsonl").write_text(json.dumps({"messages": messages}))
    with pytest.raises(InputError, match=r"line 1.*holds an image"):
        load(tmp_path / "a.jsonl")
