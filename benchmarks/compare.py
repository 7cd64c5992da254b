"""Run Burnish and its peers on the same rows and model. Run it again to resume.

Methods: seed, few-shot, mipro, gepa, dspy-gepa, and Burnish's recipes auto, paper and formula.
Options follow a method after commas: `rows=5` for any, `shots=16` and `question_last=true` for
few-shot, `metric_calls=300` for gepa, and for a recipe `max_tokens`, `max_calls` or any setting:
`auto,skip=format+refine`.
"""

import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from openai import OpenAIError

from benchmarks import record, simulated
from benchmarks.methods import Method
from benchmarks.problem import GROUPS, Problem
from benchmarks.real import Bench
from benchmarks.record import RESULTS, SIMULATED, Record
from burnish.state.errors import BurnishError

METHODS = ["seed", "few-shot", "mipro", "gepa", "paper", "auto"]


def parse(arguments: Sequence[str] | None) -> Namespace:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    model = parser.add_mutually_exclusive_group(required=True)
    model.add_argument("--model", metavar="SPEC", help="the model for both roles, as provider:name")
    model.add_argument("--simulated", action="store_true", help="use the simulated endpoint")
    add = parser.add_argument
    add("--server", metavar="URL", help="an OpenAI-style server of your own that serves --model")
    add("--tasks", nargs="+", default=["reporting"], help="names, task files, tuning or reporting")
    add("--methods", nargs="+", help=f"default: {' '.join(METHODS)}; dspy-gepa too if simulated")
    add("--seeds", nargs="+", type=int, default=[0])
    add("--again", action="store_true", help="repeat runs that have finished")
    add("--concurrency", type=int, help="default: each method's own, or 1 for a local model")
    add("--reply-tokens", type=int, help="limit on a target reply; 24 for a local model")
    add("--optimizer-tokens", type=int, help="limit on an optimizer reply; 300 for a local model")
    add("--latency", type=float, default=0.1, help="seconds for a simulated target call")
    add("--results", type=Path, default=RESULTS, help="the folder for figures")
    add("--cache", type=Path, default=RESULTS.with_name(".cache"), help="for rows and replies")
    return parser.parse_args(arguments)


def on_simulator(given: Namespace, methods: list[Method], done: list[Record]) -> Iterator[Record]:
    finished = {each.key: each for each in done if not given.again}
    for method, seed in product(methods, given.seeds):
        for draw in method.draws:
            yield finished.get((simulated.TASK, method.label, seed, draw)) or simulated.run(
                method, seed, draw, given.latency, given.concurrency
            )


def on_model(given: Namespace, methods: list[Method]) -> Iterator[Record]:
    limits = given.concurrency, given.reply_tokens, given.optimizer_tokens
    bench = Bench(given.model, given.server, given.cache, *limits)
    names = [name for each in given.tasks for name in GROUPS.get(each, [each])]
    problems = [Problem.frozen(name, given.cache) for name in names]
    for problem, method, seed in product(problems, methods, given.seeds):
        for draw in method.draws:
            yield bench.run(problem, method, seed, draw, given.again)


def main(arguments: Sequence[str] | None = None) -> None:
    given = parse(arguments)
    record.write(given.cache / ".gitignore", "*\n")
    path = given.results / f"{record.slug(given.model or SIMULATED)}.jsonl"
    labels = given.methods or [*METHODS, *["dspy-gepa"] * given.simulated]
    try:
        methods = [Method.parse(label) for label in labels]
        done = record.read(path)
        runs = on_simulator(given, methods, done) if given.simulated else on_model(given, methods)
        for run in runs:
            record.save(run, path, lock=given.cache / "results.lock")
            spent = f"{run.usage.calls:,} calls, {run.usage.tokens:,} tokens"
            timed = f", {run.seconds} s" if run.seconds else ""
            name = f"{run.task} {run.method} seed {run.seed}"
            print(f"{name}: {run.accuracy:.3f} for {spent}{timed}", flush=True)
    except (BurnishError, OpenAIError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
