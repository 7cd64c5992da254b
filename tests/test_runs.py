"""The run folder: resuming, inspecting, forking and exporting."""

import json
import random
import re
import resource
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
import threading
from contextlib import closing
from itertools import product
from pathlib import Path

import pytest
from langchain_core.runnables import RunnableLambda

import burnish
from burnish.runs.folder import RunFolder
from burnish.runs.run import THREAD, Run
from tests.conftest import KEY, MODELS
from tests.world import World

ROWS = 60


def command(*words):
    return [sys.executable, "-m", "burnish", *map(str, words), "--json"]


def start(world, folder, *flags):
    models = ["--model", MODELS["model"], "--optimizer", MODELS["optimizer"]]
    return command(
        "optimize", world.write_task(folder, ROWS), *models, "--run", folder / "run", *flags
    )


def test_a_killed_run_resumes_to_the_same_result_paying_again_only_for_calls_in_flight(
    serve, optimize, tmp_path
):
    unbroken = optimize(serve(World(repeatable=True)), ROWS, concurrency=4)
    moments = sorted(random.Random(0).sample(range(1, unbroken.usage.calls), 2))

    def kill(number, _):
        if number in moments:
            process.kill()

    world = serve(World(repeatable=True, fault=kill))
    words, kills = start(world, tmp_path, "--concurrency", 4), 0
    while (process := subprocess.Popen(words, stdout=subprocess.DEVNULL)).wait():
        assert process.returncode == -signal.SIGKILL
        words, kills = command("resume", tmp_path / "run"), kills + 1
    result = burnish.resume(tmp_path / "run", progress=False)

    assert kills
    assert (result.messages, result.pairs) == (unbroken.messages, unbroken.pairs)
    assert len(world.requests) <= result.usage.calls <= unbroken.usage.calls + 4 * kills


def test_a_full_disk_stops_the_run_and_loses_nothing(world, optimize, tmp_path):
    def shrink_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    stopped = subprocess.run(start(world, tmp_path), preexec_fn=shrink_disk, capture_output=True)

    assert stopped.returncode == 4
    assert b"Traceback" not in stopped.stderr
    assert burnish.resume(tmp_path / "run", progress=False).pairs == optimize(world, ROWS).pairs


def test_a_run_under_way_can_be_inspected_but_not_joined(serve, optimize, tmp_path):
    reached, released = threading.Event(), threading.Event()

    def hold(number, _):
        if number == 30:
            reached.set()
            released.wait(60)

    world = serve(World(fault=hold))
    keys = {"run": tmp_path / "run", "max_calls": 120}
    running = threading.Thread(target=optimize, args=[world], kwargs=keys)
    running.start()
    try:
        assert reached.wait(60)
        history = burnish.inspect(tmp_path / "run")
        with pytest.raises(burnish.InputError, match="Another process"):
            burnish.resume(tmp_path / "run")
    finally:
        released.set()
        running.join()

    assert history.status == "unfinished"
    assert history.steps[0].node == "prepare"
    assert history.usage.calls >= 8


def test_a_run_folder_is_private_self_contained_and_never_overwritten(world, optimize, tmp_path):
    run = tmp_path / "run"
    task = world.write_task(tmp_path)
    waiting = burnish.optimize(task, run=run, review="final", max_calls=120, **MODELS)
    with pytest.raises(burnish.InputError, match="exists already"):
        optimize(world, run=run)
    (tmp_path / "tickets.csv").unlink()
    moved = run.rename(tmp_path / "moved")
    result = burnish.resume(moved, {"action": "approve"}, max_calls=200)

    assert result.usage.calls == len(world.requests) > waiting.usage.calls
    assert burnish.inspect(moved).state.setup.cap.calls == 200
    assert (moved / ".gitignore").read_text() == "*\n"
    for path in [moved, *moved.iterdir()]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
        assert path.is_dir() or KEY.encode() not in path.read_bytes()


def test_a_cap_cannot_be_lowered_below_what_is_spent(world, optimize):
    waiting = optimize(world, review="final", max_calls=120)

    with pytest.raises(burnish.InputError, match="already spent"):
        burnish.resume(waiting.run, max_calls=5)


