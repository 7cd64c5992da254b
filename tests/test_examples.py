"""The scripts and apps in examples/, run as a user runs them."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import burnish
from tests.test_docs import SNIPPET
from tests.tool_model import RULE, ToolModel, asked, has_rule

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
    assert "next: refine" in printed and "held-out examples" in printed
    assert printed.endswith(f"-> '{world.reply(world.requests[-1])}'\n")


def test_the_review_script_passes_decisions_on(world, tmp_path):
    printed = run("review.py", world, tmp_path, "what?\na\nr\nToo long.\n" + "a\n" * 50)
    assert "Proposed finalist" in printed and "held-out examples" in printed
    [folder] = (tmp_path / "burnish-runs").iterdir()
    assert burnish.inspect(folder).state.objections == ["Too long."]


def follow_readme(name, folder, monkeypatch):
    """Run the snippets of an example's README, and return the result and the last one's output."""
    shutil.copytree(EXAMPLES / name, folder / "examples" / name)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for language, code in SNIPPET.findall((EXAMPLES / name / "README.md").read_text()):
        code = code.replace("--optimizer openai:gpt-4o-mini", "--optimizer openai:optimizer")
        runner = ["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]
        done = subprocess.run([*runner, code], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    return burnish.inspect(folder / f"{name}-run").state.result, done.stdout


def test_the_router_is_mended_where_it_is_at_fault(serve, tmp_path, monkeypatch):
    with (EXAMPLES / "router/rows.csv").open(newline="") as file:
        actions = dict(csv.reader(file)) | {"The kettle is broken.": "deliver"}

    def answer(body):
        action, prompt = actions[asked(body)], body["messages"][0]["content"]
        if prompt.startswith("Which department"):
            is_facilities = action in ("clean", "deliver", "repair", "emergency")
            return "facilities" if is_facilities and has_rule(body) else "front_desk"
        return action if action in prompt else "move_room"

    world = serve(ToolModel(answer))
    result, printed = follow_readme("router", tmp_path, monkeypatch)
    assert (result.verdict, result.score, printed) == ("improved", 1, "deliver\n")
    assert [name for name, text in result.prompts.items() if RULE in text] == ["router_prompt"]
    assert result.usage.calls == len(world.requests) - 2


def test_the_agent_learns_to_call_its_tools(serve, tmp_path, monkeypatch):
    rows = map(json.loads, (EXAMPLES / "agent/rows.jsonl").read_text().splitlines())
    calls = {row["request"]: row["expected"] for row in rows}

    def answer(body):
        has_acted = body["messages"][-1]["role"] == "tool"
        return calls[asked(body)] or "No." if has_rule(body) and not has_acted else "All right."

    world = serve(ToolModel(answer))
    result, printed = follow_readme("agent", tmp_path, monkeypatch)
    assert (result.verdict, result.score) == ("improved", 1) and RULE in printed
    # Every call in the rows is one that its tool accepts.
    turns = [turn for body in world.requests for turn in body["messages"]]
    assert {turn["content"] for turn in turns if turn["role"] == "tool"} == {"Done."}
