"""Print a file of results as Markdown tables, one for each group of tasks."""

from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks import record
from benchmarks.datasets import GROUPS
from benchmarks.methods import METHODS
from benchmarks.record import RESULTS, Record

MISSING = "n/a"

Runs = dict[str, list[Record]]
"""One method's runs, by task."""


def table(records: Iterable[Record], tasks: Sequence[str]) -> str:
    """Lay out accuracy in per cent. A figure over all tasks is given only if all have run."""
    methods: dict[str, Runs] = defaultdict(lambda: defaultdict(list))
    for run in sorted(records, key=lambda run: list(METHODS).index(run.method.split(",")[0])):
        if run.task in tasks:
            methods[run.method][run.task].append(run)
    start = _mean(methods.get("start", {}), tasks, "accuracy")
    heads = [*tasks, "Mean", "Gain", "Search tokens", "Prompt tokens"]
    lines = [["Method", *heads], ["---", *["---:"] * len(heads)]]
    for method, runs in methods.items():
        mean = _mean(runs, tasks, "accuracy")
        gain = None if mean is None or start is None else mean - start
        cells = [_percent(_mean(runs, [task], "accuracy")) for task in tasks]
        cells += [_percent(mean), _percent(gain, "+")]
        cells += [_count(_mean(runs, tasks, figure)) for figure in ("tokens", "prompt_tokens")]
        lines.append([f"`{method}`", *cells])
    illegal = [_percent(_mean(methods.get("start", {}), [task], "illegal")) for task in tasks]
    lines.append(["`start`: illegal or cut off", *illegal, "", "", "", ""])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _mean(runs: Runs, tasks: Sequence[str], figure: str) -> float | None:
    """Average over seeds, then over tasks."""
    values = [[getattr(run, figure) for run in runs.get(task, [])] for task in tasks]
    if any(not each or None in each for each in values):
        return None
    return fmean(map(fmean, values))


def _percent(share: float | None, sign: str = "") -> str:
    return MISSING if share is None else f"{100 * share:{sign}.1f}"


def _count(number: float | None) -> str:
    return MISSING if number is None else f"{number:,.0f}"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="+", choices=GROUPS)
    parser.add_argument("--results", type=Path, default=RESULTS / "smollm3-3b.jsonl")
    given = parser.parse_args(arguments)
    if not (records := record.read(given.results).values()):
        parser.error(f"There are no results in {given.results}. Run benchmarks.compare first.")
    for group in given.groups:
        tasks = [load.__name__ for load in GROUPS[group]]
        print(f"### {group.capitalize()} tasks\n\n{table(records, tasks)}\n")


if __name__ == "__main__":
    main()
