"""Run Burnish and its peers on the same rows and model. Run it again to resume.

Methods: start, random, mipro, gepa and burnish. Options follow a method after commas:
  random,examples=32
  gepa,metric_calls=400
  burnish,recipe=paper     or max_tokens, max_calls, optimizer, reply_tokens, or a recipe setting
"""

import json
import sys
import time
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean
from tempfile import mkdtemp

from benchmarks import record
from benchmarks.arguments import parse
from benchmarks.datasets import GROUPS, TASKS, load_tasks
from benchmarks.endpoint import Client, Server
from benchmarks.methods import METHODS, Method
from benchmarks.record import Record
from benchmarks.task import Task, read_label
from benchmarks.trial import Trial, Tuned


def measure(task: Task, method: Method, seed: int, server: Server, runs: Path) -> Record:
    """Search on the training rows, then grade the result on rows that the method never saw."""
    folder = new_folder(runs, task.name, method, seed)
    started = time.monotonic()
    tuned = search(task, method, seed, server, folder)
    seconds = round(time.monotonic() - started, 1)
    run = grade(task, tuned, method.label, seed, server, folder / "test.json")
    return replace(run, seconds=seconds)


def new_folder(runs: Path, task: str, method: Method, seed: int) -> Path:
    runs.mkdir(parents=True, exist_ok=True)
    return Path(mkdtemp(prefix=f"{task}.{method.label}.{seed}.".replace("/", "-"), dir=runs))


def search(task: Task, method: Method, seed: int, server: Server, folder: Path) -> Tuned:
    with redirect_stdout(sys.stderr):
        return method.run(Trial(replace(task, test=()), server, seed, folder, method.options))


def grade(
    task: Task, tuned: Tuned, name: str, seed: int, server: Server, transcript: Path
) -> Record:
    """Score a prompt on the test rows, and save its replies."""
    client = Client(server)
    requests = [tuned.render(row) for row in task.test]
    replies = client.answer_all(requests, **{"max_tokens": task.reply_tokens} | tuned.request)
    said = {"first_request": requests[0], "replies": [reply.text for reply in replies]}
    transcript.write_text(json.dumps(said, indent=1), encoding="utf-8")

    labels = [read_label(reply.text, task.labels) for reply in replies]
    right = [label == row.label for label, row in zip(labels, task.test, strict=True)]
    illegal = [not label or reply.cut_off for label, reply in zip(labels, replies, strict=True)]
    return Record(
        task=task.name,
        method=name,
        seed=seed,
        accuracy=fmean(right),
        calls=tuned.calls,
        tokens=tuned.tokens,
        seconds=0,
        verdict=tuned.verdict,
        illegal=fmean(illegal),
        prompt_tokens=client.input_tokens // client.calls,
        scores="".join("1" if each else "0" for each in right),
    )


def main(arguments: Sequence[str] | None = None) -> None:
    given = parse(arguments, __doc__, [*GROUPS, *TASKS], METHODS, "smollm3-3b.jsonl")
    tasks = load_tasks(given.tasks, given.data)
    for method, task, seed in product(given.methods, tasks, given.seeds):
        if given.again or (task.name, method.label, seed) not in record.read(given.results):
            run = measure(task, method, seed, given.server, given.runs)
            record.append(run, given.results)
            # Scores are left to the report, so that a reporting task can be run unseen.
            print(f"{task.name}, {method.label}, seed {seed}: {run.tokens:,} tokens", flush=True)


if __name__ == "__main__":
    main()
