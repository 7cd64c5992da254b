"""Score: the only way for a candidate to become the best so far."""

from collections.abc import Sequence
from dataclasses import replace

from burnish.recipes.stages import NEEDS
from burnish.runtime.costs import call_cost
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.sizing import Sizing
from burnish.selection.selector import FEWEST_ROWS, Contest, Entrant
from burnish.selection.strata import estimated_gain, rows_stood_for
from burnish.state.candidate import Candidate, CandidateId
from burnish.state.errors import InputError
from burnish.state.search import Search, Update
from burnish.state.usage import Limits, Usage, total

FIRST_ROWS = 8
BASELINE_SHARE = 0.25
SHORT_CONTEST = 0.5
"""The least part of its entry cost that a lone challenger's contest must be able to pay."""


def score(state: Search, runtime: NodeRuntime) -> Update:
    """Score the starting prompt, the first time, and then any waiting candidates."""
    if not state.moves and not runtime.results.of(state.baseline.id):
        _score_baseline(state, runtime)
        runtime.pinned.check(state.baseline)
    if not state.pending:
        return {}
    winner, objections = _decide(*_entered(state, runtime), state, runtime)
    judged = [_judged(each, winner, state, runtime) for each in state.pending]
    judged = [
        each.but(status="rejected", objection=objections[each.id])
        if each.id in objections
        else each
        for each in judged
    ]
    gained = state.gained or winner != state.best_id
    return {"candidates": state.with_changed(*judged), "best_id": winner, "gained": gained}


def _decide(
    contest: Contest, allowance: Limits, state: Search, runtime: NodeRuntime
) -> tuple[CandidateId, dict[CandidateId, str]]:
    """The winner, and why any that won before it were disqualified by a pinned case."""
    objections: dict[CandidateId, str] = {}
    start = runtime.gateway.spent
    while contest.challengers:
        _play(contest, allowance.less(total([runtime.gateway.spent], less=[start])), state, runtime)
        winner = runtime.selector.best(contest, runtime.results)
        is_new = winner != state.best_id
        if not (is_new and (objection := runtime.pinned.objection(state.candidates[winner]))):
            return winner, objections
        objections[winner] = objection
        others = tuple(each for each in contest.challengers if each.id != winner)
        contest = replace(contest, challengers=others)
    return state.best_id, objections


def _score_baseline(state: Search, runtime: NodeRuntime) -> None:
    """Score the starting prompt, on a few rows first, to check its replies and their cost."""
    contest = _contest_for(state.baseline, state, runtime)
    _play(replace(contest, most_rows=FIRST_ROWS), Limits(), state, runtime)
    if not runtime.results.entries:
        return
    _require_replies(state, runtime)
    _require_funds(state, runtime)
    share = BASELINE_SHARE if runtime.selector.scores_every_proposal else 1
    _play(contest, runtime.allowance().scaled(share), state, runtime)


