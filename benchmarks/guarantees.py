"""Check the default recipe's promises on the simulated endpoint, where the truth is known.

null: no prompt can help. gain: prompts can. ceiling: nearly every change hurts.
kills: each run is killed once, at a random moment. faults: a fifth of the requests fail.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import threading
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

from scipy.stats import binomtest

import burnish
from tests.world import SEED_INSTRUCTION, World

Outcome = dict[str, Any]
MODELS = {"model": "openai:target", "optimizer": "openai:optimizer"}


@contextmanager
def task_in(world: World) -> Iterator[Path]:
    with world, tempfile.TemporaryDirectory() as folder:
        os.environ |= {"OPENAI_BASE_URL": world.url, "OPENAI_API_KEY": "none"}
        yield world.write_task(Path(folder))


def optimize(world: World) -> burnish.Result:
    with task_in(world) as task:
        run = task.with_name("run")
        return burnish.optimize(task, run=run, seed=world.seed, progress=False, **MODELS)


def against_truth(world: World) -> Outcome:
    result = optimize(world)
    seed = world.true_accuracy(SEED_INSTRUCTION + "\n\n")
    returned = world.accuracy_of(result.messages) - seed
    low, high = result.gain_interval or (0, 0)
    return {
        "improved": result.verdict == "improved",
        "prompt changed": result.prompt != result.seed_prompt,
        "score minus truth": (result.score or 0) - seed - returned,
        "interval covers the gain": low <= returned <= high,
        "over 2 points worse": returned < -0.02,
    }


def killed(seed: int) -> Outcome:
    """The moment is a random call plus a random delay, so it can fall in any part of a step."""
    unbroken, rng = optimize(World(seed, repeatable=True)), random.Random(seed)
    moment = rng.randrange(1, unbroken.usage.calls)

    def kill(number: int, _: object) -> None:
        if number == moment:
            threading.Timer(rng.uniform(0, 0.1), process.kill).start()

    world = World(seed, repeatable=True, latency=0.01, fault=kill)
    with task_in(world) as task:
        run = task.with_name("run")
        flags = [f"--{key}={each}" for key, each in (MODELS | {"run": run, "seed": seed}).items()]
        command = [sys.executable, "-m", "burnish", "optimize", str(task), *flags]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        was_killed = process.wait() < 0
        result = burnish.resume(run, progress=False)
    return {
        "killed": was_killed,
        "same result": (result.prompt, result.pairs) == (unbroken.prompt, unbroken.pairs),
        "calls repeated": len(world.requests) - unbroken.usage.calls,
    }


def faulty(seed: int) -> Outcome:
    def fail(number: int, _: object) -> object:
        rng = random.Random(f"{seed} {number}")
        return (rng.choice([429, 500, None]), {}, {}) if rng.random() < 0.2 else None

    calm, result = (optimize(World(seed, repeatable=True, fault=each)) for each in (None, fail))
    return {"same result": (result.prompt, result.pairs) == (calm.prompt, calm.pairs)}


CHECKS: dict[str, tuple[int, Callable[[int], Outcome]]] = {
    "null": (200, lambda seed: against_truth(World(seed, null=True))),
    "gain": (50, lambda seed: against_truth(World(seed))),
    "ceiling": (50, lambda seed: against_truth(World(seed, untaught=0.93))),
    "kills": (50, killed),
    "faults": (10, faulty),
}


def summary(values: list[Any]) -> str:
    if not isinstance(values[0], bool):
        return f"mean {fmean(values):+.4f}, from {min(values):.3g} to {max(values):.3g}"
    low, high = binomtest(sum(values), len(values)).proportion_ci()
    return f"{sum(values)} of {len(values)} (95% interval {low:.1%} to {high:.1%})"


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("checks", nargs="+", choices=CHECKS)
    parser.add_argument("--runs", type=int, help="default: each check's own")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--log", type=Path, help="a file of finished runs, to resume from")
    given = parser.parse_args()
    done = json.loads(given.log.read_text()) if given.log and given.log.exists() else {}
    for name in given.checks:
        runs, check = CHECKS[name]
        seeds = range(given.first_seed, given.first_seed + (given.runs or runs))
        for seed in seeds:
            done[f"{name} {seed}"] = done.get(f"{name} {seed}") or check(seed)
            if given.log:
                given.log.write_text(json.dumps(done))
        outcomes = [done[f"{name} {seed}"] for seed in seeds]
        for figure in outcomes[0]:
            print(f"{name}: {figure}: {summary([each[figure] for each in outcomes])}", flush=True)


if __name__ == "__main__":
    main()