def test_a_newer_format_and_a_stray_folder_are_refused(tmp_path):
    with pytest.raises(burnish.InputError, match="not a run folder"):
        burnish.inspect(tmp_path)
    assert not list(tmp_path.iterdir())
    (tmp_path / "run.json").write_text('{"format": 99, "novelty": true}')
    with pytest.raises(burnish.InputError, match="Upgrade"):
        burnish.resume(tmp_path)


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def overwrite_middle(path):
    data = path.read_bytes()
    third = len(data) // 3
    path.write_bytes(data[:third] + b"\xff" * third + data[2 * third :])


DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "truncated": truncate,
    "overwritten": overwrite_middle,
}


def test_a_damaged_file_is_named_and_nothing_is_lost(world, optimize, tmp_path):
    run = Path(optimize(world, 60, max_calls=100).run)
    uses = [
        burnish.inspect,
        burnish.export,
        burnish.resume,
        lambda run: burnish.fork(run, 0, run=tmp_path / "fork"),
    ]

    def files():
        return {path: path.read_bytes() for path in run.glob("*.*") if "-" not in path.suffix}

    whole = files()
    for name, damage in product(["checkpoints.sqlite", "journal.sqlite", "run.json"], DAMAGE):
        DAMAGE[damage](run / name)
        damaged = files()
        for use in uses:
            with pytest.raises(burnish.InputError, match=f"{name} is (missing|damaged)"):
                use(run)
        assert files() == damaged
        (run / name).write_bytes(whole[run / name])
    assert burnish.inspect(run).status == "finished"


@pytest.mark.parametrize(
    ("name", "statement"),
    [
        ("checkpoints.sqlite", "UPDATE checkpoints SET checkpoint = substr(checkpoint, 9)"),
        ("checkpoints.sqlite", "UPDATE pieces SET data = x'00'"),
        ("checkpoints.sqlite", "DELETE FROM pieces WHERE rowid = 1"),
        ("journal.sqlite", "UPDATE store SET value = substr(value, 2) WHERE rowid = 1"),
    ],
)
def test_damage_inside_a_sound_database_is_named_too(world, optimize, name, statement):
    run = Path(optimize(world, 60, max_calls=100).run)
    with closing(sqlite3.connect(run / name)) as database, database:
        database.execute(statement)

    with pytest.raises(burnish.InputError, match=f"{name} is damaged"):
        burnish.inspect(run)


def cut_and_rename(run, step, *, last):
    """Leave a run as a release with other names for its next or last node would have."""
    with Run.open(RunFolder(run)) as opened:
        saver = opened.saver
        kept = list(saver.list(THREAD))[::-1][: step + 1]
        saver.delete_thread("run")
        stopped = kept[-1].checkpoint
        for part in ("channel_values", "channel_versions"):
            stopped[part] = {
                key.replace(":to:", ":to:old_"): at for key, at in stopped[part].items()
            }
        if last:
            stopped["channel_values"]["node"] = "old_" + stopped["channel_values"]["node"]
        for each in kept:
            config = saver.put(each.parent_config or THREAD, each.checkpoint, each.metadata, {})
        for task, channel, value in kept[-1].pending_writes:
            if channel == "__interrupt__":
                saver.put_writes(config, [(channel, value)], f"old_{task}")


@pytest.mark.parametrize("last", [False, True])
def test_a_run_resumes_to_the_same_result_when_its_nodes_are_renamed(
    world, optimize, tmp_path, last
):
    unbroken = optimize(world, 60, max_calls=200)
    steps = burnish.inspect(unbroken.run).steps
    first_of_each = {step.node: step.step for step in reversed(steps[:-1])}

    for step in {*first_of_each.values(), steps[-2].step}:
        run = shutil.copytree(unbroken.run, tmp_path / str(step))
        cut_and_rename(run, step, last=last)
        assert burnish.inspect(run).status == "unfinished"
        result = burnish.resume(run, progress=False)
        assert (result.messages, result.pairs) == (unbroken.messages, unbroken.pairs)
    assert len(world.requests) == unbroken.usage.calls


def test_a_review_outlives_the_renaming_of_its_node(world, optimize):
    waiting = optimize(world, 60, max_calls=200, review="final")
    cut_and_rename(waiting.run, burnish.inspect(waiting.run).step, last=True)

    assert burnish.inspect(waiting.run).proposal == waiting.proposal
    result = burnish.resume(waiting.run, {"action": "approve"}, progress=False)
    assert (result.status, result.finalist) == ("finished", waiting.proposal.candidate)


