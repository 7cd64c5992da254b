"""One run on the simulated endpoint, where a prompt's true accuracy is known."""

# The simulator is test code, which has no annotations.
# mypy: allow-untyped-calls

import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from multiprocessing import get_context
from sys import stderr
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.methods import Method
from benchmarks.problem import Problem
from benchmarks.record import Record
from benchmarks.trial import Trial
from burnish.state.example import Example
from burnish.state.template import Message
from burnish.state.usage import Usage
from tests.world import QUEUES, SEED_INSTRUCTION, World

TASK = "tickets"
ROWS = 200


class MeteredWorld(World):
    """Counts its own calls: a proxy would add to the times, and a cache would void them."""

    def __init__(self, seed: int, latency: float) -> None:
        super().__init__(seed, latency=latency)
        self.usage = Usage(cost=None)
        self.first_call: float | None = None

    def complete(self, body: dict[str, Any]) -> Any:
        self.first_call = self.first_call or time.monotonic()
        status, reply, headers = super().complete(body)
        read, written = reply["usage"]["prompt_tokens"], reply["usage"]["completion_tokens"]
        with self.lock:
            self.usage += Usage(calls=1, input_tokens=read, output_tokens=written)
        return status, reply, headers


def run(method: Method, seed: int, draw: int, latency: float, concurrency: int | None) -> Record:
    with MeteredWorld(seed, latency) as world, TemporaryDirectory() as folder:
        rows = [Example(inputs={"ticket": text}, answers=(to,)) for text, to in world.rows(ROWS)]
        problem = Problem(
            name=TASK,
            messages=(Message(role="user", content=SEED_INSTRUCTION + "\n\n{ticket}"),),
            metric="choice",
            labels=tuple(QUEUES),
            train=tuple(rows),
            test=(),
        )
        trial = Trial(problem, world.url, seed, f"{folder}/run", concurrency=concurrency)
        # In a process of its own, a method shares no interpreter lock with the endpoint.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            messages, verdict = process.submit(_optimize, method, trial, draw).result()
        seconds = time.monotonic() - world.first_call if world.first_call else 0
    return Record(
        task=TASK,
        method=method.label,
        seed=seed,
        draw=draw,
        accuracy=round(world.accuracy_of(messages), 4),
        usage=world.usage,
        seconds=round(seconds, 2),
        verdict=verdict,
    )


def _optimize(method: Method, trial: Trial, draw: int) -> tuple[Any, str | None]:
    with redirect_stdout(stderr):
        tuned = method.run(trial, draw)
    return tuned.render({"ticket": "{ticket}"}), tuned.verdict
