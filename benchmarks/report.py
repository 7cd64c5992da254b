"""Print the figures of `benchmarks.compare` as Markdown tables, and draw them as SVG charts."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import record
from benchmarks.problem import GROUPS
from benchmarks.record import RESULTS, SIMULATED
from benchmarks.standings import Runs, Standing, arrange, standings
from burnish.scoring.statistics import CONFIDENCE


def table(rows: Sequence[Standing]) -> str:
    timed = any(row.seconds for row in rows)
    heads = ["Runs", "Accuracy, %", "Gain over the seed", "Calls", "Tokens", *["Seconds"] * timed]
    lines = [["Method", *heads], ["---", *["---:"] * len(heads)]]
    for row in rows:
        scores = [row.accuracy.text(), row.gain.text("+") if row.gain else ""]
        spent = [f"{row.calls:,.0f}", f"{row.tokens:,.0f}", *[f"{row.seconds:.1f}"] * timed]
        lines.append([f"`{row.method}`", str(row.runs), *scores, *spent])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def sections(runs: Runs) -> Iterator[tuple[str, list[str]]]:
    """Each group's mean, then its tasks one by one."""
    present = {task for by_task in runs.values() for task in by_task}
    others = sorted(present.difference(*GROUPS.values()))
    for group, tasks in (*GROUPS.items(), ("other", others)):
        if len(tasks) > 1 and present.issuperset(tasks):
            yield group, tasks
        yield from ((task, [task]) for task in tasks if task in present)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: every file of results")
    parser.add_argument("--methods", nargs="+", help="show only these")
    parser.add_argument("--charts", type=Path, metavar="FOLDER", help="where to write the charts")
    given = parser.parse_args(arguments)
    for path in given.files or sorted(RESULTS.glob("*.jsonl")):
        runs = arrange(record.read(path))
        if not runs:
            sys.exit(f"There are no results in {path}. Run benchmarks.compare first.")
        unit = "seeds" if path.stem == SIMULATED else "test rows"
        print(f"## {path.stem}\n\nBrackets hold {CONFIDENCE:.0%} intervals over {unit}.\n")
        for title, tasks in sections(runs):
            shown = given.methods or runs
            if not (rows := [row for row in standings(runs, tasks) if row.method in shown]):
                continue
            heading = f"Mean of the {title} tasks" if len(tasks) > 1 else title
            print(f"### {heading}\n\n{table(rows)}\n")
            if given.charts and (len(tasks) > 1 or path.stem == SIMULATED):
                from benchmarks.charts import draw

                draw(rows, f"{heading} ({path.stem})", given.charts, f"{path.stem}-{title}")


if __name__ == "__main__":
    main()
