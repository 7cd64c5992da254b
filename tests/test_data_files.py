"""Files as people save them."""

import csv
import io
import json
import subprocess
import sys
from datetime import date, datetime, time, timedelta
from unicodedata import normalize

import openpyxl
import pandas
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from burnish.data.load import load_dataset, read_records
from burnish.data.task_file import make_task, read_task_file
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
    "single quotes.csv": delimited(delimiter=";", quotechar="'"),
    "all in single quotes.csv": delimited(quotechar="'", quoting=csv.QUOTE_ALL),
    "total.csv": delimited() + "Total,6\n",
    "no-break spaces.csv": delimited().replace(" ", "\N{NO-BREAK SPACE}"),
    "padded.csv": delimited([("ticket", "queue"), *((a, f"{b}\0") for a, b in TICKETS)]),
    "decomposed accents.csv": normalize("NFD", delimited()),
    "declared.csv": "sep=;\n" + delimited(delimiter=";"),
    "title.csv": "Tickets for May\n\n" + delimited(),
    "padded title.csv": "Tickets;\n;\n" + delimited(delimiter=";") + ";\n;\n",
    "blank rows.csv": delimited(lineterminator="\n\n"),
    "trailing separators.csv": delimited().replace("\n", ",\n"),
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
    with pytest.raises(InputError, match=r"line 5: this is not valid UTF-8.*--encoding"):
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
        ("a.csv", delimited().encode("utf-16")[:-1], "not valid utf-16"),
        ("a.csv", ",".join(map("c{}".format, range(1001))), "limit of 1,000 columns"),
        ("a.csv", f"text,label\n{'x' * 1_000_001},y\n", "line 2: an input has 1,000,001"),
        ("a.jsonl", '{"q": "a"}\n\n{"q": }\n', "line 3: this is not valid JSON"),
        ("a.jsonl", '{"q": "a"}\n[1]\n', "line 2: expected an object"),
        ("a.json", '[\n{"q": "a"},\n]', "line 3: this is not valid JSON"),
        ("a.json", "[" * 100_000, "nested past the limit"),
        ("a.json", json.dumps({"train": RECORDS, "test": RECORDS}), r"several keys \(train, test"),
        ("a.xlsx", "text,label\n", "cannot be read as a workbook"),
        ("a.parquet", "PAR1", "cannot be read as Parquet"),
        ("a.pkl", "x", "save the data as"),
        ("a.json", "[" * 500 + '"\\ud83d"', "nested past the limit"),
        ("missing.csv", None, "does not exist"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_file_is_explained(load, name, content, message):
    with pytest.raises(InputError, match=message):
        load(name, content)


@pytest.mark.parametrize("declared", ['sep="', "sep=\r", "sep="])
def test_a_declared_separator_that_cannot_be_one_is_passed_over(load, declared):
    assert pairs(load("a.csv", f"{declared}\n{delimited()}")) == TICKETS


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


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.11, "0%", "11%"),
        (0.125, "0.0%", "12.5%"),
        (7, "000", "007"),
        (3.1, "0.00", "3.10"),
        (2.5, "0", "3"),
        (0, "0.0#", "0.0"),
        (1234.5, "#,##0.00", "1,234.50"),
        (-1234.5, '"$"#,##0.00_);("$"#,##0.00)', "-$1,234.50"),
        (-3, "0.0;[Red]0.0", "-3.0"),
        (12.5, "#,##0.00\\ [$€-407]", "12.50 €"),
        (5550143, "000\\-0000", "555-0143"),
        (12, '0 "days"', "12 days"),
        (1500, "0.00E+00", "1500"),
        (True, "0.00", "true"),
        (date(2024, 3, 1), "mmm-yy", "Mar-24"),
        (date(2024, 3, 1), "dd/mm/yyyy", "01/03/2024"),
        (date(2024, 3, 1), "[$-409]dddd, mmmm d, yyyy;@", "Friday, March 1, 2024"),
        (date(2024, 3, 1), "mm-dd-yy", "2024-03-01"),
        (datetime(2024, 3, 1, 14, 5), "yyyy-mm-dd hh:mm", "2024-03-01 14:05"),
        (time(14, 5), "h:mm AM/PM", "2:05 PM"),
        (timedelta(hours=26, minutes=5), "[h]:mm", "26:05"),
    ],
)
def test_a_cell_means_what_its_format_shows(tmp_path, value, code, shown):
    book = openpyxl.Workbook()
    book.active["B2"], book.active["C2"], book.active["B3"] = "text", "label", "a"
    book.active["C3"] = value
    book.active["C3"].number_format = code
    book.save(tmp_path / "a.xlsx")
    assert read_records(tmp_path / "a.xlsx") == [{"text": "a", "label": shown}]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
