"""`compare`, and the gates of `compare` and `evaluate`."""

import csv
import json
import os
import re
import shlex
import subprocess
import sys
from html import unescape
from pathlib import Path

import pytest
import yaml
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI

import burnish
from burnish.cli.app import run
from tests import desk
from tests.world import SEED_INSTRUCTION, TOPICS, World, completion, text_of

PLAIN = SEED_INSTRUCTION + "\n\n{ticket}"
ROOT = Path(__file__).parent.parent
MODEL = "openai:target"


def taught(world):
    rules = " ".join(f"{topic} goes to {queue}." for topic, queue in world.table.items())
    return f"{SEED_INSTRUCTION} {rules}\n\n{{ticket}}"


def write_rows(name, rows):
    with Path(name).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def silent(when):
    return lambda number, body: when(number, body) and (200, completion(body, "", 9, 0), {})


@pytest.fixture
def cli(world, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plain.txt").write_text(PLAIN)
    Path("taught.txt").write_text(taught(world))
    write_rows("rows.csv", world.examples(40))

    def call(line, status=0):
        returned = run([*shlex.split(line), "--data", "rows.csv", "--model", MODEL])
        printed = capsys.readouterr()
        assert returned == status, printed
        return printed

    return call


def test_the_verdict_is_on_b_and_only_worse_fails_the_gate(cli, world):
    better = json.loads(cli("compare plain.txt taught.txt --fail-if-worse --json").out)
    low, high = better["difference_interval"]
    assert better["verdict"] == "better"
    assert 0 < low < better["scores"][1] - better["scores"][0] < high
    assert better["cost_ratio"] > 3
    assert [row["b"]["inputs"]["ticket"] for row in better["rows"]] == [
        ticket for ticket, _ in world.rows(40)
    ]
    worse = cli("compare taught.txt plain.txt --fail-if-worse", status=1)
    assert "B is worse" in worse.out
    assert "Rows that differ" in worse.out
    assert "B is worse" in cli("compare taught.txt plain.txt").out


def test_a_tie_is_equivalent_only_on_enough_rows(world):
    def verdict(rows):
        return burnish.compare(PLAIN, PLAIN, data=world.examples(rows), model=MODEL).verdict

    assert (verdict(15), verdict(80)) == ("unclear", "equivalent")


def test_the_prompts_take_turns_and_a_silent_row_is_dropped_for_both(world):
    rows = world.examples(12)
    lost = rows[3]["ticket"]
    world.fault = silent(lambda _, body: lost in str(body) and "goes to" in str(body))
    keys = {"data": rows, "model": MODEL, "concurrency": 1}
    comparison = burnish.compare(PLAIN, taught(world), fail_if_worse=True, **keys)

    assert ["goes to" in str(body) for body in world.requests[:2]] == [False, True]
    assert [row.a.text for row in comparison.rows] == [
        row["ticket"] for row in rows if row["ticket"] != lost
    ]
    assert comparison.failures == ["1 row could not be paid for or graded."]


def test_one_prompt_on_two_models_shares_one_cap_and_prices_each(world):
    def always_amber(_, body):
        return body["model"] == "small" and (200, completion(body, "amber", 200, 2), {})

    world.fault = always_amber
    keys = {"model": MODEL, "model_b": "openai:small", "price": "10,10", "price_b": "1,1"}
    comparison = burnish.compare(taught(world), data=world.examples(60), max_calls=50, **keys)

    assert comparison.verdict == "worse"
    assert (len(comparison.rows), len(world.requests)) == (25, 50)
    assert comparison.cost_ratio == pytest.approx(0.1, rel=0.2)


def test_two_objects_with_one_name_never_share_replies(world):
    rows = world.examples(5)
    a, b = ChatOpenAI(model="target"), ChatOpenAI(model="target", extra_body={"tuned": True})
    burnish.compare(PLAIN, data=rows, model=a, model_b=b)
    assert sorted("tuned" in body for body in world.requests) == [False] * 5 + [True] * 5


def test_a_template_may_read_other_columns_than_its_rival(world):
    rows = [row | {"site": f"site {at}"} for at, row in enumerate(world.examples(6))]
    template = ChatPromptTemplate([("system", "You are at {site}."), ("user", "{ticket}")])
    comparison = burnish.compare(PLAIN, template, data=rows, model=MODEL, answer="queue")
    assert [row.b.inputs["site"] for row in comparison.rows] == [row["site"] for row in rows]
    assert all(row.a.inputs == {"ticket": row.b.inputs["ticket"]} for row in comparison.rows)


def test_copies_of_a_row_are_no_further_evidence(world):
    rows = [
        row | {"ticket": row["ticket"] + "!" * n} for row in world.examples(3) for n in range(9)
    ]
    assert len(burnish.compare(PLAIN, taught(world), data=rows, model=MODEL).rows) == 3
    evaluation = burnish.evaluate(taught(world), data=rows, model=MODEL)
    assert len(evaluation.rows) == 27
    assert evaluation.score_interval[0] < 0.6


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare plain.txt runs/frist", "runs/frist"),
        ("compare plain.txt", "--model-b"),
        ("compare plain.txt taught.txt --margin 5", "between 0 and 1"),
        ("compare plain.txt taught.txt --html rows.csv", "must end in .html"),
        ("compare plain.txt taught.txt --html none/page.html", "folder exists"),
        ("compare plain.txt taught.txt --fail-if-worse --max-calls 79", "--max-calls 80"),
        ("evaluate plain.txt --min-score 0 --max-calls 39", "--max-calls 40"),
    ],
)
def test_bad_input_and_a_cap_that_is_too_small_for_a_gate_cost_nothing(line, message, cli, world):
    assert message in cli(line, status=2).err
    assert not world.requests


