"""Accuracy against tokens, and the performance profile of the PromptWizard paper."""

from collections.abc import Callable, Sequence
from itertools import cycle
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from benchmarks.standings import Standing, profile

Chart = Callable[[Axes, Sequence[Standing]], None]


def draw(rows: Sequence[Standing], title: str, folder: Path, stem: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _save(accuracy_against_tokens, rows, title, folder / f"{stem}-tokens.svg")
    if len(rows[0].by_task) > 1:
        _save(performance_profile, rows, title, folder / f"{stem}-profile.svg")


def accuracy_against_tokens(axes: Axes, rows: Sequence[Standing]) -> None:
    for row, marker in zip(rows, cycle("osD^vP*")):
        score = row.accuracy
        bars = np.abs([[score.value - score.low], [score.high - score.value]])
        axes.errorbar(row.tokens, score.value, bars, fmt=marker, capsize=3, label=row.method)
    axes.set(xlabel="Tokens spent on the search", ylabel="Accuracy")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def performance_profile(axes: Axes, rows: Sequence[Standing]) -> None:
    widest = np.ptp([row.by_task for row in rows], axis=0).max()
    distances = np.linspace(0, widest + 0.02, 400)
    curves = profile(rows, distances.tolist())
    # Curves share long stretches, so each is thinner than the one beneath it.
    for (method, shares), width in zip(
        curves.items(), np.linspace(4.5, 1.2, len(rows)), strict=True
    ):
        axes.step(100 * distances, shares, where="post", linewidth=width, label=method)
    axes.set(xlabel="Points behind the best method", ylabel="Tasks within that distance")


def _save(chart: Chart, rows: Sequence[Standing], title: str, path: Path) -> None:
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    chart(axes, rows)
    axes.set_title(title, fontsize="medium")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside right center", frameon=False)
    # With a fixed salt and no date, the same figures give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "burnish", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})