@pytest.mark.parametrize("name", ["tabs.csv", "lines.jsonl", "array.json"])
def test_a_byte_order_mark_names_the_encoding(load, name, encoding):
    assert pairs(load(name, SAME_TICKETS[name].encode(encoding))) == TICKETS


def test_the_command_line_takes_an_encoding(tmp_path):
    data, task = tmp_path / "a.csv", tmp_path / "task.yaml"
    data.write_bytes(delimited().encode("cp1252"))
    command = [sys.executable, "-m", "burnish", "init", data, "-o", task, "--encoding", "cp1252"]
    subprocess.run(command, check=True)
    assert pairs(load_dataset(make_task(read_task_file(task)[0]))) == TICKETS


def test_parquet_keeps_nested_cells_and_class_names(load, tmp_path):
    features = {"label": {"_type": "ClassLabel", "names": ["bad", "good"]}}
    table = pyarrow.table(
        {"doc": [{"text": "a"}, {"text": "b"}, {"text": "c"}], "label": [1, 0, -1]},
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )
    parquet.write_table(table, tmp_path / "a.parquet")
    assert pairs(load("a.parquet", inputs="doc.text")) == [("a", "good"), ("b", "bad")]


def test_a_data_frame_saved_as_parquet_gives_the_same_rows(load, tmp_path):
    pandas.DataFrame(RECORDS, index=[9, 3, 4, 1, 7, 0]).to_parquet(tmp_path / "a.parquet")
    assert pairs(load("a.parquet")) == TICKETS


@pytest.mark.parametrize(
    ("last", "kept"),
    [("Total,5", 3), ("Grand total:,", 3), ("total,2", 4), ("Total,billing", 4), ("Totally,9", 4)],
)
def test_a_closing_total_is_not_an_example(load, last, kept):
    assert len(load("a.csv", f"text,count\na,1\nb,2\nc,2\n{last}\n").rows) == kept


def test_a_total_may_equal_a_label(load):
    assert len(load("a.csv", "text,spam\na,0\nb,1\nc,0\nTotal,1\n").rows) == 3


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json"])
def test_a_trailing_zero_makes_another_label(load, name):
    rows = [(f"row {n}", ["3.1", "3.10", "3.9"][n % 3]) for n in range(12)]
    records = [f'{{"text": "{text}", "version": {version}}}' for text, version in rows]
    content = {
        "a.csv": delimited([("text", "version"), *rows]),
        "a.jsonl": "\n".join(records),
        "a.json": f"[{','.join(records)}]",
    }
    assert pairs(load(name, content[name])) == rows


def test_single_quotes_are_found_below_the_first_rows(load):
    rows = [(f"It's row {n}", "x") for n in range(300)] + [("Late; it's gone", "y")]
    content = "text;label\n" + "".join(f"{text};x\n" for text, _ in rows[:-1])
    assert pairs(load("a.csv", content + "'Late; it''s gone';y\n")) == rows


def test_quotations_in_single_quotes_stay_as_written(load):
    rows = [("'Tis late", "x"), ("'Stop'", "y"), ("the boys'", "x")]
    assert pairs(load("a.csv", delimited([("text", "label"), *rows]))) == rows


def test_surrogates_in_json_become_text(load):
    content = r'{"text": "a \ud83d\ude00", "label": "x"}' + "\n"
    content += r'{"text": "b \ud83d\ude00 \ud83d", "label": "y"}'
    assert pairs(load("a.jsonl", content)) == [("a 😀", "x"), ("b 😀 \ufffd", "y")]
