"""The commands, run in this process with their output piped."""

import csv
import json
import re
import shlex
import unicodedata
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import burnish
from burnish.cli.app import run
from burnish.cli.live import duration, time_left
from burnish.report.figures import points
from burnish.report.wording import printable
from tests.world import World, completion

MODELS = "--model openai:target --optimizer openai:optimizer"
OPTIMIZE = f"optimize task.yaml {MODELS} --max-calls 120 --run run"
WITH_EXAMPLES = f"{OPTIMIZE} --set stages=examples"
COMMANDS = [
    "init",
    "optimize",
    "resume",
    "inspect",
    "fork",
    "evaluate",
    "compare",
    "grade",
    "export",
    "report",
]
HOSTILE = "[red]x[/blue] :smile: \x1b]0;title\x07 \x9b2J \u202eup"
SPELLED_OUT = r"[red]x[/blue] :smile: \x1b]0;title\x07 \x9b2J \u202eup"


def acts_on_a_terminal(text):
    directions = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
    return [
        character
        for character in text.replace("\n", "").replace("\t", "")
        if unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(character) in directions
    ]


def facts(text):
    """The lines of output that are a label and its text."""
    return dict(re.findall(r"^(\w+(?: on| out)?)  +(.*)$", text, re.MULTILINE))


def change_task(**keys):
    task = Path("task.yaml")
    task.write_text(json.dumps(json.loads(task.read_text()) | keys))


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line, *more, status=0):
        returned = run([*shlex.split(line.removeprefix("burnish ")), *more])
        out, err = capsys.readouterr()
        assert returned == status, out + err
        return SimpleNamespace(out=out, err=err)

    return call


@pytest.fixture
def world(serve, tmp_path):
    world = serve(World(repeatable=True, untaught=0.1))
    world.write_task(tmp_path)
    return world


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_has_examples_whose_options_exist(cli, name):
    examples = re.findall(r"^ burnish (\w+) (.*)", cli(f"{name} --help").out, re.MULTILINE)
    assert examples
    for command, arguments in examples:
        offered = cli(f"{command} --help").out.split("Examples  ")[0]
        assert all(f"{option} " in offered for option in re.findall(r"--[\w-]+", arguments))


def test_version(cli):
    assert re.fullmatch(r"burnish \d+\.\d+\S*\n", cli("--version").out)


def test_dry_run_needs_no_key_and_never_prices_the_unknown_at_zero(cli, tmp_path):
    World().write_task(tmp_path)
    plan = json.loads(cli(f"{OPTIMIZE} --dry-run --json").out)
    assert (plan["examples"], plan["inputs"], plan["answer"]) == (200, ["ticket"], "queue")
    assert (plan["metric"], len(plan["labels"]), plan["estimate"]["cost"]) == ("choice", 6, None)

    shown = facts(cli(f"{OPTIMIZE} --dry-run").out)
    assert (shown["Inputs"], shown["Answer"], shown["Cap"]) == ("ticket", "queue", "120 calls")
    assert "cost unknown" in shown["Estimate"]
    assert "$0.0" in facts(cli(f"{OPTIMIZE} --dry-run --price 1,2").out)["Estimate"]
    assert not Path("run").exists()


def test_a_run_shows_its_plan_then_its_evidence_and_commands_that_work(cli, world):
    ran = cli(WITH_EXAMPLES.replace("--run run", "--run 'my run'"))
    result = burnish.inspect("my run").state.result
    assert ran.err.index("120 calls") < ran.err.index("Scoring the starting prompt")
    assert "Testing on held-out rows" in ran.err
    assert ran.out.startswith(result.summary + "\n")
    assert re.search(f"Score +{result.seed_score:.1%} +{result.score:.1%}\n", ran.out)
    assert re.search(f"Wrong +{result.before.errors.wrong} +\\d+\n", ran.out)
    assert "between {} and {} points".format(*map(points, result.gain_interval)) in ran.out
    assert result.prompt.examples[0].text in ran.out
    assert not acts_on_a_terminal(ran.out + ran.err)

    shown = facts(ran.out)
    assert shown["Spent"].startswith(f"{len(world.requests)} calls")
    assert Path(shown["Report"]).is_file()
    [export] = re.findall(r"(?m)^burnish export .*", ran.out)
    assert cli(export).out == result.prompts["prompt"]
    assert json.loads(cli("export 'my run' --format messages").out) == result.messages
    assert "Timeline" in cli("inspect 'my run'").out
    assert "on 5 rows" in cli("evaluate 'my run' --data tickets.csv --max-rows 5").out

    Path(shown["Report"]).unlink()
    assert Path(cli("report 'my run'").out.strip()).is_file()


