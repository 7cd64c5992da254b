"""`evaluate`: one prompt's score on a file of rows, and the gate on it."""

from collections.abc import Iterator, Mapping
from typing import Any

from burnish.runs.sample import draw_sample, independent
from burnish.runs.scoring import score_subjects
from burnish.runs.sources import Source
from burnish.runs.subjects import load_subject
from burnish.runtime.context import Context
from burnish.selection.aggregate import aggregate
from burnish.selection.statistics import score_interval
from burnish.state.errors import InputError
from burnish.state.evaluation import Evaluation, GradedRow


def evaluate_source(
    source: Source,
    keys: Mapping[str, Any],
    context: Context,
    *,
    max_rows: int,
    min_score: float | None,
) -> Evaluation:
    if min_score is not None and not 0 <= min_score <= 1:
        raise InputError("'min_score' runs from 0 to 1.")
    subject = load_subject(source, [source], keys, context)
    metric, cases = subject.setup.metric, subject.dataset.pinned
    gated = min_score is not None or bool(cases)
    sample = draw_sample([subject], max_rows, keep_searched=min_score is None)
    scores = score_subjects([subject], sample, gated=gated)

    graded = {place: (subject.row(place), result) for place, [result] in scores.rows.items()}
    score = aggregate(metric, list(graded.values()))
    distinct = independent([subject], [place for place in sample.places if place in graded])
    low, high = score_interval(metric, [graded[place] for place in distinct])
    evaluation = Evaluation(
        metric=metric,
        score=score,
        score_interval=(min(low, score), max(high, score)),
        rows=[GradedRow.of(row, result.reply, result) for row, result in graded.values()],
        pinned=[GradedRow.of(cases[at], each.reply, each) for at, [each] in scores.pinned.items()],
        usage=scores.usage,
        notes=scores.notes,
    )
    failures = [*_failures(evaluation, min_score), *scores.gaps] if gated else []
    return evaluation.but(failures=failures)


def _failures(evaluation: Evaluation, min_score: float | None) -> Iterator[str]:
    if min_score is not None and round(evaluation.score, 9) < min_score:
        yield f"{evaluation.score:g} is below --min-score {min_score:g}."
    if failed := sum(case.score < 1 for case in evaluation.pinned):
        yield f"It fails {failed:,} of {len(evaluation.pinned):,} pinned cases."
