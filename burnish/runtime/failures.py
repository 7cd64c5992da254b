"""Finding a candidate's failures, and choosing those that a critic is shown."""

from collections.abc import Sequence
from math import ceil

from burnish.models.request import BYTES_A_TOKEN
from burnish.prompts.ask import solved
from burnish.prompts.briefing import Case, describe_case, describe_cases
from burnish.runtime.costs import tokens_in
from burnish.runtime.node_runtime import NodeRuntime
from burnish.selection.sampling import balanced, grouped, in_turns
from burnish.selection.selector import FEWEST_ROWS, Trial
from burnish.state.candidate import Candidate
from burnish.state.example import Example
from burnish.state.search import Search

BLOCK = 48
# Of the remaining budget, for the search for failures and for the cases in one request.
SURVEY_SHARE, CASES_SHARE = 0.2, 0.05
# Of the optimizer's context, for the cases in one request.
CONTEXT_SHARE = 0.5
UNKNOWN_CONTEXT = 32_000
FEWEST_CASES = 3
SUCCESSES_SHOWN = 4
EXAMPLES_CRITIQUED = 8


def fresh_failures(runtime: NodeRuntime, candidate: Candidate) -> list[Example]:
    """The rows that it fails and has not learned from."""
    failed = runtime.results.failures(candidate.id)
    return [runtime.pool[row] for row in failed if row not in candidate.learned_from]


def survey(state: Search, runtime: NodeRuntime, candidate: Candidate) -> None:
    """Score more rows, until there are enough failures both to learn from and to score on."""
    untried = runtime.results.untried(
        candidate.id, (row.id for row in runtime.open_rows(candidate))
    )
    affordable = runtime.allowance().scaled(SURVEY_SHARE).times(runtime.row_cost(candidate))
    untried = untried[: max(0, int(min(len(untried), affordable)))]
    for start in range(0, len(untried), BLOCK):
        if len(fresh_failures(runtime, candidate)) >= state.recipe.mistakes_shown:
            return
        trial = Trial(candidate.id, untried[start : start + BLOCK])
        runtime.evaluator.score([trial], state.candidates)


def evidence(state: Search, runtime: NodeRuntime, candidate: Candidate) -> list[Case]:
    """The cases for a critique: failures of every kind, and then a few successes for contrast."""
    results = runtime.results.of(candidate.id)
    failures = fresh_failures(runtime, candidate)
    successes = [row for row in runtime.open_rows(candidate) if row.id in results]
    successes = [row for row in successes if results[row.id].score == 1]
    if state.recipe.survey_failures:
        failures = _half_of_each_kind(state, runtime, candidate, failures)
        has_rows_to_spare = failures and len(successes) > FEWEST_ROWS
        successes = balanced(successes[::-1], SUCCESSES_SHOWN if has_rows_to_spare else 0)
    elif failures:
        successes = []
    rows = [*failures[: state.recipe.mistakes_shown], *successes]
    return _fitting(state, runtime, [Case(row, results[row.id]) for row in rows])


def examples_to_improve(state: Search, runtime: NodeRuntime) -> Sequence[Example]:
    """The best candidate's own examples or, if it has none, rows that it fails."""
    best = state.best
    rows = best.prompt.examples or fresh_failures(runtime, best) or list(runtime.pool.values())
    return rows[-(state.recipe.few_shot_count or EXAMPLES_CRITIQUED) :]


def cases_as_text(state: Search, candidate: Candidate, cases: Sequence[Case]) -> str:
    """The cases for a request or, if there are none, the examples that the candidate shows."""
    if not cases:
        return solved(candidate.prompt.examples)
    return describe_cases(cases, room=int(BYTES_A_TOKEN * _room_for_cases(state)))


def _room_for_cases(state: Search) -> float:
    """How many tokens of cases the optimizer's context has room for."""
    return CONTEXT_SHARE * (state.setup.endpoints["optimizer"].context_window or UNKNOWN_CONTEXT)


def _half_of_each_kind(
    state: Search, runtime: NodeRuntime, candidate: Candidate, failures: Sequence[Example]
) -> list[Example]:
    """Choose half of each kind of failure. The rest are held back to score the edits on."""
    results = runtime.results.of(candidate.id)
    already_seen = frozenset().union(*(each.learned_from for each in state.candidates))
    rows = state.rng("failures").sample(failures, len(failures))
    rows.sort(key=lambda row: (row.id in already_seen, row.id in runtime.searched_earlier))
    kinds = grouped(rows, lambda row: (row.answer, results[row.id].answer))
    halves = in_turns(kind[: ceil(len(kind) / 2)] for kind in kinds)
    halves.sort(key=lambda row: row.id in runtime.searched_earlier)
    return halves[: ceil(len(rows) / 2)]


def _fitting(state: Search, runtime: NodeRuntime, cases: Sequence[Case]) -> list[Case]:
    """As many whole cases as the optimizer's context and the budget have room for."""
    token = state.setup.endpoints["optimizer"].usage(1, 0).but(calls=0)
    room = min(_room_for_cases(state), runtime.allowance().scaled(CASES_SHARE).times(token))
    chosen: list[Case] = []
    for case in cases:
        room -= tokens_in(describe_case(case))
        if room < 0 and len(chosen) >= FEWEST_CASES:
            break
        chosen.append(case)
    return chosen
