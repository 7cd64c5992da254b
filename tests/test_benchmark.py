"""The side-by-side benchmark, driven by its own commands against the simulated endpoint."""

import json
import re
from dataclasses import replace

import pytest

from benchmarks import candidates, compare, cost_goal, record, replay, report, simulated
from benchmarks.datasets import split
from benchmarks.endpoint import Server
from benchmarks.methods import Method
from benchmarks.record import Record
from benchmarks.task import Row, Task, read_label
from tests.world import QUEUES, SEED_INSTRUCTION, World


@pytest.mark.parametrize(
    ("reply", "labels", "label"),
    [
        ("**Not ironic.**", ["ironic", "not ironic"], "not ironic"),
        ("not_ironic", ["ironic", "not ironic"], "not ironic"),
        ("unironic", ["ironic", "not ironic"], None),
        ("Yes, as no party shares a state", ["No", "Yes"], "Yes"),
        ("Either yes or no", ["No", "Yes"], None),
        ('{"label": "bill_balance"}', ["balance", "bill_balance"], "bill_balance"),
        ("check_balance", ["balance", "bill_balance"], None),
        ("It is a fruit, so B", ["A", "B"], "B"),
        ("A bank has guards.\nAnswer: B", ["A", "B"], "B"),
        ("", ["A", "B"], None),
    ],
)
def test_a_reply_is_read_as_one_label_or_none(reply, labels, label):
    assert read_label(reply, labels) == label


def test_a_split_is_repeatable_and_keeps_groups_and_duplicates_to_one_side():
    rows = [Row({"text": f"{number // 5} {number}"}, "x") for number in range(600)] * 2
    groups = [row.inputs["text"].split()[0] for row in rows]
    train, test = split(rows, groups)
    assert (train, test) == split(rows, groups)
    assert (len(train), len({row.inputs["text"] for row in train + test})) == (300, 500)
    sides = [{row.inputs["text"].split()[0] for row in side} for side in (train, test)]
    assert not sides[0] & sides[1]


@pytest.fixture
def task(world):
    rows = [Row({"ticket": ticket}, queue) for ticket, queue in world.rows(80)]
    return Task("tickets", SEED_INSTRUCTION, "{ticket}", QUEUES, rows[:60], rows[60:], 10)


@pytest.fixture
def measure(world, tmp_path):
    server = Server(world.url, "none", "target", "optimizer", 4)
    return lambda task, label: compare.measure(task, Method.parse(label), 0, server, tmp_path)


def test_replies_are_graded_row_by_row(measure, task, world):
    run = measure(task, "random,examples=5")
    replies = {each["messages"][-1]["content"]: world.reply(each) for each in world.requests}
    right = [replies[task.question(row)] == row.label for row in task.test]
    assert [score == "1" for score in run.scores] == right
    assert (run.accuracy, run.illegal, run.tokens) == (sum(right) / 20, 0, 0)
    assert {len(each["messages"]) for each in world.requests} == {12}


def test_a_reply_that_is_cut_off_counts_as_illegal(measure, task):
    assert 0 < measure(replace(task, reply_tokens=1), "start").illegal < 1


@pytest.mark.parametrize(
    ("package", "method"),
    [
        ("burnish", "burnish,few_shot_count=0,max_calls=150"),
        ("gepa", "gepa,metric_calls=100"),
        ("dspy", "mipro"),
    ],
)
def test_a_search_is_counted_and_never_meets_the_test_rows(measure, task, world, package, method):
    pytest.importorskip(package)
    run = measure(task, method)
    search, scoring = world.requests[:-20], world.requests[-20:]
    assert run.calls == len(search) > 0
    # The rest went on the test rows, whose mean length is rounded down.
    assert 0 < world.tokens - run.tokens - 20 * run.prompt_tokens < 20 * 8
    assert not any(task.question(row) in json.dumps(search) for row in task.test)
    assert all(task.question(row) in json.dumps(scoring) for row in task.test)


@pytest.fixture
def command(world, tmp_path):
    folder = tmp_path / "tweeteval/irony"
    folder.mkdir(parents=True)
    (folder / "train_text.txt").write_text("".join(f"{text}\n" for text, _ in world.rows(500)))
    (folder / "train_labels.txt").write_text("0\n1\n" * 250)
    places = ["--data", tmp_path, "--results", tmp_path / "results", "--runs", tmp_path / "runs"]
    arguments = [*map(str, places), "--server", world.url, "--tasks", "irony", "--methods"]
    return lambda *methods, script=compare: script.main([*arguments, *methods])


def test_a_finished_run_is_kept_without_its_text_and_not_repeated(command, world, tmp_path):
    command("start")
    command("start")
    (line,) = (tmp_path / "results").read_text().splitlines()
    assert len(world.requests) == len(json.loads(line)["scores"]) == 200
    assert "Ticket" not in line


