"""`compare`: two prompts, or one prompt on two models, on the same rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from burnish.runs.sample import Sample, draw_sample, independent
from burnish.runs.scoring import Scores, score_subjects
from burnish.runs.sources import Source
from burnish.runs.subjects import Subject, load_subject
from burnish.runtime.context import Context
from burnish.runtime.costs import production_cost
from burnish.selection import statistics
from burnish.selection.final_test import compare_verdict
from burnish.selection.lost_classes import lost_classes
from burnish.state.errors import InputError
from burnish.state.evaluation import ComparedRow, Comparison, GradedRow, Side
from burnish.state.pinned import PinnedCase
from burnish.state.results import RowResult
from burnish.state.usage import total

DEFAULT_MARGIN = 0.05


def load_pair(
    sources: Sequence[Source],
    keys: Mapping[str, Any],
    context: Context,
    model_b: Any,
    price_b: Any,
) -> tuple[Subject, Subject]:
    """A and B, graded alike. `keys` apply to both, but for A's price if B has its own model."""
    first = load_subject(sources[0], sources, keys, context)
    keys = dict(keys)
    if model_b is not None:
        is_spec = isinstance(model_b, str)
        keys.pop("price", None)
        keys |= {"model": model_b if is_spec else None}
        context = context.but(model=None if is_spec else model_b)
    if price_b is not None:
        keys["price"] = price_b
    try:
        second = load_subject(sources[-1], sources, keys, context)
    except InputError as error:
        hint = str(error).replace("--price ", "--price-b ") if model_b else str(error)
        raise InputError(f"B: {hint}") from None
    if second.setup.own_cap and not first.setup.own_cap:
        # A dollar cap cannot bind a free model, but it does bind the pair.
        first = replace(first, setup=first.setup.but(cap=second.setup.cap, own_cap=True))
    return first, second.graded_like(first)


def compare_pair(
    pair: tuple[Subject, Subject], *, max_rows: int, margin: float, fail_if_worse: bool
) -> Comparison:
    if not 0 < margin < 1:
        raise InputError("'margin' lies between 0 and 1: 0.05 is five points.")
    cases = pair[0].dataset.pinned
    gated = fail_if_worse or bool(cases)
    scores = score_subjects(pair, _sample(pair, max_rows), gated=gated)
    comparison = _compared(pair, scores, margin)
    failures = [*_failures(comparison, fail_if_worse), *scores.gaps] if gated else []
    return comparison.but(failures=failures)


def _sample(pair: Sequence[Subject], max_rows: int) -> Sample:
    sample = draw_sample(pair, max_rows, keep_searched=False)
    places = independent(pair, sample.places)
    copies = len(sample.places) - len(places)
    notes = [f"Rows left out as near-duplicates of others: {copies:,}."] if copies else []
    return Sample(places, sample.notes + notes)


def _compared(pair: tuple[Subject, Subject], scores: Scores, margin: float) -> Comparison:
    a, b = pair
    rows = [a.row(place) for place in scores.rows]
    before, after = zip(*scores.rows.values(), strict=True)
    measured = statistics.compare(a.setup.metric, rows, before, after)
    verdict, reason = compare_verdict(measured, margin), ""
    lost = lost_classes(rows, before, after) if a.setup.labels else []
    if lost and verdict in ("better", "equivalent"):
        verdict, reason = "unclear", f'B has stopped finding "{lost[0]}", which A finds.'
    sides = _side(a, before), _side(b, after)
    notes = list(scores.notes)
    if sides[0].cost_per_call and sides[1].cost_per_call is not None:
        cost_ratio = sides[1].cost_per_call / sides[0].cost_per_call
    else:
        cost_ratio = sides[1].tokens_per_call / sides[0].tokens_per_call
        if sides[0].model != sides[1].model:
            notes.append(
                "The costs are compared in tokens. Give --price and --price-b for dollars."
            )
    return Comparison(
        metric=a.setup.metric,
        verdict=verdict,
        reason=reason,
        scores=(measured.before, measured.after),
        difference_interval=measured.interval,
        margin=margin,
        cost_ratio=cost_ratio,
        sides=sides,
        rows=[
            ComparedRow(
                a=GradedRow.of(a.row(place), old.reply, old),
                b=GradedRow.of(b.row(place), new.reply, new),
            )
            for place, (old, new) in scores.rows.items()
        ],
        pinned=[
            PinnedCase.of(a.dataset.pinned[at], old, new)
            for at, (old, new) in scores.pinned.items()
        ],
        usage=scores.usage,
        notes=notes,
    )


def _side(subject: Subject, results: Sequence[RowResult]) -> Side:
    model = subject.setup.endpoints["model"]
    spent = total(result.usage for result in results)
    mean = spent * (1 / len(results))
    # With no price, or a price of nothing, `production_cost` would count tokens.
    cost = production_cost(subject.prompts, mean, model) if mean.cost else mean.cost
    return Side(
        name=subject.source.name,
        model=model.name,
        prompts=dict(subject.prompts),
        tokens_per_call=max(1, spent.tokens / len(results)),
        cost_per_call=cost,
    )


def _failures(comparison: Comparison, fail_if_worse: bool) -> Iterator[str]:
    if fail_if_worse and comparison.verdict == "worse":
        yield "B is worse than A."
    if broken := sum(case.outcome == "broken" for case in comparison.pinned):
        yield f"B breaks {broken:,} of {len(comparison.pinned):,} pinned cases."
