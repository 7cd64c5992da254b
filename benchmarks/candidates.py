"""Score every candidate of a Burnish run on rows that the run never saw.

The figures show what each stage is worth, and `benchmarks.replay` races them again with no model.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import burnish
from benchmarks import record
from benchmarks.arguments import parse
from benchmarks.compare import grade, new_folder, search
from benchmarks.datasets import GROUPS, TASKS, load_tasks
from benchmarks.methods import METHODS
from benchmarks.trial import Tuned
from benchmarks.with_burnish import renderer

ROWS = 160


def main(arguments: Sequence[str] | None = None) -> None:
    methods = {"burnish": METHODS["burnish"]}
    given = parse(arguments, __doc__, [*GROUPS, *TASKS], methods, "candidates.jsonl")
    tasks = load_tasks(given.tasks, given.data)
    for method, task, seed in product(given.methods, tasks, given.seeds):
        folder = new_folder(given.runs, task.name, method, seed)
        tuned = search(task, method, seed, given.server, folder)
        sample = replace(task, test=task.test[:ROWS])
        for each in burnish.inspect(folder / "run").state.candidates:
            name = f"{each.id}: {each.origin}"
            if given.again or (task.name, name, seed) not in record.read(given.results):
                candidate = Tuned(renderer(each.prompt), request=tuned.request)
                run = grade(sample, candidate, name, seed, given.server, folder / f"{each.id}.json")
                record.append(run, given.results)


if __name__ == "__main__":
    main()