def test_every_candidate_of_a_run_is_scored_on_fresh_rows(command, tmp_path):
    command("burnish,stages=examples,few_shot_count=2,max_calls=110", script=candidates)
    table = list(record.read(tmp_path / "results").values())
    assert [run.method[:12] for run in table[:2]] == ["0: the start", "1: 2 class-b"]
    assert {len(run.scores) for run in table} == {candidates.ROWS}
    assert table[0].prompt_tokens < table[1].prompt_tokens


def test_a_replay_finds_the_one_candidate_that_is_always_right(tmp_path, capsys):
    path = tmp_path / "results"
    for name, scores in enumerate(["1" * 80, *["10" * 40] * 3]):
        record.append(
            Record("t", str(name), 0, scores.count("1") / 80, 0, 0, 0, scores=scores), path
        )
    replay.main(["--results", str(path), "--trials", "6"])
    printed = capsys.readouterr().out
    [possible] = re.findall(r"best gains ([\d.]+)\.", printed)
    assert set(re.findall(r"([\d.]+) in ", printed)) == {possible} != {"0.0"}


@pytest.mark.parametrize(("method", "hint"), [("mirpo", "mipro"), ("gepa,shots=3", "no option")])
def test_a_mistyped_method_stops_before_any_call(command, world, capsys, method, hint):
    with pytest.raises(SystemExit):
        command("start", method)
    assert hint in capsys.readouterr().err
    assert not world.requests


def test_a_simulated_run_reports_true_accuracy(tmp_path):
    path = tmp_path / "results"
    simulated.main(["--methods", "start", "random", "--seeds", "3", "--results", str(path)])
    start, examples = record.read(path).values()
    assert start.accuracy == pytest.approx(0.45, abs=0.002)
    assert examples.accuracy > start.accuracy


def test_the_table_averages_the_latest_runs_of_methods_that_ran_on_every_task(tmp_path, capsys):
    path, tasks = tmp_path / "results", ["domains", "hatecheck", "emotion", "snli"]
    record.append(Record("snli", "gepa", 0, 0.1, 1, 1, 1), path)
    accuracies = {"gepa": [0.6, 0.7, 0.8, 0.9], "burnish": [0.9], "start": [0.5] * 4}
    for method, figures in accuracies.items():
        for task, accuracy in zip(tasks, figures, strict=False):
            record.append(Record(task, method, 0, accuracy, 1, 2000, 1, None, 0.05, 70), path)
    report.main(["tuning", "--results", str(path)])
    assert capsys.readouterr().out.strip().splitlines()[-3:] == [
        "| `gepa` | 60.0 | 70.0 | 80.0 | 90.0 | 75.0 | +25.0 | 2,000 | 70 |",
        "| `burnish` | 90.0 | n/a | n/a | n/a | n/a | n/a | n/a | n/a |",
        "| `start`: illegal or cut off | 5.0 | 5.0 | 5.0 | 5.0 |  |  |  |  |",
    ]


class Emotions(World):
    """Right while the prompt defines sadness, and on the rows in `forgiven` even without that."""

    def __init__(self, forgiven):
        super().__init__(repeatable=True)
        self.forgiven = forgiven

    def answer(self, prompt, ticket):
        is_known = "- sadness:" in prompt or any(ticket[0] in text for text in self.forgiven)
        return "sadness" if int(ticket[1]) % 2 and is_known else "anger"


@pytest.mark.parametrize("holds_up", [True, False])
def test_a_padded_prompt_is_cut_and_then_checked_on_fresh_rows(serve, tmp_path, capsys, holds_up):
    world = serve(Emotions(forgiven=[]))
    texts = [text for text, _ in world.rows(160)]
    folder = tmp_path / "tweeteval/emotion"
    folder.mkdir(parents=True)
    (folder / "train_text.txt").write_text("\n".join(texts))
    (folder / "train_labels.txt").write_text("\n".join("03"[int(at[12]) % 2] for at in texts))
    line = f"--data {tmp_path} --runs {tmp_path} --server {world.url} --rows 130 --fresh 30"
    if not holds_up:
        given, _ = cost_goal.draw(cost_goal.parse(line.split()))
        world.forgiven = [row.inputs["tweet"] for row in given]

    status = cost_goal.main(line.split())

    figures = json.loads(capsys.readouterr().out)
    before, after = figures["request_tokens"]
    assert (figures["verdict"], status) == ("cheaper", 0 if holds_up else 1)
    assert before > 1000 > 2 * after
    assert (figures["fresh_scores"] == [1, 1]) == holds_up
