"""Verify: the final test, and the only reader of the held-out rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from burnish.runtime.costs import cost_ratio, per_thousand
from burnish.runtime.final_test import TestResults, run_final_test
from burnish.runtime.formulas import compose
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import as_main
from burnish.runtime.reference import as_migration
from burnish.runtime.test_reuse import note_finalist
from burnish.runtime.traces import notes_on_unused
from burnish.runtime.trimming import removed_passages
from burnish.scoring.analysis import analyse
from burnish.selection.aggregate import aggregate
from burnish.selection.final_test import CHEAPER_RATIO, conclude
from burnish.selection.statistics import subset_t_test
from burnish.selection.strata import leads_clearly
from burnish.state.candidate import Prompts
from burnish.state.counts import count
from burnish.state.endpoint import Endpoint
from burnish.state.formula import BaselineScore, FormulaStudy
from burnish.state.result import Measurement, Pair, Result
from burnish.state.results import RowResult
from burnish.state.search import Search, Update


def verify(state: Search, runtime: NodeRuntime) -> Update:
    """Run the starting prompt and the finalist on the same unseen rows, once."""
    # A fork can bring a best candidate that has not met the pinned cases in this run.
    state = state.but(best_id=runtime.pinned.nearest_that_holds(state.best).id)
    runtime.pinned.check(state.baseline)
    setup, baseline, finalist = state.setup, state.baseline, state.best
    reused = note_finalist(runtime.store, setup.run_id, finalist.prompts) or setup.test_reused
    test = run_final_test(state, runtime, _formulas(state))
    result = Result(
        goal=setup.goal,
        verdict="unmeasured",
        recommendation="test_more" if finalist.id else "keep",
        returned=finalist.prompts,
        baseline=baseline.prompts,
        finalist=finalist.id,
        formula=_with_baselines(state, test) if test.rows and test.others else state.study,
        test_reused=reused,
        stop_reason=state.stop_reason,
        notes=tuple(_notes(state, runtime, test, reused)),
    )
    if test.rows:
        result = _with_verdict(result, test, state, runtime)
    if setup.goal == "cost":
        result = result.but(removed=tuple(removed_passages(result.baseline, result.returned)))
    result = result.but(usage=runtime.gateway.ledger.account.paid)
    examples = [each for prompt in result.returned.values() for each in prompt.rows]
    shown = {each.key for each in examples if not each.synthetic}
    returned = finalist if result.returned == finalist.prompts else baseline
    result = result.but(rows_shown=len(shown), pinned=runtime.pinned.outcomes(returned))
    return {"result": result, "best_id": finalist.id}


def _with_verdict(result: Result, test: TestResults, state: Search, runtime: NodeRuntime) -> Result:
    setup = state.setup
    model = setup.endpoints["model"]
    today = setup.endpoints.get("reference", model)
    before = _measure(test, test.before, state.baseline.prompts, today, state)
    after = _measure(test, test.after, state.best.prompts, model, state)
    ratio = cost_ratio(before.per_thousand, after.per_thousand, same_model=today.name == model.name)
    # A move to a cheaper model is worth making if it is as good, whatever the search was for.
    moves_to_save = runtime.reference and ratio is not None and ratio <= CHEAPER_RATIO
    conclusion = conclude(
        setup.metric,
        test.rows,
        test.before,
        test.after,
        planned=test.planned,
        cost_ratio=1 if ratio is None else ratio,
        goal="cost" if moves_to_save else setup.goal,
        margin=setup.margin,
        classes=bool(setup.labels),
        led_search=leads_clearly(runtime.objective, runtime.results, state.best_id, state.baseline),
    )
    comparison = conclusion.comparison
    result = result.but(
        verdict=conclusion.verdict,
        recommendation=conclusion.recommendation,
        reason=conclusion.reason,
        seed_score=comparison.before,
        score=comparison.after,
        gain_interval=comparison.interval if state.best_id or runtime.reference else (0.0, 0.0),
        p_value=comparison.p_value,
        test_examples=len(test.rows),
        examples_needed=conclusion.examples_needed,
        cost_ratio=ratio,
        before=before,
        after=after,
        pairs=tuple(
            Pair(example=row, before=old, after=new)
            for row, old, new in zip(test.rows, test.before, test.after, strict=True)
        ),
    )
    objection = replace(runtime.answer_format, replies=test.before).objection(test.after)
    if runtime.reference:
        result = as_migration(result, setup)
        objection = objection or runtime.reference.objection(runtime.pinned.outcomes(state.best))
    if objection:
        result = result.but(verdict="unchanged", recommendation="keep", reason=objection)
    return result.but(returned=result.baseline) if result.verdict == "unchanged" else result


def _measure(
    test: TestResults,
    results: Sequence[RowResult],
    prompts: Prompts,
    model: Endpoint,
    state: Search,
) -> Measurement:
    return Measurement(
        errors=analyse(test.rows, results, state.setup.labels),
        per_thousand=per_thousand(prompts, [each.usage for each in results], model),
    )


def _formulas(state: Search) -> list[Prompts]:
    """The selected formula, then each of the user's formulas that it is compared with."""
    study, baselines = state.study, state.setup.formula_baselines
    if not study or not baselines:
        return []
    base = state.candidates[study.base]
    composed = [compose(state, study, base.prompt, features) for features in baselines.values()]
    return [state.candidates[study.current].prompts, *(as_main(base, each) for each in composed)]


