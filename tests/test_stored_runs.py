"""A run folder of every released format still opens, and carries on.

The archives hold simulated runs as a release wrote them. Never write them again. In `varied.zip`,
each run has a JSON file of what that release showed and exported, and of the requests answered.
"""

import json
import os
import signal
import sqlite3
import zipfile
from contextlib import closing
from hashlib import sha256
from itertools import count
from pathlib import Path

import pytest
from langchain_openai import ChatOpenAI

import burnish
from burnish.runs.folder import FORMAT, RunFolder
from burnish.runs.run import Run
from burnish.runtime.test_reuse import note_finalist
from tests.world import World

STORED = Path(__file__).parent / "stored"
APPROVAL = {"action": "approve"}


@pytest.fixture(params=sorted(path.name for path in STORED.glob("format-*.zip")))
def runs(request, tmp_path):
    with zipfile.ZipFile(STORED / request.param) as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.fixture
def stored(tmp_path_factory):
    """Unpacks one of the varied runs, and returns it with what its release said of it."""

    def unpack(name):
        place = tmp_path_factory.mktemp("stored")
        with zipfile.ZipFile(STORED / "varied.zip") as archive:
            archive.extractall(place, [at for at in archive.namelist() if at.startswith(name)])
        return place / name, json.loads((place / f"{name}.json").read_text())

    return unpack


def assert_holds(new, old):
    """The new data has all of the old, and may have more keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == (pytest.approx(old) if isinstance(old, float) else old)


def assert_same_result(result, run):
    """Everything that the release saved, but for the wording of its summary."""
    saved = json.loads((run / "result.json").read_text())
    del saved["summary"]
    assert_holds(result.as_json(), saved)


def paid_again(world, released):
    sent = [
        json.dumps([body["model"], body["messages"]], sort_keys=True) for body in world.requests
    ]
    return {sha256(each.encode()).hexdigest()[:8] for each in sent} & set(released["requests"])


def contents(run):
    return {path.name: path.read_bytes() for path in run.iterdir() if path.name != "lock"}


def chain(prompt):
    return prompt | ChatOpenAI(model="target", max_tokens=20, max_retries=0)


def test_every_format_is_stored():
    assert all((STORED / f"format-{number}.zip").exists() for number in range(1, FORMAT + 1))


def test_a_finished_run_opens_whole(runs):
    run = runs / "finished"
    history = burnish.inspect(run)
    result = history.state.result

    assert [history.steps[0].node, history.steps[-1].node] == ["prepare", "verify"]
    assert result.formula.path
    assert len(result.pairs) == result.test_examples == 6
    assert_same_result(result, run)
    assert burnish.export(run, "messages") == (run / "prompt.json").read_text()
    assert result.pairs[0].example.text in burnish.write_report(run).read_text()


@pytest.mark.parametrize("name", ["auto", "paper", "question-last"])
def test_an_exported_prompt_file_still_loads(stored, world, name):
    run, released = stored(name)
    prompt, rows = burnish.inspect(run).state.result.prompt, World(1).examples(1)
    expected = [message.as_dict() for message in prompt.render({"ticket": rows[0]["ticket"]})]

    for form, text in released["exports"].items():
        (run.parent / form).write_text(text)
        burnish.evaluate(run.parent / form, data=rows, model="openai:target")

    assert [body["messages"] for body in world.requests] == [expected] * 3


def test_a_finished_run_can_be_started_from(runs, world):
    earlier = burnish.inspect(runs / "finished")
    rows = [{"ticket": row.text, "queue": row.answer} for row in earlier.pool.values()]
    keys = {"run": runs / "next", "settings": {"stages": []}, "progress": False}

    result = burnish.optimize(
        start_from=runs / "finished", examples=[*rows, *World(1).examples(30)], **keys
    )

    assert result.seed_prompt.messages == earlier.state.result.prompt.messages
    assert result.pairs
    assert not {pair.example.id for pair in result.pairs} & earlier.pool.keys()


def test_a_finished_runs_replies_are_still_found(runs, world):
    last = burnish.inspect(runs / "finished").steps[-1].step

    fork = burnish.fork(runs / "finished", last, run=runs / "fork", progress=False)

    assert (fork.test_examples, world.requests) == (6, [])


def test_a_waiting_run_resumes(runs, world):
    before = burnish.inspect(runs / "waiting")
    result = burnish.resume(runs / "waiting", APPROVAL, progress=False)

    assert result.finalist == before.proposal.candidate
    assert len(world.requests) == 2 * result.test_examples > 0
    assert result.usage.calls == before.usage.calls + len(world.requests)


@pytest.mark.parametrize("name", ["auto", "paper", "question-last", "judge", "labelled", "each"])
def test_a_run_shows_and_exports_what_its_release_did(stored, name):
    run, released = stored(name)
    shown = released["history"]
    for each in (shown, *shown["steps"]):
        each["best"] = each.pop("leader")
    for each in shown["candidates"]:
        del each["usage"]
    shown["candidates"][0]["stage"] = "baseline"

    history = burnish.inspect(run)

    assert_holds(history.as_json(), shown)
    assert burnish.write_report(run).exists()
    for form, text in released.get("exports", {}).items():
        assert burnish.export(run, form) == text
    if result := history.state.result:
        assert_same_result(result, run)


@pytest.mark.parametrize("name", ["auto", "judge", "labelled"])
def test_a_last_step_is_replayed_for_nothing(stored, world, name):
    run, _ = stored(name)
    history = burnish.inspect(run)

    fork = burnish.fork(run, history.step, run=run.parent / "fork", progress=False)

    assert (fork.score, world.requests) == (history.state.result.score, [])


@pytest.mark.parametrize("name", ["killed", "killed-chain", "killed-test"])
def test_a_run_that_was_killed_in_a_step_pays_for_no_reply_again(stored, world, name):
    run, released = stored(name)
    before = burnish.inspect(run)

    result = burnish.resume(run, model=chain if "chain" in name else None, progress=False)

    assert before.usage.calls >= len(released["requests"]) > before.state.spent.calls
    assert result.test_examples == 20
    assert not paid_again(world, released)
    # The call that was in flight is counted too.
    assert result.usage.calls == len(released["requests"]) + len(world.requests) + 1
    assert result.usage.calls <= before.state.setup.cap.calls


def test_a_pending_review_takes_the_decision_for_its_own_candidate(stored, world):
    run, _ = stored("each")
    waiting = burnish.inspect(run).proposal.candidate

    burnish.resume(run, {"action": "reject", "reason": "Too long."}, progress=False)

    assert burnish.inspect(run).state.candidates[waiting].objection == "Too long."


def test_the_paper_recipe_carries_on_from_any_kind_of_step(stored, world):
    run, _ = stored("paper")
    steps = {step.node: step.step for step in burnish.inspect(run).steps}
    following = {
        "score_mutations": "critique",
        "finish_round": "select_examples",
        "critique_examples": "synthesize_examples",
        "critique_again": "synthesize",
        "score_intent": "persona",
    }
    for node, expected in following.items():
        fork = burnish.fork(run, steps[node], run=run.parent / node, progress=False)
        nodes = [step.node for step in burnish.inspect(fork.run).steps[1:]]
        assert next(at for at in nodes if at not in ("review", "score", "plan")) == expected
        assert fork.test_examples == 20


def test_an_old_layout_of_examples_lasts_until_they_change(stored):
    candidates = burnish.inspect(stored("question-last")[0]).state.candidates
    prompt = next(each.prompt for each in candidates if each.prompt.examples)

    assert prompt.but(constants=()).messages == prompt.messages
    assert prompt.with_examples([]).messages == list(prompt.source)


def test_a_finalist_that_was_tested_is_remembered(stored):
    with Run.open(RunFolder(stored("auto")[0])) as run:
        state = run.state
        assert not note_finalist(run.store, state.setup.run_id, state.best.prompts)
    with Run.open(RunFolder(stored("auto")[0])) as run:
        assert note_finalist(run.store, state.setup.run_id, state.baseline.prompts)


def upgrade_until_killed(run, statement):
    """Open the run in a child that dies at one of its SQL writes. Say whether it died."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return bool(status)
    connect, writes = sqlite3.connect, count()

    def trace(sql):
        if sql.split()[0] in ("INSERT", "UPDATE", "COMMIT") and next(writes) == statement:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*words, **options):
        database = connect(*words, **options)
        database.set_trace_callback(trace)
        return database

    sqlite3.connect, status = traced, 1
    try:
        burnish.inspect(run)
        status = 0
    finally:
        os._exit(status)


