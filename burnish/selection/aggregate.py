"""One score for a prompt from its grades on many rows, and each row's part in a change of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from burnish.state.example import Example, Grade

Graded = Sequence[tuple[Example, Grade]]

CLASS_WEIGHTED_METRICS = ("balanced_accuracy", "macro_f1")


def aggregate(metric: str, graded: Graded, weights: Sequence[float] | None = None) -> float:
    """The metric over these rows, or 0 if there are none. `weights` are sampling weights.

    Balanced accuracy and macro F1 average over the classes among the gold answers. Every other
    metric is the mean score.
    """
    if not graded:
        return 0.0
    if metric not in CLASS_WEIGHTED_METRICS:
        return fmean([grade.score for _, grade in graded], weights)
    counts = _ClassCounts(graded, weights)
    score_of = counts.f1 if metric == "macro_f1" else counts.recall
    return fmean([score_of(label) for label, size in counts.gold.items() if size])


def row_changes(
    metric: str, rows: Sequence[Example], before: Sequence[Grade], after: Sequence[Grade]
) -> list[float]:
    """One value a row, whose mean is the metric's gain. A row that did not change gives 0."""
    if metric == "macro_f1":
        return _f1_changes(rows, before, after)
    weights = class_weights(rows) if metric == "balanced_accuracy" else [1.0] * len(rows)
    return [
        weight * (new.score - old.score)
        for weight, old, new in zip(weights, before, after, strict=True)
    ]


def class_of(answer: str) -> str:
    """The class that an answer names, whatever its letter case."""
    return answer.strip().casefold()


def class_weights(rows: Sequence[Example]) -> list[float]:
    """Row weights that average 1 and give every class the same total."""
    labels = [class_of(row.answer) for row in rows]
    sizes = Counter(labels)
    return [len(rows) / (len(sizes) * sizes[label]) for label in labels]


class _ClassCounts:
    """For each class: how many rows have it, are given it, and are rightly given it."""

    def __init__(self, graded: Graded, weights: Sequence[float] | None = None) -> None:
        self.gold: dict[str, float] = defaultdict(float)
        self.predicted: dict[str, float] = defaultdict(float)
        self.correct: dict[str, float] = defaultdict(float)
        if weights is None:
            weights = [1.0] * len(graded)
        for (row, grade), weight in zip(graded, weights, strict=True):
            label = class_of(row.answer)
            self.gold[label] += weight
            # Any acceptable answer counts as a prediction of the row's own class.
            self.correct[label] += weight * grade.score
            self.predicted[label] += weight * grade.score
            if grade.legal and grade.score < 1:
                self.predicted[class_of(grade.answer)] += weight * (1 - grade.score)

    def recall(self, label: str) -> float:
        return self.correct[label] / self.gold[label]

    def f1(self, label: str) -> float:
        return 2 * self.correct[label] / self.f1_denominator(label)

    def f1_denominator(self, label: str) -> float:
        return self.gold[label] + self.predicted[label]


def _f1_changes(
    rows: Sequence[Example], before: Sequence[Grade], after: Sequence[Grade]
) -> list[float]:
    """Split the gain in macro F1 exactly among the rows, favouring neither prompt."""
    old = _ClassCounts(list(zip(rows, before, strict=True)))
    new = _ClassCounts(list(zip(rows, after, strict=True)))
    # A class's F1 changes by a reward for each added hit, less a cost for each added prediction.
    reward, cost = {}, {}
    for label in old.gold:
        old_size, new_size = old.f1_denominator(label), new.f1_denominator(label)
        reward[label] = 1 / old_size + 1 / new_size
        cost[label] = (old.correct[label] + new.correct[label]) / (old_size * new_size)

    def worth(row: Example, grade: Grade) -> float:
        label = class_of(row.answer)
        mistake = cost.get(class_of(grade.answer), 0.0) if grade.legal else 0.0
        return grade.score * (reward[label] - cost[label]) - (1 - grade.score) * mistake

    scale = len(rows) / len(reward)
    return [
        scale * (worth(row, new_grade) - worth(row, old_grade))
        for row, old_grade, new_grade in zip(rows, before, after, strict=True)
    ]
