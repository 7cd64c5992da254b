"""The command as a process: at a terminal, under Ctrl-C, and on a closed pipe."""

import os
import re
import select
import shlex
import signal
import subprocess
import sys
from threading import Event
from time import monotonic

import pytest

import burnish

pty = pytest.importorskip("pty")

BURNISH = [sys.executable, "-m", "burnish"]
MODELS = ["--model", "openai:target", "--optimizer", "openai:optimizer"]
OPTIMIZE = ["optimize", "task.yaml", *MODELS, "--max-calls", "120", "--run", "run"]
EXAMPLES = ["--set", "stages=examples", "--max-calls", "200"]
PATIENCE = 60
_STYLE = re.compile(r"\x1b\[[\d;]*m")


class AtTerminal:
    """The command on a pseudo-terminal of 80 columns."""

    def __init__(self, *arguments, **environment):
        self._keyboard, device = pty.openpty()
        environment = os.environ | {"TERM": "xterm", "COLUMNS": "80"} | environment
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], device)
        self.process = subprocess.Popen([*BURNISH, *arguments], env=environment, **streams)
        os.close(device)
        self._bytes, self._read_to = b"", 0

    @property
    def text(self):
        return _STYLE.sub("", self._bytes.decode(errors="replace")).replace("\r\n", "\n")

    def wait_for(self, pattern):
        # A spinner keeps the output coming, so reading alone would never give up.
        deadline = monotonic() + PATIENCE
        while not (found := re.compile(pattern).search(self.text, self._read_to)):
            assert self._read() and monotonic() < deadline, f"No {pattern!r} in:\n{self.text}"
        self._read_to = found.end()

    def answer(self, question, reply):
        self.wait_for(question)
        os.write(self._keyboard, f"{reply}\n".encode())

    def status(self):
        deadline = monotonic() + PATIENCE
        while self._read():
            assert monotonic() < deadline, f"It has not ended:\n{self.text}"
        return self.process.wait(PATIENCE)

    def _read(self):
        assert select.select([self._keyboard], [], [], PATIENCE)[0], self.text
        try:
            chunk = os.read(self._keyboard, 65536)
        except OSError:
            return False
        self._bytes += chunk
        return bool(chunk)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._keyboard)


@pytest.fixture
def world(world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    world.write_task(tmp_path)
    return world


def test_help_imports_no_graph_and_no_model_client():
    line = [sys.executable, "-X", "importtime", "-m", "burnish", "--help"]
    helped = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)", helped.stderr))
    assert "optimize" in helped.stdout
    assert "typer" in imported
    assert not {name for name in imported if re.match("lang(graph|chain)|openai|numpy", name)}


def test_the_live_view_gives_way_to_ctrl_c_while_calls_hang(world):
    released = Event()
    world.fault = lambda _, body: body["model"] == "optimizer" and not released.wait(2 * PATIENCE)
    try:
        with AtTerminal(*OPTIMIZE) as terminal:
            terminal.wait_for("Cap +120 calls")
            terminal.wait_for(r"Best +\d+\.\d% on search rows.*\nSpent +\d+ of 120 calls")
            terminal.process.send_signal(signal.SIGINT)
            assert terminal.status() == 130
    finally:
        released.set()
    assert terminal.text.endswith("burnish resume run\n")
    assert "Traceback" not in terminal.text
    assert terminal.text.rindex("\x1b[?25h") > terminal.text.rindex("\x1b[?25l"), "no cursor"
    assert burnish.resume("run", progress=False).status == "finished"


def test_a_ctrl_c_that_another_thread_receives_is_seen_while_calls_hang(world, optimize):
    released, outwaited = Event(), Event()

    def interrupt_and_hang(_, body):
        if body["model"] == "optimizer":
            signal.raise_signal(signal.SIGINT)
            if not released.wait(PATIENCE):
                outwaited.set()

    world.fault = interrupt_and_hang
    with pytest.raises(KeyboardInterrupt):
        optimize(world, max_calls=120)
    released.set()
    assert not outwaited.is_set()


def test_a_reviewer_rejects_edits_and_approves_at_the_terminal(world, tmp_path):
    rules = " ".join(f"{topic} goes to {queue}." for topic, queue in world.table.items())
    # The first edit names a variable that does not exist. The second mends that draft.
    editor = tmp_path / "editor.py"
    editor.write_text(
        "import pathlib, sys\n"
        "file = pathlib.Path(sys.argv[1])\n"
        "draft = file.read_text()\n"
        f"file.write_text({rules!r} if '{{typo}}' in draft else draft + '{{typo}}')\n"
    )
    options = ["--max-calls", "200", "--review", "each", "--set", "stages=refine"]
    options += ["--set", "repeat=false", "--set", "refine_rounds=1"]
    with AtTerminal(*OPTIMIZE, *options, EDITOR=shlex.join([sys.executable, str(editor)])) as at:
        at.wait_for("Review a new instruction")
        at.answer(r"ater\? ", "what")
        at.answer(r"ater\? ", "r")
        at.answer(r"wrong with it\? ", "Too long.")
        at.answer(r"ater\? ", "e")
        at.wait_for("Your edit was not taken")
        at.answer(r"ater\? ", "e")
        at.wait_for("Review the finalist")
        at.answer(r"ater\? ", "a")
        assert at.status() == 0
    state = burnish.inspect("run").state
    assert state.objections == ["Too long."]
    assert state.result.prompt.editable_text == rules + "\n\n{ticket}"
    assert at.text.count("Estimate") == 1
    assert "The new prompt is better" in at.text


def test_a_terminal_can_defer_a_review_and_gets_a_long_prompt_folded_and_tamed(world):
    prompt = "Route it. \x1b]0;title\x07\n\n{ticket}"
    with AtTerminal(*OPTIMIZE, "--prompt", prompt, "--review", "final", *EXAMPLES) as deferred:
        deferred.answer(r"ater\? ", "l")
        assert deferred.status() == 3
    assert "burnish resume run --approve" in deferred.text

    with AtTerminal("resume", "run", "--approve") as finished:
        assert finished.status() == 0
    assert re.search(r"\d+ more lines: burnish export run --format diff\n", finished.text)
    with AtTerminal("export", "run") as exported:
        assert exported.status() == 0
    assert exported.text.count("[user]") == burnish.export("run").count("[user]")
    for each in (deferred, finished, exported):
        assert r"\x1b]0;title\x07" in each.text
        assert "\x1b]" not in each.text


def test_a_closed_pipe_is_quiet_and_changes_no_status(world, tmp_path):
    (tmp_path / "prompt.txt").write_text("Route it.\n\n{ticket}")
    line = "evaluate prompt.txt --data tickets.csv --model openai:target --max-rows 9 --min-score 0"
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        ran = subprocess.run([*BURNISH, *line.split()], stdout=pipe, stderr=subprocess.PIPE)
    assert ran.returncode == 0
    assert re.fullmatch(rb"(Scoring the prompt .*\n)+", ran.stderr)