def _entered(state: Search, runtime: NodeRuntime) -> tuple[Contest, Limits]:
    """A contest of as many of the waiting candidates as can be paid for, and what it may spend."""
    contest, allowance = _contest_for(state.best, state, runtime), Limits()
    entered: list[Candidate] = []
    for candidate in state.pending:
        wider = contest.joined_by(_entrant(candidate, state, runtime))
        cost = runtime.selector.entry_cost(wider, runtime.results)
        whole = _allowance([*entered, candidate], cost, state, runtime)
        share = whole.scaled(_share(cost, whole, state, runtime))
        # With little data, several sets of examples could leave no rows to compare them on.
        has_rows = len(wider.open_rows) >= min(FEWEST_ROWS, len(runtime.pool) // 2)
        if share.allow(cost) and (has_rows or not entered):
            contest, allowance = wider, share
        elif whole.allow(cost * SHORT_CONTEST) and not entered:
            # It has been paid for, so a short contest is better than none.
            contest, allowance = wider, whole
        else:
            continue
        entered.append(candidate)
    return contest, allowance


def _allowance(
    challengers: Sequence[Candidate], entry_cost: Usage, state: Search, runtime: NodeRuntime
) -> Limits:
    """What a contest may spend. A reviewer's edit of the finalist may go up to the cap."""
    finalist, budget = runtime.finalist_cost(state.best, *challengers), runtime.budget
    if state.stop_reason:
        return budget.up_to_cap(finalist)
    planned = budget.for_search(finalist)
    can_start = planned.allow(entry_cost * SHORT_CONTEST)
    if can_start or len(challengers) > 1 or not _is_paid_for(state, runtime):
        return planned
    # It cost more than was planned. A smaller test is better than a proposal that is never scored.
    entry = Limits(calls=entry_cost.calls, tokens=entry_cost.tokens)
    return budget.with_half_a_test(finalist).lowered_to(entry)


def _share(entry_cost: Usage, whole: Limits, state: Search, runtime: NodeRuntime) -> float:
    """The part of the whole allowance that a contest may use."""
    if state.stop_reason or not (state.move and runtime.selector.scores_every_proposal):
        return 1
    share = NEEDS[state.move.proposer].share
    if not _is_paid_for(state, runtime):
        return share
    # What was paid for gets a whole first round, even if that takes more than its share.
    first_round = entry_cost * (state.recipe.block_size / FEWEST_ROWS)
    return max(share, 1 / max(1, whole.times(first_round)))


def _is_paid_for(state: Search, runtime: NodeRuntime) -> bool:
    """Whether the optimizer wrote the waiting candidates, for a selector that must score them."""
    calls = NEEDS[state.move.proposer].optimizer_calls if state.move else 0
    return calls > 0 and runtime.selector.scores_every_proposal


def _play(contest: Contest, allowance: Limits, state: Search, runtime: NodeRuntime) -> None:
    """Run the selector's trials until it asks for no more, or the cap refuses one."""
    start = runtime.gateway.spent
    while not runtime.gateway.cap_reached:
        left = allowance.less(total([runtime.gateway.spent], less=[start]))
        trials = runtime.selector.next_trials(contest, runtime.results, left)
        if not trials:
            return
        runtime.evaluator.score(trials, state.candidates)
        contest = _with_measured_costs(contest, state, runtime)


def _contest_for(best: Candidate, state: Search, runtime: NodeRuntime) -> Contest:
    return Contest(
        best=_entrant(best, state, runtime),
        challengers=(),
        objective=runtime.objective,
        most_rows=state.setup.dev_size,
        seed=f"{state.setup.seed} {state.moves}",
        known={row: result.score for row, result in runtime.results.of(best.id).items()},
        stands_for=rows_stood_for(state.lineage(best), runtime.results),
    )


def _entrant(candidate: Candidate, state: Search, runtime: NodeRuntime) -> Entrant:
    return Entrant(
        id=candidate.id,
        row_cost=runtime.row_cost(candidate),
        call_cost=call_cost(candidate, state, runtime.results),
        learned_from=candidate.learned_from,
        group=candidate.group,
    )


def _with_measured_costs(contest: Contest, state: Search, runtime: NodeRuntime) -> Contest:
    best, *challengers = (
        replace(each, row_cost=runtime.row_cost(state.candidates[each.id]))
        for each in contest.entrants
    )
    return replace(contest, best=best, challengers=tuple(challengers))


def _judged(
    candidate: Candidate, winner: CandidateId, state: Search, runtime: NodeRuntime
) -> Candidate:
    gain = estimated_gain(
        runtime.objective, runtime.results, candidate.id, state.lineage(state.best)
    )
    judged = candidate.but(gain=gain, tokens_spent=runtime.budget.spent.tokens)
    if candidate.id == winner:
        return judged.but(status="adopted")
    return judged.but(status="passed over", objection=_why_it_lost(judged, winner, state, runtime))


def _why_it_lost(
    candidate: Candidate, winner: CandidateId, state: Search, runtime: NodeRuntime
) -> str:
    replies = runtime.results.of(candidate.id).values()
    if not replies:
        return "It was not scored, for lack of budget or of usable replies."
    if objection := runtime.objective.objection(replies):
        return objection
    if runtime.objective.loses_a_class(runtime.results, candidate.id, state.best_id):
        return "It stopped finding a class that the best prompt so far finds."
    if winner != state.best_id:
        return f"Candidate {winner} did better."
    if (candidate.gain or 0) > 0:
        return "Its lead was too small to pay for its length."
    return "It scored no higher than the best prompt so far."


def _require_replies(state: Search, runtime: NodeRuntime) -> None:
    """Stop before the budget goes on a model that says nothing."""
    model = state.setup.endpoints["model"]
    results = list(runtime.results.of(state.baseline.id).values())
    if results and all(each.cut_off and not each.reply for each in results):
        raise InputError(
            f"{model.name} used all {model.output_limit:,} of its output tokens before it answered."
            " Raise max_tokens under model_options."
        )
    if results and all(each.refused for each in results):
        failed = "failed on" if state.setup.app else "refused"
        raise InputError(f"{model.name} {failed} every row that it was given: {results[0].reason}")
    if results and state.setup.app and not any(each.steps for each in results):
        raise InputError(
            f"{model.name} called no LangChain model on its first rows. Burnish cannot count, cap "
            "or trace calls that are made with a provider's own SDK."
        )
    if not results and (causes := runtime.evaluator.empty_replies):
        raise InputError(f"{model.name} gave no reply that could be read. {max(causes)}".strip())
    if not results and runtime.skipped:
        raise InputError(
            f"No reply could be graded ({next(iter(runtime.skipped))}). Choose another --judge, "
            "or raise max_tokens under optimizer_options."
        )


def _require_funds(state: Search, runtime: NodeRuntime) -> None:
    """Stop, so that the cap can be raised, if rows cost far more than the plan could know."""
    setup, row = state.setup, runtime.row_cost(state.baseline)
    if row.calls > setup.costs.row.calls or row.tokens > 2 * setup.costs.row.tokens:
        own_cap = setup.cap if setup.own_cap else Limits()
        sizing = Sizing(setup.recipe, setup.costs.but(row=row), setup.endpoints, own_cap)
        try:
            sizing.require_funds(setup.pool_size, setup.test_size)
        except InputError as error:
            raise InputError(f"{error} Then resume the run.") from None