def test_a_job_past_the_default_cap_asks_for_one(world):
    with pytest.raises(burnish.InputError, match=r"default cap.*--max-tokens"):
        burnish.evaluate("Be careful. " * 4000 + PLAIN, data=world.examples(200), model=MODEL)
    assert not world.requests


def test_a_sample_that_a_cap_cuts_short_is_not_the_top_of_the_file(world):
    rows = world.examples(200)
    evaluation = burnish.evaluate(PLAIN, data=rows, model=MODEL, max_calls=20)
    places = [[each["ticket"] for each in rows].index(row.text) for row in evaluation.rows]
    assert len(places) == 20
    assert 5 <= sum(place >= 100 for place in places) <= 15


def test_a_gate_fails_if_the_cap_runs_out_against_the_estimate(cli, world):
    world.fault = lambda _, body: (200, completion(body, "amber", 900, 1), {})
    failed = cli("evaluate plain.txt --min-score 0 --max-tokens 20000", status=1)
    assert "could not be paid for" in failed.err


def test_no_prompt_is_scored_on_a_row_that_it_shows_even_masked(world):
    rows = world.examples(10)
    rows[1]["ticket"] += " Write to ann@example.com about it."
    shown = [f"{row['ticket']} -> {row['queue']}\n" for row in rows[:2]]
    prompt = "".join(shown).replace("ann@example.com", "[EMAIL]") + PLAIN
    others = [row["ticket"] for row in rows[2:]]
    rows.append(rows[0] | {"ticket": f"{rows[0]['ticket']} Any news?"})

    assert [row.text for row in burnish.evaluate(prompt, data=rows, model=MODEL).rows] == others
    assert [r.a.text for r in burnish.compare(PLAIN, prompt, data=rows, model=MODEL).rows] == others


def test_a_runs_searched_rows_are_counted_and_pass_no_gate(world, optimize):
    result = optimize(world, 60, settings={"stages": ["examples"], "repeat": False})
    rows = world.examples(60)
    held_out = {pair.example.text for pair in result.pairs}

    ungated = burnish.evaluate(result.run, data=rows)
    assert len(ungated.rows) == 60 - result.rows_shown < 60
    assert f"search used {len(ungated.rows) - len(held_out)} of these" in ungated.notes[-1]
    assert {
        row.text for row in burnish.evaluate(result.run, data=rows, min_score=0).rows
    } == held_out
    assert {row.a.text for row in burnish.compare(PLAIN, result.run, data=rows).rows} == held_out


