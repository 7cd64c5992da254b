"""From runs to each method's mean accuracy, gain and cost, with intervals."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from benchmarks.record import Record
from burnish.scoring.statistics import CONFIDENCE

RESAMPLES = 10_000
ORDER = ["seed", "few-shot", "mipro", "dspy-gepa", "gepa", "paper", "formula", "auto"]

Runs = dict[str, dict[str, list[Record]]]
"""By method, then by task."""


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def text(self, sign: str = "") -> str:
        value, low, high = (f"{100 * each:{sign}.1f}" for each in (self.value, self.low, self.high))
        return value if low == high else f"{value} [{low}, {high}]"


@dataclass(frozen=True)
class Standing:
    """One method over a set of tasks, each of which counts equally."""

    method: str
    runs: int
    accuracy: Estimate
    by_task: list[float]
    gain: Estimate | None
    """Over the seed prompt, on the same rows or in the same simulated worlds."""
    calls: float
    tokens: float
    seconds: float


def arrange(records: Iterable[Record]) -> Runs:
    def place(run: Record) -> tuple[int, str]:
        return ORDER.index(run.method.split(",")[0]), run.method

    runs: Runs = defaultdict(lambda: defaultdict(list))
    for run in sorted(records, key=place):
        runs[run.method][run.task].append(run)
    return {method: dict(tasks) for method, tasks in runs.items()}


def standings(runs: Runs, tasks: Sequence[str]) -> Iterator[Standing]:
    """Of the methods that have run on every one of the tasks."""
    for method, by_task in runs.items():
        if not by_task.keys() >= set(tasks):
            continue
        own = [by_task[task] for task in tasks]
        estimate = over_rows if own[0][0].scores else over_worlds
        scores = [_scores(each) for each in own]
        seeds = [_scores(runs.get("seed", {}).get(task, [])) for task in tasks]
        gains = [
            [after[unit] - before[unit] for unit in after.keys() & before.keys()]
            for after, before in zip(scores, seeds, strict=True)
        ]
        costs = [
            np.mean([(run.usage.calls, run.usage.tokens, run.seconds or 0) for run in each], axis=0)
            for each in own
        ]
        yield Standing(
            method,
            sum(map(len, own)),
            estimate([list(each.values()) for each in scores]),
            [fmean(each.values()) for each in scores],
            estimate(gains) if all(gains) and method != "seed" else None,
            *np.mean(costs, axis=0),
        )


def _scores(runs: Sequence[Record]) -> dict[int, float]:
    """The mean over runs for each test row or, on the simulator, for each world."""
    scores = defaultdict(list)
    for run in runs:
        for unit, score in enumerate(run.scores) if run.scores else [(run.seed, run.accuracy)]:
            scores[unit].append(score)
    return {unit: fmean(each) for unit, each in scores.items()}


def over_rows(tasks: Sequence[Sequence[float]]) -> Estimate:
    """A bootstrap of each task's test rows. It leaves out the luck of the search itself."""
    rng = np.random.default_rng(0)
    resampled: NDArray[np.float64] = np.mean(
        [rng.choice(rows, (RESAMPLES, len(rows))).mean(axis=1) for rows in tasks], axis=0
    )
    low, high = np.quantile(resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Estimate(fmean(map(fmean, tasks)), low, high)


def over_worlds(tasks: Sequence[Sequence[float]]) -> Estimate:
    """Student's interval. True accuracy has no sampling error, so only the seeds vary."""
    (worlds,) = tasks
    mean = fmean(worlds)
    if len(set(worlds)) == 1:
        return Estimate(mean, mean, mean)
    return Estimate(mean, *stats.t.interval(CONFIDENCE, len(worlds) - 1, mean, stats.sem(worlds)))


def profile(rows: Sequence[Standing], distances: Sequence[float]) -> dict[str, list[float]]:
    """Dolan and Moré's curve: the share of tasks on which a method is this close to the best."""
    scores = np.array([row.by_task for row in rows])
    behind = (scores.max(axis=0) - scores).round(9)
    return {
        row.method: [float(np.mean(gaps <= distance)) for distance in distances]
        for row, gaps in zip(rows, behind, strict=True)
    }
