"""Optimize two LangGraph apps with Burnish and with gepa, on the same rows. Run it again to resume.

Methods: start, gepa and burnish. Options follow a method after commas:
  gepa,metric_calls=400
  burnish,max_tokens=90000     or max_calls, or a recipe setting
"""

import json
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from statistics import fmean

from benchmarks import record
from benchmarks.app_agent import agent
from benchmarks.app_router import router
from benchmarks.app_task import AppTask, AppTrial, Models, Prompts, run_row
from benchmarks.arguments import parse
from benchmarks.compare import new_folder
from benchmarks.endpoint import Server
from benchmarks.methods import Method, Methods
from benchmarks.record import Record
from benchmarks.report import table

TASKS = {"router": router, "agent": agent}
METHODS: Methods = {
    "start": ("benchmarks.apps:starting_prompts", set()),
    "gepa": ("benchmarks.app_gepa:optimize", {"metric_calls"}),
    "burnish": ("benchmarks.app_burnish:optimize", None),
}


def starting_prompts(trial: AppTrial) -> tuple[Prompts, None]:
    return trial.task.prompts, None


def measure(task: AppTask, method: Method, seed: int, server: Server, runs: Path) -> Record:
    """Search on the training rows, then grade the result on rows that the method never saw."""
    folder = new_folder(runs, task.name, method, seed)
    search, test = Models(server, task.reply_tokens), Models(server, task.reply_tokens)
    trial = AppTrial(replace(task, test=()), search, seed, folder, method.options)
    started = time.monotonic()
    with redirect_stdout(sys.stderr):
        prompts, verdict = resolve_name(method.function)(trial)
    seconds = time.monotonic() - started

    app = task.build(test.target)
    with ThreadPoolExecutor(server.concurrency) as pool:
        replies = list(
            pool.map(lambda row: run_row(app, prompts, row.inputs["request"]), task.test)
        )
    answers = [task.read(each) for each in replies]
    transcript = {"prompts": prompts, "answers": answers}
    (folder / "test.json").write_text(json.dumps(transcript, indent=1), encoding="utf-8")

    right = [answer == row.label for answer, row in zip(answers, task.test, strict=True)]
    return Record(
        task=task.name,
        method=method.label,
        seed=seed,
        accuracy=fmean(right),
        calls=search.calls,
        tokens=search.input_tokens + search.output_tokens,
        seconds=round(seconds, 1),
        verdict=verdict,
        illegal=fmean(answer is None for answer in answers),
        prompt_tokens=test.input_tokens // len(task.test),
        scores="".join("1" if each else "0" for each in right),
    )


def main(arguments: Sequence[str] | None = None) -> None:
    given = parse(arguments, __doc__, list(TASKS), METHODS, "apps.jsonl")
    tasks = [TASKS[name](given.data) for name in given.tasks]
    for method, task, seed in product(given.methods, tasks, given.seeds):
        if given.again or (task.name, method.label, seed) not in record.read(given.results):
            run = measure(task, method, seed, given.server, given.runs)
            record.append(run, given.results)
    print(table(record.read(given.results).values(), list(TASKS)))


if __name__ == "__main__":
    main()