def test_an_upgrade_can_be_killed_at_any_write(stored):
    expected = burnish.inspect(stored("each")[0]).as_json()
    # The last writes swap the checkpoints, so every one of those is tried.
    low, high = 0, 256
    while high - low > 1:
        middle = (low + high) // 2
        died = upgrade_until_killed(stored("each")[0], middle)
        low, high = (middle, high) if died else (low, middle)

    for statement in {*range(0, low, 9), *range(low - 6, low + 1)}:
        run, _ = stored("each")
        assert upgrade_until_killed(run, statement)
        assert burnish.inspect(run).as_json() == expected


def test_an_upgrade_that_only_lacks_its_manifest_is_finished_and_keeps_the_old_steps(stored):
    run, _ = stored("each")
    manifest = (run / "run.json").read_text()
    expected = burnish.inspect(run)
    (run / "run.json").write_text(manifest)

    assert burnish.inspect(run).as_json() == expected.as_json()
    assert RunFolder(run).manifest.format == FORMAT
    with closing(sqlite3.connect(run / "checkpoints.sqlite")) as database:
        [(kept,)] = database.execute("SELECT count(*) FROM checkpoints")
    assert kept == 2 * len(expected.steps)


def test_an_old_run_that_is_in_use_is_read_and_left_alone(stored):
    run, _ = stored("killed")
    before = contents(run)
    with RunFolder(run).locked():
        assert burnish.inspect(run).status == "unfinished"
        with pytest.raises(burnish.InputError, match="Another process"):
            burnish.resume(run)
    assert contents(run) == before


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_read_only_folder_is_inspected_exported_and_forked(stored, world, monkeypatch, upgraded):
    run, released = stored("auto")
    if upgraded:
        burnish.inspect(run)
    before, access = contents(run), os.access
    for path in [*run.iterdir(), run]:
        path.chmod(0o500)
    if os.geteuid() == 0:  # No permission binds root.
        monkeypatch.setattr(os, "access", lambda path, mode: path != run and access(path, mode))

    last = burnish.inspect(run).step
    fork = burnish.fork(run, last, run=run.parent / "fork", progress=False)

    assert burnish.export(run) == released["exports"]["text"] == fork.prompt.text
    assert contents(run) == before
    run.chmod(0o700)
