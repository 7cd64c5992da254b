"""Race recorded candidates again, with no model, to compare selectors.

A trial draws four of a task's candidates, with one as the best so far, and resamples their rows.
The table gives the winner's mean gain in points, on the rows as they were recorded.
"""

# The replay is test code, which has no annotations.
# mypy: allow-untyped-calls

from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import fmean

from benchmarks import record
from benchmarks.record import RESULTS, Record
from burnish.selection.full_scoring import FullScoring
from burnish.selection.halving import SuccessiveHalving
from burnish.selection.selector import Selector
from tests.tables import replay

FIELD = 4
CALLS = (96, 192, 384)
SELECTORS: dict[str, Selector] = {
    "The same rows for all": FullScoring(),
    **{f"Races, block_size={rows}": SuccessiveHalving(rows, 0) for rows in (16, 32, 64)},
}

Table = list[list[bool]]


def trials(records: Sequence[Record], count: int) -> Iterator[tuple[Sequence[Record], Table]]:
    by_task = defaultdict(list)
    for each in records:
        by_task[each.task].append(each)
    rng = Random(0)
    for candidates in list(by_task.values()) * count:
        field = rng.sample(candidates, FIELD)
        rows = rng.choices(range(len(field[0].scores)), k=len(field[0].scores))
        yield field, [[each.scores[row] == "1" for row in rows] for each in field]


def outcome(selector: Selector, field: Sequence[Record], table: Table, calls: int) -> list[float]:
    """The points that the winner gains, and the calls that it took to choose it."""
    winner, results = replay(selector, table, calls=calls)
    gain = field[winner].accuracy - field[0].accuracy
    return [100 * gain, len(results.entries) - len(table[0])]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=RESULTS / "candidates.jsonl")
    parser.add_argument("--trials", type=int, default=100, help="for each task")
    given = parser.parse_args(arguments)
    drawn = list(trials(list(record.read(given.results).values()), given.trials))
    print(f"| Selector | {' | '.join(f'Up to {calls} calls' for calls in CALLS)} |")
    print(f"|---|{'---:|' * len(CALLS)}")
    for name, selector in SELECTORS.items():
        cells = []
        for calls in CALLS:
            gains, spent = zip(*(outcome(selector, *each, calls) for each in drawn), strict=True)
            cells.append(f"{fmean(gains):.1f} in {fmean(spent):.0f}")
        print(f"| {name} | {' | '.join(cells)} |")
    possible = [max(each.accuracy for each in field) - field[0].accuracy for field, _ in drawn]
    print(f"\nAlways choosing the best gains {100 * fmean(possible):.1f}.")


if __name__ == "__main__":
    main()
