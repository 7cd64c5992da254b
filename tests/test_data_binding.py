"""Prompts bound to columns, and answers made canonical."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder

from burnish.data.load import load_dataset
from burnish.data.task_file import make_task
from burnish.state.errors import InputError
from burnish.state.template import escape

TICKET = [{"ticket": "a {b}", "queue": "billing"}]


def load(examples=TICKET, prompt="Do it.", supplied=False, **keys):
    task = make_task({"prompt": prompt, "examples": examples} | keys)
    return load_dataset(task, supplied_variables=supplied)


def sent(dataset):
    inputs = dataset.example(dataset.rows[0]).inputs
    return [(message.role, message.content) for message in dataset.prompt.render(inputs)]


def answers(golds, **keys):
    rows = [{"text": f"row {number}", "label": gold} for number, gold in enumerate(golds)]
    return [row.answers[0] for row in load(rows, **keys).rows]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Route it.", "Route it.\n\na {b}"),
        ("  Route {ticket}\n", "  Route a {b}\n"),
        ("{ Ticket }!", "a {b}!"),
        ('{ticket} as {"q": {"n": 1}}', 'a {b} as {"q": {"n": 1}}'),
        ('{ticket} as {{"q": 1}}', 'a {b} as {"q": 1}'),
        ('{"q": {ticket}}', '{"q": a {b}}'),
        (r"{ticket} in \boxed{}", r"a {b} in \boxed{}"),
        (r"{ticket} in \boxed{queue}, \frac{x}{y}", r"a {b} in \boxed{queue}, \frac{x}{y}"),
        (r"\textbf{ticket} {{x}}", r"\textbfa {b} {x}"),
        ("{ticket} {yes, no} {0} {queue: name} }", "a {b} {yes, no} {0} {queue: name} }"),
    ],
)
def test_what_the_model_is_sent(prompt, expected):
    assert sent(load(prompt=prompt, answer="queue")) == [("user", expected)]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text('{}\\ab ":\n'), st.text('{}\\ab ":\n'))
def test_a_valid_template_is_kept_byte_for_byte(before, after):
    template = f"{escape(before)}{{ticket}}{escape(after)}"
    assert load(prompt=template).prompt.messages[0].content == template


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ([("system", "Route.")], [("system", "Route."), ("user", "a {b}")]),
        ([("system", "Route {ticket}")], [("user", "Route a {b}")]),
        ([("system", "Hi"), ("user", "Route.")], [("system", "Hi"), ("user", "Route.\n\na {b}")]),
        ([("user", "x"), ("ai", "y")], [("user", "x"), ("assistant", "y"), ("user", "a {b}")]),
    ],
)
def test_there_is_always_a_user_turn_and_a_slot(prompt, expected):
    assert sent(load(prompt=prompt)) == expected


@pytest.mark.parametrize(
    ("prompt", "format", "expected"),
    [
        ("{{ ticket }} {x}", "jinja2", "a {b} {x}"),
        ("{% if ticket %}Go{% endif %}", "jinja2", "Go"),
        ("{{#ticket}}Go {{.}}{{/ticket}}", "mustache", "Go a {b}"),
        ("{ticket} {{ticket}}", "f-string", "a {b} {ticket}"),
        ("{ticket} {% if x %}", "f-string", "a {b} {% if x %}"),
        ("Say {{x}}.", "f-string", "Say {x}.\n\na {b}"),
    ],
)
def test_the_syntax_is_the_one_whose_variables_name_columns(prompt, format, expected):
    dataset = load(prompt=prompt, answer="queue")
    assert (dataset.prompt.template_format, sent(dataset)) == (format, [("user", expected)])


@pytest.mark.parametrize(
    "keys",
    [
        {"prompt": "{{ ticket }}"},
        {"prompt": "Go.", "template_format": "jinja2"},
        {"prompt": [{"role": "user", "content": "Go.", "syntax": "jinja2"}]},
        {"prompt": ChatPromptTemplate(["{{ ticket }}"], template_format="jinja2")},
    ],
)
def test_jinja2_can_be_ruled_out(keys):
    with pytest.raises(InputError, match="jinja2 template is code"):
        load_dataset(make_task(keys | {"examples": TICKET}), allow_jinja2=False)


def test_a_csv_column_has_the_values_that_it_spells(tmp_path):
    (tmp_path / "a.csv").write_text(
        'vip,count,tier,docs,label\nFALSE,10,1,"[""x"", ""y""]",a\ntrue,2,2,[],b\n'
    )
    prompt = "{{ not vip }} {{ count > 9 }} {{ tier == '1' }} {{ docs | join('+') }}"
    dataset = load(None, prompt, data=tmp_path / "a.csv")
    assert sent(dataset) == [("user", "True True True x+y")]


def test_a_record_reaches_a_template_without_its_answer():
    rows = [{"q": {"stem": "x", "key": "y"}}]
    assert sent(load(rows, "{{ q.stem }} {{ q }}", answer="q.key")) == [("user", "x {'stem': 'x'}")]
    with pytest.raises(InputError, match="show the model the answer"):
        load(rows, "{{ q.key }}", answer="q.key")


TURNS = [("user", "Hi"), ("assistant", "Yes?"), ("user", "Refund")]
LOG = [{"role": role, "content": text} for role, text in [*TURNS, ("assistant", "billing")]]


@pytest.mark.parametrize(
    "prompt",
    [
        "Route.",
        [("system", "Route.")],
        [("system", "Route."), ("user", "{question}")],
        [("system", "Route."), ("placeholder", "{past}"), ("user", "{question}")],
        [("system", "Route."), MessagesPlaceholder("history"), ("user", "{question}")],
        [("system", "Route."), MessagesPlaceholder("history")],
        ChatPromptTemplate([("system", "Route."), MessagesPlaceholder("messages")]),
        ChatPromptTemplate([("system", "Route."), MessagesPlaceholder("conversation")]),
    ],
)
def test_a_chat_logs_earlier_turns_are_sent_as_turns(prompt):
    task = make_task({"prompt": prompt, "examples": [{"messages": LOG}]})
    dataset = load_dataset(task)
    assert (sent(dataset), dataset.answer) == ([("system", "Route."), *TURNS], "answer")
    assert sent(load_dataset(task, prompt=dataset.prompt)) == sent(dataset)
    shown = dataset.prompt.with_examples([dataset.example(dataset.rows[0])])
    assert all(text in shown.text for _, text in TURNS)


def test_a_closing_placeholder_takes_a_plain_input():
    dataset = load(prompt=[("system", "Route."), MessagesPlaceholder("messages")])
    assert sent(dataset) == [("system", "Route."), ("user", "a {b}")]
    with pytest.raises(InputError, match="placeholder 'past'"):
        load(prompt=[MessagesPlaceholder("past"), ("user", "{ticket}")])


def test_a_prompt_is_bound_again_only_with_all_its_inputs():
    rows = [{"doc": {"title": "x"}, "b": "y", "label": "z"}]
    first = load(rows, "{doc.title}", inputs=["doc.title", "b"])
    assert sent(load_dataset(make_task({"examples": rows}), prompt=first.prompt)) == sent(first)
    with pytest.raises(InputError, match="no such column"):
        load([{"doc": {"title": "x"}, "label": "z"}], first.prompt)


def test_awkward_and_nested_columns_get_identifiers():
    rows = [{"#1 String": "x", "doc": {"title": "y", "id": 1}, "class": "z"}]
    dataset = load(rows, "{#1 String} {doc.title}", answer="class")
    assert dataset.inputs == {"column_1_string": "#1 String", "doc_title": "doc.title"}
    assert sent(dataset) == [("user", "x y")]


def test_several_inputs_follow_an_instruction_with_captions():
    dataset = load([{"a": "x", "b_c": "y", "d": "z"}], inputs="a, b c")
    assert (sent(dataset), dataset.answer) == ([("user", "Do it.\n\nA: x\nB c: y")], "d")


def test_a_chain_may_supply_a_variable():
    dataset = load(prompt="{context} {ticket}", supplied=True)
    assert dataset.prompt.messages[0].content == "{context} {ticket}"
    assert list(dataset.inputs) == ["ticket"]


def test_without_data_the_inputs_are_the_variables():
    assert list(load(None, "{a} and {b}").inputs) == ["a", "b"]
    dataset = load(None, "", description="Route tickets.")
    assert (dataset.prompt.messages[0].content, dataset.rows) == ("Route tickets.\n\n{input}", [])


@pytest.mark.parametrize(
    ("rows", "keys"),
    [
        ([{"id": 1, "ticket": "x"}], {}),
        ([{"a": "x", "b": "y"}], {"prompt": "{a} {b}"}),
        ([{"a": "x", "b": "y"}], {"inputs": "a", "answer": "none"}),
    ],
)
def test_rows_may_have_no_answers(rows, keys):
    dataset = load(rows, **keys)
    assert (dataset.answer, dataset.rows[0].answers) == (None, ())


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        (TICKET, {"prompt": "{tikcet}"}, "Did you mean 'ticket'"),
        ([{"q": {"stem": "x"}, "a": "y"}], {"prompt": "{q.stme}"}, "Did you mean 'q.stem'"),
        (TICKET, {"prompt": "{ticket!r}"}, "cannot be formatted"),
        (TICKET, {"prompt": "{ticket} {queue}", "answer": "queue"}, "show the model the answer"),
        ([{"q": {"a": "x"}}], {"inputs": "q", "answer": "q.a"}, "show the model the answer"),
        (TICKET, {"prompt": " "}, "--prompt or a --description"),
        ([{"Body": "x", "Equation": "1+1", "Answer": 2}], {}, "--inputs"),
        ([{"ticket": "x", "queue": "y", "agent": "z"}], {"inputs": "ticket"}, "--answer"),
        ([{"question": "x", "context": "y"}], {"inputs": "question"}, "--answer"),
        ([{"query": "x", "product_id": "y"}], {}, "'product_id'"),
        ([{"queue": "x", "ticket": str(n)} for n in range(4)], {}, "--answer"),
        ([{"q": "x", "choices": ["a", "b"], "answer": 1}], {"inputs": "q,choices"}, "label_names"),
        (TICKET, {"test_data": TICKET}, "also in 'test_data'"),
        (TICKET, {"test_data": [{"ticket": "x"}]}, "no column 'queue'"),
    ],
)
def test_doubt_is_an_error_that_says_what_to_do(rows, keys, message):
    with pytest.raises(InputError, match=message):
        load(rows, **keys)


@pytest.mark.parametrize(
    "options",
    [
        ["red", "blue"],
        ["A)red", "B)blue"],
        {"B": "blue", "A": "red"},
        [{"label": "A", "text": "red"}, {"label": "B", "text": "blue"}],
        {"label": ["A", "B"], "text": ["red", "blue"]},
    ],
)
def test_options_are_a_lettered_list(options):
    assert load([{"options": options, "answer": "blue"}]).rows[0].inputs == ("A. red\nB. blue",)


def test_other_lists_are_not_lettered():
    assert load([{"passages": ["x", "y"], "answer": "z"}]).rows[0].inputs == ("x\ny",)


def test_options_that_hold_the_answer_column_are_shuffled():
    rows = [{"right": f"r{n}", "wrong": f"w{n}"} for n in range(100)]
    dataset = load(rows, inputs={"options": ["right", "wrong"]}, answer="right")
    assert all(f"{row.answers[0]}. r" in row.inputs[0] for row in dataset.rows)
    assert 35 < Counter(row.answers[0] for row in dataset.rows)["A"] < 65


@pytest.mark.parametrize(
    ("golds", "keys", "expected"),
    [
        (["Tech help", "Tech help", " tech  HELP", "Tech help."], {}, ["Tech help"] * 4),
        (["Polish", "polish", "a", "b", "c"], {}, ["Polish", "polish", "a", "b", "c"]),
        ([51.0, "7.0", 2.5, "3.10", True], {}, ["51", "7", "2.5", "3.10", "true"]),
        (["311,5", "1.246", "1 557,0"], {}, ["311.5", "1246", "1557"]),
        (["1,246", "311.5", "(623)", "12-"], {}, ["1,246", "311.5", "-623", "-12"]),
        (["(1)", "(2)"], {}, ["(1)", "(2)"]),
        (["1,2", "3"], {"metric": "set"}, ["1,2", "3"]),
        ([["a", "b"]], {"metric": "set"}, ["a, b"]),
        ([{"city": "Århus"}], {}, ['{"city": "Århus"}']),
        (["None", "n/a", "mild", "#N/A"], {}, ["None", "n/a", "mild"]),
        ([1, "n/a", None, float("nan"), 0], {}, ["1", "0"]),
        ([0, "1.0", "Yes", -1], {"label_names": {0: "no", 1: "yes", -1: ""}}, ["no", "yes", "yes"]),
        ([0.49, "0,5", 1], {"threshold": 0.5}, ["0", "1", "1"]),
        (["2+2=4\n#### 4"], {"answer_pattern": "#### (.+)"}, ["4"]),
    ],
)
def test_answers_are_canonical(golds, keys, expected):
    assert answers(golds, **keys) == expected


@pytest.mark.parametrize(
    "keys", [{"label_names": {1: "yes"}}, {"threshold": 0.5}, {"answer_pattern": r"\d"}]
)
def test_an_answer_that_does_not_fit_is_named_by_row(keys):
    with pytest.raises(InputError, match=f"row 2: '{next(iter(keys))}'.*'maybe'"):
        answers([1, "maybe"], **keys)


def test_a_list_is_several_acceptable_answers():
    assert load([{"word": "big", "answers": ["large", "huge"]}]).rows[0].answers == (
        "large",
        "huge",
    )


def test_notes_count_what_is_missing_and_what_conflicts():
    rows = [("a", "x"), ("b", ""), ("c", None), ("A ", "y"), ("", "x")]
    assert load([{"text": text, "label": label} for text, label in rows]).notes == [
        "Left out 1 row with no input ('examples', row 5).",
        "Left out 2 rows with no answer (the first at 'examples', row 2).",
        "Found conflicting answers for 1 input, such as 'a'. The commonest answer is used.",
    ]