def test_a_fork_reuses_every_reply_and_says_that_the_test_split_was_used(world, optimize, tmp_path):
    parent = optimize(world, max_calls=120)
    steps = burnish.inspect(parent.run).steps

    for step in (0, 3, steps[-1].step):
        fork = burnish.fork(parent.run, step, run=tmp_path / str(step), progress=False)
        assert (fork.pairs, fork.usage.calls) == (parent.pairs, 0)
        assert fork.test_reused
        assert any("used before" in note for note in fork.notes)
    assert len(world.requests) == parent.usage.calls
    assert not parent.test_reused


@pytest.mark.parametrize("order", ["parent fork sibling", "fork sibling parent"])
def test_only_the_first_of_a_family_to_finish_has_a_fresh_test(world, optimize, tmp_path, order):
    parent = optimize(world, max_calls=120, review="final", run=tmp_path / "parent")
    for name in ("fork", "sibling"):
        burnish.fork(parent.run, 0, run=tmp_path / name, progress=False)

    approval = {"action": "approve"}
    results = [burnish.resume(tmp_path / name, approval, progress=False) for name in order.split()]

    assert [result.test_reused for result in results] == [False, True, True]


@pytest.mark.parametrize(
    "changes",
    [
        {"recipe": "paper", "settings": {"refine_rounds": 1, "sequential_rounds": 1}},
        {"settings": {"few_shot_count": 2}},
        {"model_options": {"temperature": 0.5}},
    ],
)
def test_a_fork_takes_other_settings(world, optimize, tmp_path, changes):
    parent = optimize(world, 90, max_calls=120)
    step = 3 if "recipe" not in changes else 6

    fork = burnish.fork(parent.run, step, run=tmp_path / "fork", max_calls=250, **changes)

    assert 0 < fork.usage.calls == len(world.requests) - parent.usage.calls
    old, new = (burnish.inspect(each.run).state.best.prompt for each in (parent, fork))
    assert new != old or "model_options" in changes
    assert [pair.example for pair in fork.pairs] == [pair.example for pair in parent.pairs]


def test_a_late_fork_with_another_model_or_metric_is_scored_afresh(world, optimize, tmp_path):
    world.untaught = 0
    parent = optimize(world, ROWS, max_calls=150)
    last = burnish.inspect(parent.run).steps[-1].step

    def fork(name, **changes):
        return burnish.fork(parent.run, last, run=tmp_path / name, progress=False, **changes)

    assert fork("warm", model_options={"temperature": 0.2}).verdict == "improved"
    assert fork("strict", metric=lambda reply, gold: 0).finalist == 0
    for answer in ("amber", "birch"):
        chain = fork(answer, model=lambda _, a=answer: RunnableLambda(lambda _: a))
        assert {pair.before.reply for pair in chain.pairs} == {answer}


def test_a_late_fork_obeys_each_setting_that_shaped_the_prompt(world, optimize, tmp_path):
    rounds = {"refine_rounds": 1, "mutate_rounds": 1, "sequential_rounds": 1}
    parent = optimize(world, 60, recipe="paper", settings=rounds)
    last = burnish.inspect(parent.run).step

    def finalist(state):
        lineage = [state.best, *state.ancestors(state.best)]
        examples = state.best.prompt.examples
        return {
            "examples": len(examples),
            "reasoned": any(each.reasoning for each in examples),
            "synthetic": any(each.synthetic for each in examples),
            "persona": any(each.proposer == "persona" for each in lineage),
            "critique": any(each.proposer == "critique" for each in lineage),
        }

    was = finalist(burnish.inspect(parent.run).state)
    cases = [
        ({"few_shot_count": 0}, "examples", 0),
        ({"generate_reasoning": False}, "reasoned", False),
        ({"sequential_rounds": 0}, "synthetic", False),
        ({"skip": "framing"}, "persona", False),
        ({"refine_instruction": False}, "critique", False),
    ]
    for number, (settings, trait, most) in enumerate(cases):
        run = tmp_path / str(number)
        burnish.fork(parent.run, last, run=run, settings=settings, progress=False)
        assert finalist(burnish.inspect(run).state)[trait] <= most < was[trait]


