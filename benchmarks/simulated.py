"""Time methods on the simulated endpoint, where a prompt's true accuracy is known."""

# The simulator is test code, which has no annotations.
# mypy: allow-untyped-calls

import sys
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import record
from benchmarks.endpoint import Server
from benchmarks.methods import Method
from benchmarks.record import RESULTS, Record
from benchmarks.task import Messages, Row, Task
from benchmarks.trial import Trial
from tests.world import QUEUES, SEED_INSTRUCTION, World

ROWS = 200
REPLY_TOKENS = 1000


class TimedWorld(World):
    """Notes its first call, so that a method's imports are left out of its time."""

    first_call: float | None = None

    def complete(self, body: dict[str, Any]) -> Any:
        self.first_call = self.first_call or time.monotonic()
        return super().complete(body)


def measure(method: Method, seed: int, latency: float, concurrency: int | None) -> Record:
    with TimedWorld(seed, latency=latency) as world, TemporaryDirectory() as folder:
        rows = [Row({"ticket": ticket}, queue) for ticket, queue in world.rows(ROWS)]
        task = Task("tickets", SEED_INSTRUCTION, "{ticket}", QUEUES, rows, (), REPLY_TOKENS)
        server = Server(world.url, "none", "target", "optimizer", concurrency)
        trial = Trial(task, server, seed, Path(folder), method.options)
        # In a process of its own, a method shares no interpreter lock with the endpoint.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            messages, verdict, ended = process.submit(_optimize, method, trial).result()
        seconds = ended - world.first_call if world.first_call else 0
    return Record(
        task=task.name,
        method=method.label,
        seed=seed,
        accuracy=round(world.accuracy_of(messages), 4),
        calls=len(world.requests),
        tokens=world.tokens,
        seconds=round(seconds, 2),
        verdict=verdict,
    )


def _optimize(method: Method, trial: Trial) -> tuple[Messages, str | None, float]:
    """The result, and when it came. The time that the process takes to exit is left out."""
    with redirect_stdout(sys.stderr):
        tuned = method.run(trial)
    ended = time.monotonic()
    return tuned.render(Row({"ticket": "{ticket}"}, "")), tuned.verdict, ended


def main(arguments: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--methods", nargs="+", type=Method.parse, required=True, help="as in benchmarks.compare")
    add("--seeds", nargs="+", type=int, default=[0])
    add("--latency", type=float, default=0.1, help="seconds for a call to the target model")
    add("--concurrency", type=int, help="default: each method's own")
    add("--results", type=Path, default=RESULTS / "simulated.jsonl", help="the file of figures")
    given = parser.parse_args(arguments)
    for method, seed in product(given.methods, given.seeds):
        run = measure(method, seed, given.latency, given.concurrency)
        record.append(run, given.results)
        print(f"{method.label}, seed {seed}: {run.seconds} s, {run.tokens:,} tokens", flush=True)


if __name__ == "__main__":
    main()
