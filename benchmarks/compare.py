"""Run Burnish and its peers on the same rows and model. Run it again to resume.

Methods: start, random, mipro, gepa and burnish. Options follow a method after commas:
  random,examples=32
  gepa,metric_calls=400
  burnish,recipe=paper     or max_tokens, max_calls, optimizer, reply_tokens, or a recipe setting
"""

import json
import os
import sys
import time
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean
from tempfile import mkdtemp

from benchmarks import record
from benchmarks.datasets import GROUPS, TASKS
from benchmarks.endpoint import Client, Server
from benchmarks.methods import Method
from benchmarks.record import RESULTS, Record
from benchmarks.task import Task, read_label
from benchmarks.trial import Trial


def measure(task: Task, method: Method, seed: int, server: Server, runs: Path) -> Record:
    """Search on the training rows, then grade the result on rows that the method never saw."""
    runs.mkdir(parents=True, exist_ok=True)
    folder = Path(mkdtemp(prefix=f"{task.name}.{method.label}.{seed}.".replace("/", "-"), dir=runs))
    started = time.monotonic()
    with redirect_stdout(sys.stderr):
        tuned = method.run(Trial(replace(task, test=()), server, seed, folder, method.options))
    seconds = time.monotonic() - started

    client = Client(server)
    requests = [tuned.render(row) for row in task.test]
    replies = client.answer_all(requests, **{"max_tokens": task.reply_tokens} | tuned.request)
    transcript = {"first_request": requests[0], "replies": [reply.text for reply in replies]}
    (folder / "test.json").write_text(json.dumps(transcript, indent=1), encoding="utf-8")

    labels = [read_label(reply.text, task.labels) for reply in replies]
    right = [label == row.label for label, row in zip(labels, task.test, strict=True)]
    illegal = [not label or reply.cut_off for label, reply in zip(labels, replies, strict=True)]
    return Record(
        task=task.name,
        method=method.label,
        seed=seed,
        accuracy=fmean(right),
        calls=tuned.calls,
        tokens=tuned.tokens,
        seconds=round(seconds, 1),
        verdict=tuned.verdict,
        illegal=fmean(illegal),
        prompt_tokens=client.input_tokens // client.calls,
        scores="".join("1" if each else "0" for each in right),
    )


def parse(arguments: Sequence[str] | None) -> Namespace:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--data", type=Path, required=True, help="the folder of data sets")
    add("--server", required=True, metavar="URL", help="an OpenAI-compatible server")
    add("--tasks", nargs="+", required=True, choices=[*GROUPS, *TASKS])
    add("--methods", nargs="+", required=True)
    add("--target", default="target", help="the server's name for the model that answers")
    add("--optimizer", default="relay", help="its name for the model that writes prompts")
    add("--seeds", nargs="+", type=int, default=[0])
    add("--concurrency", type=int, default=24)
    add("--again", action="store_true", help="repeat runs that have finished")
    add("--results", type=Path, default=RESULTS / "smollm3-3b.jsonl", help="the file of figures")
    add("--runs", type=Path, default=RESULTS.with_name("runs"), help="for prompts and replies")
    given = parser.parse_args(arguments)
    try:
        given.methods = [Method.parse(label) for label in given.methods]
    except ValueError as error:
        parser.error(str(error))
    return given


def main(arguments: Sequence[str] | None = None) -> None:
    given = parse(arguments)
    key = os.environ.get("BENCHMARK_API_KEY", "none")
    server = Server(given.server, key, given.target, given.optimizer, given.concurrency)
    loaders = [load for name in given.tasks for load in GROUPS.get(name) or [TASKS[name]]]
    tasks = [load(given.data) for load in loaders]
    for method, task, seed in product(given.methods, tasks, given.seeds):
        if given.again or (task.name, method.label, seed) not in record.read(given.results):
            run = measure(task, method, seed, server, given.runs)
            record.append(run, given.results)
            # Scores are left to the report, so that a reporting task can be run unseen.
            print(f"{task.name}, {method.label}, seed {seed}: {run.tokens:,} tokens", flush=True)


if __name__ == "__main__":
    main()