def test_a_fork_drops_the_examples_that_a_race_chose(world, optimize, tmp_path):
    parent = optimize(world, 90, max_calls=250, settings={"stages": "examples"})
    last = burnish.inspect(parent.run).step

    for most in (0, 2):
        settings = {"few_shot_count": most}
        fork = burnish.fork(parent.run, last, run=tmp_path / str(most), settings=settings)
        assert len(fork.prompt.examples) <= most < len(parent.prompt.examples)


def test_a_late_fork_tries_everything_that_its_settings_ask_for(world, optimize, tmp_path):
    settings = {"edit_styles": "rules", "few_shot_count": 4, "repeat": False}
    run = optimize(world, 90, settings=settings).run
    parent = burnish.inspect(run)

    settings = {"edit_styles": "rules,guide", "retrieval": True}
    fork = burnish.fork(run, parent.step, run=tmp_path / "fork", settings=settings)

    added = burnish.inspect(fork.run).state.candidates[len(parent.state.candidates) :]
    assert any(each.origin == "a guide" for each in added)
    assert any(each.prompt.retrieval for each in added)


def test_a_fork_with_another_judge_grades_afresh(world, optimize, tmp_path):
    parent = optimize(world, 60, max_calls=240, rubric="The right queue.")
    history = burnish.inspect(parent.run)

    fork = burnish.fork(parent.run, history.step, run=tmp_path / "fork", judge="openai:other")

    regraded = [body for body in world.requests if body["model"] == "other"]
    assert len(regraded) > 2 * fork.test_examples
    assert burnish.inspect(fork.run, 0).state.baseline.rows == 0 < history.state.baseline.rows


def test_a_fork_under_a_cap_that_is_already_spent_names_a_step_that_fits(world, optimize, tmp_path):
    parent = optimize(world, 90, max_calls=300)
    history = burnish.inspect(parent.run)
    keys = {"run": tmp_path / "fork", "max_calls": history.state.spent.calls // 3}

    with pytest.raises(burnish.InputError, match=r"from step \d+ or earlier") as refusal:
        burnish.fork(parent.run, history.step, **keys)
    step = int(re.search(r"step (\d+)", str(refusal.value))[1])

    assert burnish.fork(parent.run, step, **keys).test_examples


def test_a_fork_to_another_model_does_not_inherit_the_price(world, optimize, tmp_path):
    parent = optimize(world, max_cost=0.02, price=(1, 1))

    with pytest.raises(burnish.InputError, match="--price"):
        burnish.fork(parent.run, 1, run=tmp_path / "fork", model="openai:dearer")


def test_a_fork_cannot_change_the_data(world, optimize, tmp_path):
    with pytest.raises(burnish.InputError, match="cannot change 'data'"):
        burnish.fork(optimize(world, 30).run, 1, run=tmp_path / "fork", data="other.csv")


def test_every_export_evaluates_like_the_run_itself(world, optimize, tmp_path):
    world.untaught = 0
    result = optimize(world, ROWS, max_calls=150, answer_format='No {"json"}, please.')
    rows = [{"ticket": pair.example.text, "queue": pair.example.answer} for pair in result.pairs]

    sources = [result.run]
    for form in ("text", "messages", "langchain"):
        sources.append(tmp_path / form)
        sources[-1].write_text(burnish.export(result.run, form))
    for source in sources:
        evaluation = burnish.evaluate(source, data=rows, model="openai:target")
        assert [row.answer for row in evaluation.rows] == [p.after.answer for p in result.pairs]
        assert evaluation.score == result.score
    assert "burnish" not in (tmp_path / "langchain").read_text()
    assert json.loads((tmp_path / "messages").read_text()) == result.messages


def test_evaluate_keeps_to_its_row_limit_and_its_cap(world, tmp_path):
    world.write_task(tmp_path)
    (tmp_path / "prompt.txt").write_text("Route it.\n{ticket}\n")
    keys = {"data": tmp_path / "tickets.csv", "model": "openai:target"}

    assert len(burnish.evaluate(tmp_path / "prompt.txt", max_rows=20, **keys).rows) == 20
    capped = burnish.evaluate(tmp_path / "prompt.txt", max_calls=7, **keys)
    assert (len(capped.rows), len(world.requests)) == (7, 27)
    assert "193 rows" in capped.notes[-1]
