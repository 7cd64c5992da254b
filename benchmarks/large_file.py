"""Time and peak memory to load, count and split a large file of generated tickets.

Usage: python benchmarks/large_file.py [ROWS] [csv|jsonl]
"""

import csv
import json
import resource
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from burnish.data.load import load_dataset
from burnish.data.split import count_distinct, split
from burnish.state.task import Task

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


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main(rows: str = "1000000", extension: str = "csv") -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, f"tickets.{extension}")
        write(path, int(rows))
        wall, processor = time.perf_counter(), time.process_time()
        dataset = load_dataset(Task(prompt="Which queue?", data=str(path)))
        distinct, _ = count_distinct(dataset)
        split(dataset, test_size=400, pool_size=1000, seed=0, classes=True, balanced=False)
        print(
            f"{distinct:,} rows, {path.stat().st_size / 1e6:.0f} MB of {extension}: "
            f"{time.perf_counter() - wall:.1f} s ({time.process_time() - processor:.1f} s of CPU), "
            f"peak {peak_megabytes():.0f} MB"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