def test_json_is_alone_on_standard_output_even_if_a_metric_prints(cli, world):
    Path("m.py").write_text("def same(reply, gold):\n    print('noise')\n    return reply == gold")
    ran = cli(f"{OPTIMIZE} --metric m.py:same --json")
    result = json.loads(ran.out)
    assert "noise" in ran.err
    assert (result["status"], result["usage"]["calls"]) == ("finished", len(world.requests))
    assert {"verdict", "seed_score", "score", "gain_interval", "messages"} < result.keys()


def test_set_changes_settings_and_merges_options_in_a_run_and_its_fork(cli, world):
    change_task(model_options={"temperature": 0.5}, settings={"block_size": 4, "few_shot_count": 2})
    changes = "skip=framing,formula few_shot_count=null repeat=false model_options.max_tokens=16"
    cli(OPTIMIZE, *(f"--set={change}" for change in changes.split()))
    recipe = burnish.inspect("run").state.recipe
    assert (recipe.skip, recipe.few_shot_count) == (("framing", "formula"), None)
    assert (recipe.repeat, recipe.block_size) == (False, 4)
    assert (world.requests[0]["temperature"], world.requests[0]["max_completion_tokens"]) == (
        0.5,
        16,
    )

    cli("fork run --step 1 --run other --set model_options.top_p=0.9 --set few_shot_count=0")
    setup = burnish.inspect("other").state.setup
    options = setup.endpoints["model"].options
    assert (options.temperature, options.max_tokens, options.top_p) == (0.5, 16, 0.9)
    assert (setup.recipe.block_size, setup.recipe.few_shot_count) == (4, 0)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        (f"optimize absent.yaml {MODELS}", "absent.yaml"),
        (f"{OPTIMIZE} --data absent.csv", "absent.csv"),
        (f"{OPTIMIZE} --answer qeue", "'queue'"),
        (f"{OPTIMIZE} --model nobody:x", "provider:name"),
        ("optimize task.yaml", "--model"),
        (f"{OPTIMIZE} --set few_shot=1", "few_shot_count"),
        (f"{OPTIMIZE} --set repeat", "SETTING=VALUE"),
        (f"{OPTIMIZE} --set options.top_p=1", "model_options.NAME"),
        (f"{OPTIMIZE} --max-calls many", "--max-calls"),
        (f"{OPTIMIZE} --max-call 5", "burnish optimize --help"),
        ("optimise", "optimize"),
        ("resume . --json", "not a run folder"),
        ("resume run --approve --reject no", "only one"),
        ("resume run --edit absent.txt", "absent.txt"),
        ("evaluate run --data tickets.csv --min-score 80", "--min-score"),
    ],
)
def test_bad_input_gets_short_advice_before_any_call(cli, world, line, advice):
    ran = cli(line, status=2)
    assert advice in ran.err
    assert len(ran.err.splitlines()) <= 2
    assert (ran.out, world.requests, Path("run").exists()) == ("", [], False)


