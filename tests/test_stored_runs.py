"""A run folder of every released format still opens, and carries on."""

import zipfile
from pathlib import Path

import pytest

import burnish
from burnish.runs.folder import FORMAT

STORED = Path(__file__).parent / "stored"


@pytest.fixture(params=range(1, FORMAT + 1))
def runs(request, tmp_path):
    """Two simulated runs, as that format's release wrote them. Never write these again."""
    with zipfile.ZipFile(STORED / f"format-{request.param}.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path


def test_a_finished_run_opens_whole(runs):
    history = burnish.inspect(runs / "finished")
    result = history.state.result

    assert [history.steps[0].node, history.steps[-1].node] == ["prepare", "verify"]
    assert result.formula.path
    assert len(result.pairs) == result.test_examples == 6
    assert (
        burnish.export(runs / "finished", "messages") == (runs / "finished/prompt.json").read_text()
    )
    assert "test examples" in burnish.write_report(runs / "finished").read_text()


def test_a_finished_runs_replies_are_still_found(runs, world):
    last = burnish.inspect(runs / "finished").steps[-1].step

    fork = burnish.fork(runs / "finished", last, run=runs / "fork", progress=False)

    assert (fork.test_examples, world.requests) == (6, [])


def test_a_waiting_run_resumes(runs, world):
    result = burnish.resume(runs / "waiting", {"action": "approve"}, progress=False)

    assert result.verdict == "improved"
    assert len(world.requests) == 2 * result.test_examples
