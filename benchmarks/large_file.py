"""Time to the first model call, peak memory and checkpoint size, on large generated files.

Usage: python -m benchmarks.large_file [csv|jsonl]
"""

import csv
import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from tests.world import World

QUEUES = ["billing", "delivery", "returns", "technical", "account", "other"]
WORDS = "my order card refund late broken login parcel twice please help since monday".split()  # noqa: SIM905


def tickets(count: int) -> Iterator[dict[str, str]]:
    random = Random(0)
    for number in range(count):
        text = " ".join(random.choices(WORDS, k=15))
        yield {"ticket": f"Order {number}, {text}", "queue": random.choice(QUEUES)}


def write(path: Path, count: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in tickets(count))
        else:
            writer = csv.DictWriter(file, ["ticket", "queue"])
            writer.writeheader()
            writer.writerows(tickets(count))


def measure(rows: int, extension: str) -> str:
    first_call: list[float] = []

    def note_arrival(*_: object) -> None:
        first_call.append(time.perf_counter())

    with TemporaryDirectory() as folder, World(fault=note_arrival) as world:
        path, run = Path(folder, f"tickets.{extension}"), Path(folder, "run")
        write(path, rows)
        flags = ["--data", path, "--prompt", "Which queue?", "--model", "openai:target"]
        keys = {"OPENAI_BASE_URL": world.url, "OPENAI_API_KEY": "none"}
        start = time.perf_counter()
        command = [sys.executable, "-m", "burnish", "optimize", *map(str, [*flags, "--run", run])]
        subprocess.run(command, env=os.environ | keys, check=True, capture_output=True)
        unit = 1 if sys.platform == "darwin" else 1024
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit
        return (
            f"{rows:,} rows, {path.stat().st_size / 1e6:.0f} MB of {extension}: first call after "
            f"{first_call[0] - start:.1f} s, peak {peak / 1e6:.0f} MB, checkpoints "
            f"{(run / 'checkpoints.sqlite').stat().st_size / 1e3:.0f} kB"
        )


def main(extension: str = "csv") -> None:
    # The smaller goes first, because the peak is that of all children so far.
    for rows in (10_000, 1_000_000):
        print(measure(rows, extension))


if __name__ == "__main__":
    main(*sys.argv[1:])
