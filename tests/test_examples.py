"""The scripts in examples/, run as a user runs them."""

import subprocess
import sys
from pathlib import Path

import burnish

EXAMPLES = Path(__file__).parent.parent / "examples"


def run(script, world, folder, typed=""):
    command = [sys.executable, EXAMPLES / script, "openai:target", world.write_task(folder)]
    done = subprocess.run(
        [*command, "--max-calls", "120"], cwd=folder, input=typed, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_app_answers_with_its_new_prompt(world, tmp_path):
    printed = run("langchain_app.py", world, tmp_path)
    assert "next: examples" in printed and "The new prompt" in printed
    assert printed.endswith(f"-> '{world.reply(world.requests[-1])}'\n")


def test_the_review_script_passes_decisions_on(world, tmp_path):
    printed = run("review.py", world, tmp_path, "what?\na\nr\nToo long.\n" + "a\n" * 50)
    assert "Proposed finalist" in printed and "held-out examples" in printed
    [folder] = (tmp_path / "burnish-runs").iterdir()
    assert burnish.inspect(folder).state.objections == ["Too long."]