def test_a_missing_key_is_named(cli, world, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert "OPENAI_API_KEY" in cli(OPTIMIZE, status=2).err


def test_a_provider_failure_prints_the_command_that_finishes_the_run(cli, world):
    refusal = 401, {"error": {"message": HOSTILE}}, {}
    world.fault = lambda number, body: refusal if number > 20 else None
    failed = cli(f"{OPTIMIZE} --json", status=4)
    assert (failed.out, acts_on_a_terminal(failed.err)) == ("", [])
    assert "[red]x[/blue] :smile:" in failed.err
    assert facts(cli("inspect run").out)["Status"] == "unfinished"

    world.fault = None
    resumed = cli(facts(failed.err)["Carry on"], "--max-calls", "130", "--json")
    assert json.loads(resumed.out)["status"] == "finished"
    assert facts(resumed.err)["Cap"] == "130 calls"


def test_a_folder_that_cannot_be_written_is_status_4(cli, world):
    assert "Cannot use" in cli(f"{OPTIMIZE} --run tickets.csv/run", status=4).err


def test_a_review_waits_for_resume_and_a_refused_edit_keeps_waiting(cli, world):
    waiting = cli(f"{OPTIMIZE} --max-calls 200 --review each --set stages=refine", status=3)
    proposal, choices = burnish.inspect("run").proposal, facts(waiting.out)
    assert choices["Critique"] == proposal.critique.splitlines()[0]
    assert f"starting prompt {proposal.scores['seed']:.1%}" in choices["Scores"]
    assert f"\n+ {proposal.editable.splitlines()[-1]}\n" in waiting.out

    Path("FILE").write_text("Route {something}.")
    refused = cli(choices["Edit"], status=3)
    assert burnish.inspect("run").proposal.problem in refused.out
    assert "'ticket'" in json.loads(cli("resume run --json", status=3).out)["proposal"]["problem"]

    cli(choices["Reject"], status=3)
    assert burnish.inspect("run").state.objections == ["REASON"]

    mine = " ".join(f"{topic} goes to {queue}." for topic, queue in world.table.items())
    Path("FILE").write_text(mine, encoding="utf-8-sig")
    cli(choices["Edit"], status=3)
    assert burnish.inspect("run").state.best.prompt.editable_text == mine + "\n\n{ticket}"
    while burnish.inspect("run").proposal.kind != "finalist":
        cli(choices["Approve"], status=3)
    assert "The new prompt is better" in cli(choices["Approve"]).out


def test_inspect_shows_any_step_and_no_test_row(cli, world):
    cli(WITH_EXAMPLES)
    history = burnish.inspect("run")
    latest, as_json = cli("inspect run").out, cli("inspect run --json").out
    assert [step["node"] for step in json.loads(as_json)["steps"]][-1] == "verify"
    assert all(re.search(f"{step.step} .* {step.node} ", latest) for step in history.steps)
    assert f"+ {history.state.best.prompt.examples[0].text}\n" in latest
    held_out = [pair.example.text for pair in history.state.result.pairs]
    assert held_out and not [text for text in held_out if text in latest + as_json]

    early = cli("inspect run --step 1").out
    assert "Candidate 0" in early
    assert "Candidate 1" not in early
    assert "steps 0 to" in cli("inspect run --step 999", status=2).err


def test_the_formula_study_is_tabled(cli, world):
    change_task(
        recipe="formula",
        formula={"baselines": {"courteous": ["polite"]}},
        settings={"dev_size": 6, "test_size": 6, "shot_draws": 2},
        answer_format="Reply with one word.",
    )
    out = cli(f"optimize task.yaml {MODELS} --run run").out
    study = burnish.inspect("run").state.result.formula
    for trial in study.path[0].trials:
        assert re.search(f"^{trial.feature} +\\D*{abs(100 * trial.effect):.1f}", out, re.MULTILINE)
    assert all(f"-> {feature}" in out for feature in study.selected)
    assert facts(out)["Left out"] == f"format: {study.left_out['format']}"
    assert all(re.search(f"{each.name}[ *]+{each.mean:.1%}", out) for each in study.shots)
    assert re.search(f"courteous +{study.baselines[0].score:.1%} +polite", out)


def test_a_description_alone_is_called_unmeasured(cli, world):
    ran = cli(f"optimize --description 'Route a ticket.' {MODELS} --max-calls 120")
    assert "writes examples" in facts(ran.err)["Answer"]
    assert facts(ran.out)["Verdict"] == "unmeasured"
    assert "Before" not in ran.out


def test_evaluate_fails_only_below_the_minimum(cli, world):
    Path("prompt.txt").write_text("Route it.\n\n{ticket}")
    line = "evaluate prompt.txt --data tickets.csv --model openai:target --max-rows 20"
    scored = json.loads(cli(f"{line} --json").out)
    assert len(scored["rows"]) == len(world.requests) == 20
    assert f"Scored {scored['score']:.1%}" in cli(f"{line} --min-score {scored['score']}").out
    failed = cli(f"{line} --min-score {scored['score'] + 0.01} --json", status=1)
    assert json.loads(failed.out)["score"] == scored["score"]
    assert "below --min-score" in failed.err


def test_grade_shows_what_was_extracted(cli):
    rows = [{"reply": "So **1,200** km.", "gold": "1200"}, {"reply": "8", "gold": "7"}]
    Path("replies.json").write_text(json.dumps(rows))
    graded = json.loads(cli("grade replies.json --metric number --json").out)
    assert [(row["answer"], row["score"]) for row in graded["rows"]] == [("1200", 1), ("8", 0)]
    assert re.search("0.00 +8 +7 ", cli("grade replies.json --metric number").out)


def test_init_writes_a_task_that_runs_and_overwrites_nothing(cli, world):
    mine = Path("task.yaml").read_text()
    assert "--output" in cli("init tickets.csv", status=2).err
    assert Path("task.yaml").read_text() == mine
    check = facts(cli("init tickets.csv --output new.yaml").out)["Then"]
    assert facts(cli(check.replace("SPEC", "openai:target")).out)["Answer"] == "queue"


def test_text_from_data_models_and_file_names_stays_text_but_exports_exactly(cli, world):
    with Path("tickets.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(f"{ticket} {HOSTILE}", queue) for ticket, queue in world.rows(60)]
        csv.writer(file).writerows([("ticket", "queue"), *rows])
    prompt = f"Route\tthis, café. {HOSTILE}  \r\n\n{{ticket}}"
    ran = cli(OPTIMIZE, "--prompt", prompt, "--run", HOSTILE)
    inspected = cli("inspect", HOSTILE).out
    assert cli("export", HOSTILE).out == burnish.export(HOSTILE)
    assert f"Route\tthis, café. {HOSTILE}" in burnish.export(HOSTILE)

    world.fault = lambda _, body: (200, completion(body, HOSTILE, 1, 1), {})
    evaluate = "evaluate --data tickets.csv --metric exact --max-rows 2"
    outputs = [
        ran.out,
        ran.err,
        inspected,
        cli(evaluate, HOSTILE).out,
        cli("report", HOSTILE).out,
        cli("init", HOSTILE + ".csv", status=2).err,
    ]
    assert all(SPELLED_OUT[:19] in output for output in outputs)
    outputs += [cli(evaluate, HOSTILE, "--json").out, cli("report run", HOSTILE, status=2).err]
    assert not acts_on_a_terminal("".join(outputs))
    assert SPELLED_OUT in ran.out


def test_an_emoji_written_as_a_surrogate_pair_reaches_the_model(cli, world):
    change_task(prompt="Route it 😀\n\n{ticket}", description="Routing 😀", keep=["😀"])
    assert r"\ud83d\ude00" in Path("task.yaml").read_text()
    cli(OPTIMIZE)
    assert "Route it 😀" in world.requests[0]["messages"][0]["content"]
    assert "😀" in cli("export run").out


def test_python_callers_get_the_same_plain_lines(world, tmp_path, capsys):
    models = {"model": "openai:target", "optimizer": "openai:optimizer"}
    burnish.optimize(tmp_path / "task.yaml", max_calls=120, run=tmp_path / "a\x1b[2J", **models)
    out, err = capsys.readouterr()
    assert (out, facts(err)["Cap"], acts_on_a_terminal(err)) == ("", "120 calls", [])
    assert err.count("Testing on held-out rows") == 1


@settings(derandomize=True, max_examples=200)
@given(st.text(st.characters(categories=["Cc", "Cf", "Cs", "Z", "L"])))
def test_printable_removes_every_control_and_nothing_else(text):
    assert not acts_on_a_terminal(printable(text))
    assert (printable(text) == text) == (not acts_on_a_terminal(text))


def test_time_left_goes_by_the_pace_since_resuming():
    assert time_left(10, 0.5, 0.6) == pytest.approx(40)
    assert time_left(10, 0.5, 0.5) is None
    assert [duration(seconds) for seconds in (40, 150, 3700)] == ["40 s", "2 min", "1 h 2 min"]
