"""Files as people save them."""

import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from burnish.data.load import load_dataset, read_records
from burnish.data.task_file import make_task
from burnish.state.errors import InputError

TICKETS = [
    ("I was charged twice, please refund", "billing"),
    ('The app says "error 5" at login', "technical"),
    ("Invoice is wrong; fix it", "billing"),
    ("Où est mon colis?", "delivery"),
    ("Screen goes blank", "technical"),
    ("Courier never came", "delivery"),
]
RECORDS = [{"ticket": ticket, "queue": queue} for ticket, queue in TICKETS]


def delimited(rows=(("ticket", "queue"), *TICKETS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def pairs(dataset):
    return [(*row.inputs, *row.answers) for row in dataset.rows]


@pytest.fixture
def load(tmp_path):
    def load(name, content=None, **keys):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_dataset(make_task({"prompt": "Route it.", "data": tmp_path / name} | keys))

    return load


SAME_TICKETS = {
    "plain.csv": delimited(),
    "semicolons.csv": delimited(delimiter=";"),
    "tabs.csv": delimited(delimiter="\t"),
    "pipes.txt": delimited(delimiter="|"),
    "excel.CSV": "\ufeff" + delimited(lineterminator="\r\n"),
    "old mac.csv": delimited(lineterminator="\r"),
    "quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "declared.csv": "sep=;\n" + delimited(delimiter=";"),
    "title.csv": "Tickets for May\n\n" + delimited(),
    "padded title.csv": "Tickets;\n;\n" + delimited(delimiter=";") + ";\n;\n",
    "blank rows.csv": delimited(lineterminator="\n\n"),
    "trailing separators.csv": delimited(lineterminator=",\n"),
    "spaces.csv": "".join(f" {a} \t {b} \n" for a, b in [("Ticket", "QUEUE"), *TICKETS]),
    "no header.csv": delimited(TICKETS),
    "joined.csv": delimited([("ticket", "queue"), *TICKETS[:3], ("ticket", "queue"), *TICKETS[3:]]),
    "frame.csv": delimited([("", "ticket", "queue"), *((n, *t) for n, t in enumerate(TICKETS))]),
    "ids.csv": delimited([("ID", "ticket", "queue"), *((n, *t) for n, t in enumerate(TICKETS))]),
    "two headers.csv": delimited([("Details", "Values"), ("text", "label"), *TICKETS]),
    "details.csv": "Exported,Monday\nBy,Ana\n\n" + delimited([("text", "queue"), *TICKETS]),
    "markdown.txt": "|ticket|queue|\n|---|---|\n" + "".join(f"|{a}|{b}|\n" for a, b in TICKETS),
    "array.json": json.dumps(RECORDS, indent=2),
    "array.jsonl": json.dumps(RECORDS),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\ufeff" + "\r\n".join(map(json.dumps, RECORDS)),
    "under a key.json": json.dumps({"version": 2, "tags": ["x"], "examples": RECORDS}),
    "by id.json": json.dumps({f"t{n}": row for n, row in enumerate(RECORDS)}),
    "by id under a key.json": json.dumps({"meta": {"n": 6}, "rows": dict(enumerate(RECORDS))}),
    "by column.json": json.dumps({key: [row[key] for row in RECORDS] for key in RECORDS[0]}),
    "by column and index.json": json.dumps(
        {key: dict(enumerate(row[key] for row in RECORDS)) for key in RECORDS[0]}
    ),
}


@pytest.mark.parametrize("name", SAME_TICKETS)
def test_every_way_of_saving_gives_the_same_rows(load, name):
    assert pairs(load(name, SAME_TICKETS[name])) == TICKETS


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    texts=st.lists(st.text(" ab,;|\t\n\"'{}\\é", max_size=12), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_replies_come_back_as_written(tmp_path_factory, texts, delimiter, quoting):
    rows = [(text, str(number)) for number, text in enumerate(texts)]
    path = tmp_path_factory.getbasetemp() / "replies.csv"
    text = delimited([("reply", "gold"), *rows], delimiter=delimiter, quoting=quoting)
    path.write_bytes(text.encode())
    assert read_records(path) == [{"reply": reply, "gold": gold} for reply, gold in rows]


@pytest.mark.parametrize(
    "texts",
    [
        ['"Stop," she said.', "Fine.", '"Why', "Because."],
        ['"An open quote', "swallows this row", 'up to here"', "but not this."],
    ],
)
def test_bare_quotes_in_a_tab_separated_file_lose_no_rows(load, texts):
    content = "text\tlabel\n" + "".join(f"{text}\tx\n" for text in texts)
    assert pairs(load("bare.txt", content)) == [(text, "x") for text in texts]


def test_one_column_is_inputs_without_answers(load):
    lines = ["Hello, is anyone there?", "Refund me", "Late; again", "Where is it"]
    dataset = load("inputs.txt", "\n".join(["ticket", *lines]))
    assert (pairs(dataset), dataset.answer) == ([(line,) for line in lines], None)


def test_a_header_may_be_named_after_a_class(load):
    assert pairs(load("a.csv", "text,spam\nwin,spam\nhi,ham\n")) == [("win", "spam"), ("hi", "ham")]


def test_the_task_can_say_that_there_is_no_header(load):
    assert len(load("a.csv", "hot,cold\nup,down\n", header=False).rows) == 2


def test_another_encoding_is_refused_by_line_until_it_is_named(load):
    content = delimited().encode("cp1252")
    with pytest.raises(InputError, match="line 5: this is not valid UTF-8"):
        load("a.csv", content)
    assert pairs(load("a.csv", content, encoding="cp1252")) == TICKETS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            'q,a\n"two\nlines",x\nok,y\nwell, no,z\n',
            "line 5: expected 2 cells and found 3",
        ),
        ("a.csv", "q,a\nok,x\nshort\nok too,y\n", "line 3: expected 2 cells and found 1"),
        ("a.csv", 'q,a\nok,x\nfine,x\n"open,y\nmore,z\n', "line 4: a cell opens with a double"),
        ("a.csv", "q,a\nhi, you,x\nbye, now,x\n", "line 2: expected 2 cells and found 3"),
        ("a.jsonl", '{"messages": [{"role": "assistant", "tool_calls": [1]}]}', "a tool call"),
        ("a.csv", "text,text\na,b\n", "two columns called 'text'"),
        ("a.csv", "text,label\n", "has no rows"),
        ("a.csv", " \n", "is empty"),
        ("a.csv", "text,label\n,x\n,y\n", "'text' is empty"),
        ("a.csv", delimited().encode("utf-16"), "not valid UTF-8"),
        ("a.csv", ",".join(map("c{}".format, range(1001))), "limit of 1,000 columns"),
        ("a.csv", f"text,label\n{'x' * 1_000_001},y\n", "line 2: an input has 1,000,001"),
        ("a.jsonl", '{"q": "a"}\n\n{"q": }\n', "line 3: this is not valid JSON"),
        ("a.jsonl", '{"q": "a"}\n[1]\n', "line 2: expected an object"),
        ("a.json", '[\n{"q": "a"},\n]', "line 3: this is not valid JSON"),
        ("a.json", "[" * 100_000, "nested past the limit"),
        ("a.json", json.dumps({"train": RECORDS, "test": RECORDS}), r"several keys \(train, test"),
        ("a.xlsx", "text,label\n", "cannot be read as a workbook"),
        ("a.parquet", "PAR1", "save the data as"),
        ("missing.csv", None, "does not exist"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_file_is_explained(load, name, content, message):
    with pytest.raises(InputError, match=message):
        load(name, content)


def test_a_file_past_the_size_limit_is_refused_unread(load, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(600_000_000)
    with pytest.raises(InputError, match="limit for such a file is 500 MB"):
        load("huge.csv")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def test_a_workbook_is_read_as_it_is_shown(load, tmp_path):
    rows = [[], [None, "Sums"], [None, "sum", "total"], [None, "a", 51.0], [None, "b", 0.1 + 0.2]]
    workbook(tmp_path / "a.xlsx", Notes=[["Read me"]], Data=[*rows, [None, "c", "#N/A"]])
    dataset = load("a.xlsx")
    assert pairs(dataset) == [("a", "51"), ("b", "0.3")]
    assert "a.xlsx, row 6" in dataset.notes[-1]


def test_a_merged_label_applies_to_each_of_its_rows(load, tmp_path):
    book = openpyxl.Workbook()
    for row in [[], ["text", "label"], ["a", "x"], ["b"], ["c", "y"]]:
        book.active.append([None, *row])
    book.active.merge_cells("C3:C4")
    book.save(tmp_path / "a.xlsx")
    assert pairs(load("a.xlsx")) == [("a", "x"), ("b", "x"), ("c", "y")]


def test_one_of_several_tables_has_to_be_named(load, tmp_path):
    workbook(tmp_path / "a.xlsx", Old=TICKETS[:2], New=[("ticket", "queue"), *TICKETS])
    with pytest.raises(InputError, match=r"several sheets \(Old, New\)"):
        load("a.xlsx")
    assert pairs(load("a.xlsx", sheet="new")) == TICKETS


def chat(*conversations):
    return "\n".join(
        json.dumps({"messages": [{"role": role, "content": text} for role, text in turns]})
        for turns in conversations
    )


def test_a_chat_file_brings_its_own_prompt(load):
    content = chat(
        *([("system", "Route {it}."), ("user", t), ("assistant", q)] for t, q in TICKETS)
    )
    dataset = load("chat.jsonl", content, prompt="")
    assert pairs(dataset) == TICKETS
    assert [message.content for message in dataset.prompt.messages] == ["Route {{it}}.", "{input}"]
    assert load("chat.jsonl", prompt="Route: {ticket}").inputs == {"ticket": "input"}


def test_earlier_turns_of_a_chat_are_part_of_its_input(load):
    turns = [("user", "Hi"), ("assistant", "Yes?"), ("user", [{"type": "text", "text": "Refund"}])]
    assert pairs(load("chat.jsonl", chat([*turns, ("assistant", "billing")]))) == [
        ("User: Hi\nAssistant: Yes?\nUser: Refund", "billing")
    ]