def _with_baselines(state: Search, test: TestResults) -> FormulaStudy | None:
    def score(results: Sequence[RowResult]) -> float:
        return aggregate(state.setup.metric, list(zip(test.rows, results, strict=True)))

    selected, *rivals = test.others
    baselines = [
        BaselineScore(
            name=name,
            features=tuple(features),
            score=score(rival),
            p_value=subset_t_test(
                [each.score for each in rival], [each.score for each in selected]
            ),
        )
        for (name, features), rival in zip(
            state.setup.formula_baselines.items(), rivals, strict=True
        )
    ]
    return state.study and state.study.but(
        baselines=tuple(baselines), selected_score=score(selected)
    )


def _notes(state: Search, runtime: NodeRuntime, test: TestResults, reused: bool) -> Iterator[str]:
    yield from dict.fromkeys([*state.setup.notes, *state.notes, *runtime.gateway.notes])
    if state.stop_reason == "budget":
        yield "The budget ended the search. With a higher cap it would have tried more."
    if reused:
        yield (
            "The test split has been used before, in whole or part, by a fork or an earlier run. "
            "Choosing among such runs by their scores overstates the gain."
        )
    if unpaid := test.unpaid:
        yield f"The comparison leaves out {count(unpaid, 'test row')} that could not be paid for."
    if test.dropped:
        yield f"{count(test.dropped, 'test row')} gave nothing to grade: left out for both prompts."
    results = [*test.before, *(test.after if state.best_id or runtime.reference else ())]
    if state.setup.app:
        searched = runtime.results.of(state.baseline.id).values()
        yield from notes_on_unused(state.baseline.prompts, [*searched, *results])
    if cut_off := sum(each.cut_off for each in results):
        limit = state.setup.endpoints["model"].output_limit
        yield (
            f"The limit of {limit:,} output tokens (max_tokens under model_options) cut off "
            f"{cut_off:,} of the test's replies. A reply that is cut off is graded as it stands."
        )
    if refused := [each.reason for each in results if each.refused]:
        failed = "The app failed on" if state.setup.app else "The model refused"
        yield f"{failed} {count(len(refused), 'test request')}, which scored 0: {refused[0]}"
    if runtime.skipped:
        causes = "; ".join(f"{count} from the {cause}" for cause, count in runtime.skipped.items())
        yield f"Some replies could not be used, even when asked for again: {causes}."
    if lost := runtime.gateway.ledger.account.wasted.calls:
        yield f"The usage includes {count(lost, 'call')} with a lost, empty or repeated reply."
