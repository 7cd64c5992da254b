"""Burnish's own cost, against a simulated endpoint with no latency, in a process of its own."""

import multiprocessing
import os
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median

from langchain_openai import ChatOpenAI

import burnish
from tests.world import SEED_INSTRUCTION, World

CONCURRENCY = 16
REPEATS = 5


def serve(pipe: Connection) -> None:
    # Where no prompt helps, the search goes on until it has spent its cap or tried everything.
    with World(null=True) as world:
        pipe.send(world.url)
        pipe.recv()


def bare_rate(calls: int) -> float:
    model = ChatOpenAI(model="target", temperature=0)
    prompts = [f"{SEED_INSTRUCTION}\n\n{ticket}" for ticket, _ in World().rows(calls)]
    start = time.perf_counter()
    model.batch(list(prompts), {"max_concurrency": CONCURRENCY})
    return calls / (time.perf_counter() - start)


def timed_run(max_calls: int) -> tuple[int, float, int]:
    """Calls, seconds and bytes on disk, for all of `optimize`: from the data to the report."""
    with tempfile.TemporaryDirectory() as folder:
        task, run = World().write_task(Path(folder), 3000), Path(folder, "run")
        keys = {"model": "openai:target", "optimizer": "openai:optimizer", "max_calls": max_calls}
        start = time.perf_counter()
        result = burnish.optimize(task, run=run, concurrency=CONCURRENCY, progress=False, **keys)
        seconds = time.perf_counter() - start
        return result.usage.calls, seconds, sum(file.stat().st_size for file in run.iterdir())


def main() -> None:
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=[theirs], daemon=True).start()
    os.environ |= {"OPENAI_BASE_URL": ours.recv(), "OPENAI_API_KEY": "none"}
    timed_run(100)  # Imports are paid once, here.
    for cap in (400, 4000):
        # They take turns, because a shared machine's speed drifts.
        rounds = [(bare_rate(cap), *timed_run(cap)) for _ in range(REPEATS)]
        bare, calls, seconds, size = (median(figure) for figure in zip(*rounds, strict=True))
        rate = calls / seconds
        print(
            f"--max-calls {cap}: {calls:,} calls in {seconds:.2f} s, {rate:.0f} a second "
            f"({rate / bare:.0%} of ChatOpenAI.batch's {bare:.0f}), {size / 1e6:.2f} MB"
        )


if __name__ == "__main__":
    main()
