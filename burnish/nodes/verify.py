"""The final comparison: the only reader of the test split."""

from collections.abc import Sequence
from statistics import fmean

from burnish.nodes.formula import compose
from burnish.nodes.guards import with_kept_passages
from burnish.nodes.lab import Lab, Trial
from burnish.nodes.label import labelled
from burnish.scoring.analysis import analyse
from burnish.scoring.statistics import SIGNIFICANCE, compare, subset_t_test, weighted_scores
from burnish.state.example import Example
from burnish.state.formula import BaselineScore, FormulaStudy
from burnish.state.prompt import Prompt
from burnish.state.result import Measurement, Pair, Result, Verdict
from burnish.state.search import Search, Update
from burnish.state.usage import total


def verify(state: Search, lab: Lab) -> Update:
    """Run the seed and the finalist on the same unseen rows, once."""
    seed, finalist = state.seed.prompt, state.best.prompt
    formulas = _formulas(state)
    rows, trials = _run(state, lab, [seed, finalist, *formulas.values()])
    result = Result(
        verdict="unmeasured",
        prompt=finalist,
        seed_prompt=seed,
        finalist=state.leader,
        formula=state.study,
        test_reused=state.setup.test_reused,
        usage=lab.account.paid,
        notes=tuple(_notes(state, lab, rows, trials[:2])),
    )
    if not rows:
        return {"result": result}
    before, after, *others = (
        weighted_scores(
            state.setup.metric, list(zip(rows, (trial.mark for trial in each), strict=True))
        )
        for each in trials
    )
    comparison = compare(before, after, state.setup.seed)
    verdict: Verdict = "improved" if comparison.p_value <= SIGNIFICANCE else "unproven"
    if round(comparison.gain, 9) <= 0:
        verdict = "unchanged"
    result = result.but(
        verdict=verdict,
        prompt=seed if verdict == "unchanged" else finalist,
        seed_score=fmean(before),
        score=fmean(after),
        gain_interval=comparison.interval if state.leader else (0.0, 0.0),
        p_value=comparison.p_value,
        test_examples=len(rows),
        examples_needed=comparison.examples_needed if verdict == "unproven" else None,
        before=_measurement(rows, trials[0], state.setup.labels),
        after=_measurement(rows, trials[1], state.setup.labels),
        pairs=tuple(
            Pair(example=row, before=old.mark, after=new.mark)
            for row, old, new in zip(rows, trials[0], trials[1], strict=True)
        ),
        formula=_with_baselines(state, others) if others else state.study,
    )
    return {"result": result}


def _measurement(
    rows: Sequence[Example], trials: Sequence[Trial], labels: Sequence[str] | None
) -> Measurement:
    return Measurement(
        errors=analyse(rows, [trial.mark for trial in trials], labels),
        per_thousand=total(trial.answering for trial in trials) * (1000 / len(trials)),
    )


def _run(
    state: Search, lab: Lab, prompts: Sequence[Prompt]
) -> tuple[list[Example], list[list[Trial]]]:
    """The rows on which every prompt has a result, and each prompt's results."""
    lab.purse.stretch()
    # A synthetic example can match a test row by chance.
    shown = {example.key for example in state.best.prompt.examples}
    rows = [row for row in state.rows.test if row.key not in shown] if state.pool else []
    rows = rows[: lab.purse.test_rows_covered(len(rows))]
    if state.setup.answers_from == "model":
        rows = labelled(state, lab, rows)
    flat = lab.trial([(prompt, row) for prompt in prompts for row in rows])
    table = [flat[at * len(rows) :][: len(rows)] for at in range(len(prompts))]
    whole = [at for at in range(len(rows)) if all(trials[at] for trials in table)]
    kept = [[trial for at in whole if (trial := trials[at])] for trials in table]
    return [rows[at] for at in whole], kept


def _formulas(state: Search) -> dict[str | None, Prompt]:
    """The selected formula, then each baseline that it is to be compared with."""
    if not state.study or not state.setup.extra_test_prompts:
        return {}
    study = state.study
    return {None: state.candidates[study.current].prompt} | {
        name: with_kept_passages(state, compose(state, features))
        for name, features in study.texts.baselines.items()
    }


def _with_baselines(state: Search, scores: Sequence[Sequence[float]]) -> FormulaStudy:
    study, (selected, *rivals) = state.formula_study, scores
    baselines = [
        BaselineScore(
            name=name,
            features=tuple(features),
            score=fmean(rival),
            p_value=subset_t_test(rival, selected),
        )
        for (name, features), rival in zip(study.texts.baselines.items(), rivals, strict=True)
    ]
    return study.but(baselines=tuple(baselines), selected_score=fmean(selected))


def _notes(
    state: Search, lab: Lab, rows: Sequence[Example], trials: Sequence[Sequence[Trial]]
) -> list[str]:
    notes = [*state.setup.notes, *state.notes]
    if state.setup.test_reused:
        notes.append(
            "The test split has been used before, by a fork or by the run that this was forked "
            "from. Choosing among such runs by their scores overstates the gain."
        )
    if missing := len(state.rows.test) - len(rows):
        notes.append(f"{missing} test rows could not be paid for or graded, and are left out.")
    if cut_off := sum(trial.mark.cut_off for each in trials for trial in each):
        limit = state.setup.endpoints["model"].output_limit
        notes.append(
            f"{cut_off} test replies reached the limit of {limit:,} output tokens "
            "(max_tokens under model_options), and were graded as they stood."
        )
    if refused := [trial.mark.reason for each in trials for trial in each if trial.mark.refused]:
        notes.append(
            f"{len(refused)} test calls were refused, and scored 0. One said: {refused[0]}"
        )
    if lab.skipped:
        causes = "; ".join(f"{count} from the {cause}" for cause, count in lab.skipped.items())
        notes.append(f"Some replies could not be used, even when asked for again: {causes}.")
    if lost := lab.account.wasted.calls:
        notes.append(f"The usage includes {lost} calls whose replies were lost on the way.")
    return notes