def test_pinned_cases_gate_both_commands_and_count_toward_no_score(cli, world):
    rows = burnish.compare(PLAIN, taught(world), data="rows.csv", model=MODEL).differing
    write_rows("pinned.csv", [{"ticket": rows[-1].a.text, "queue": rows[-1].a.gold}])

    passed = json.loads(cli("evaluate taught.txt --pinned pinned.csv --json").out)
    assert (len(passed["rows"]), len(passed["pinned"])) == (39, 1)
    assert "Pinned cases that fail" in cli("evaluate plain.txt --pinned pinned.csv", status=1).out
    assert "1 fixed" in cli("compare plain.txt taught.txt --pinned pinned.csv").out
    broken = cli("compare taught.txt plain.txt --pinned pinned.csv --html page.html", status=1)
    assert "B breaks 1 of 1 pinned cases" in broken.err
    assert "Broken: 1" in Path("page.html").read_text()


def test_the_manuals_ci_step_fails_a_worse_prompt(cli, world, monkeypatch):
    page = (ROOT / "docs" / "after-the-first-run.md").read_text()
    [step] = yaml.safe_load(re.search(r"(?ms)^```yaml\n(- name: .*?)^```", page)[1])
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    # The world answers tickets under one name, and the step needs a model with a known price.
    world.fault = lambda _, body: body.update(model="target")
    write_rows("pinned.csv", World(1).examples(2))
    repository = (
        "git init -qb main && git remote add origin . && cp taught.txt prompt.txt && git add . && "
        "git -c user.name=Test -c user.email=test@example.com commit -qm Start"
    )
    subprocess.run(["bash", "-ec", repository], check=True)

    def check(prompt):
        Path("prompt.txt").write_text(prompt)
        return subprocess.run(["bash", "-ec", step["run"]], capture_output=True, text=True)

    assert check(taught(world)).returncode == 0
    failed = check(PLAIN)
    assert (failed.returncode, "B is worse than A." in failed.stderr) == (1, True)
    assert "B is worse" in Path("comparison.html").read_text()


def test_a_run_alone_is_compared_with_its_start(samples, serve):
    serve(desk.Desk())
    fresh = desk.rows(40, seed=1)
    scores = burnish.compare(samples.app, data=fresh).scores
    assert scores[0] < scores[1] == 1

    world = serve(World(repeatable=True))
    old, new = burnish.compare(samples.moved, data=world.examples(8)).sides
    assert (old.model, new.model) == ("openai:large", "openai:small")
    assert old.cost_per_call > 5 * new.cost_per_call

    with pytest.raises(burnish.InputError, match="kept its starting prompt"):
        burnish.compare(samples.unchanged, data=world.examples(8))


def test_the_page_keeps_users_text_as_text(world, tmp_path):
    markup = "</div><script>alert(1)</script>"
    rows = [row | {"ticket": f"{row['ticket']} {markup}"} for row in world.examples(12)]
    page = tmp_path / "page.html"
    comparison = burnish.compare(PLAIN, markup + taught(world), data=rows, model=MODEL, html=page)

    assert "<script>alert" not in page.read_text()
    assert comparison.summary in unescape(page.read_text())
    assert unescape(page.read_text()).count(markup) == len(comparison.rows) + 1


def test_one_judge_grades_both_models(serve):
    world = serve(World(repeatable=True))
    rows = [{"ticket": f"What about the {topic}?"} for topic in TOPICS[:4]]
    keys = {"model": MODEL, "model_b": "openai:small", "rubric": "Names a queue.", "answer": "none"}
    burnish.compare(PLAIN, data=rows, **keys)
    judging = [body for body in world.requests if "Names a queue." in text_of(body["messages"][0])]
    assert [body["model"] for body in judging] == ["target"] * 8


def test_grade_takes_tool_calls_no_call_and_fields(tmp_path):
    def scores(rows, *metric, **keys):
        (tmp_path / "replies.json").write_text(json.dumps(rows))
        return [row.score for row in burnish.grade(tmp_path / "replies.json", *metric, **keys).rows]

    calls = [{"name": "search", "args": {"for": "x"}}, {"name": "stop", "args": {}}]
    pairs = [(calls, calls), (calls[:1], calls), ("Hello there.", []), (calls, [])]
    assert scores([{"reply": reply, "gold": gold} for reply, gold in pairs]) == [1, 0, 1, 0]
    assert scores([{"reply": "b", "gold": ["a", "b"]}], "exact") == [1]
    record = [{"reply": '{"a": 1, "b": 2}', "gold": {"a": 1, "b": 3}}]
    assert (scores(record), scores(record, fields="a")) == ([0.5], [1])
