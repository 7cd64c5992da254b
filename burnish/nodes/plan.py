"""Plan: choose the next move, or end the search."""

from burnish.recipes.stages import NEEDS, TYPICAL_GROWTH, agenda
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.trimming import can_score_a_trim, cheapest_adopted, next_drop, wordy_passages
from burnish.selection.selector import FEWEST_ROWS
from burnish.state.recipe import Move
from burnish.state.result import StopReason
from burnish.state.search import Search, Update

ILLEGAL_SHARE = 0.1
ENOUGH_TO_TELL = 48


def plan(state: Search, runtime: NodeRuntime) -> Update:
    """Make the first move on the agenda that has work to do and can be paid for."""
    if state.stop_reason:
        return {}
    started: Update = {"moves": state.moves + 1, "again": False, "feedback": []}
    if state.again:
        return started
    passes = [(state.agenda, started)]
    if state.recipe.repeat and (state.gained or not state.repeated):
        passes.append((agenda(state.recipe), started | {"gained": False, "repeated": True}))
    lacks_funds = False
    for moves, update in passes:
        # A short race is better than no search, but is too noisy to improve on a finished pass.
        rows = state.recipe.block_size if update.get("repeated", state.repeated) else FEWEST_ROWS
        for place, move in enumerate(moves):
            if not _has_work(move, state, runtime):
                continue
            if _is_affordable(move, rows, state, runtime):
                return update | {"move": move, "agenda": moves[place + 1 :]}
            lacks_funds = True
    reason = "budget" if lacks_funds else _why_nothing_is_left(state, runtime)
    best = cheapest_adopted(state, runtime) if state.setup.goal == "cost" else state.best
    return {"move": None, "agenda": [], "feedback": [], "stop_reason": reason, "best_id": best.id}


def _has_work(move: Move, state: Search, runtime: NodeRuntime) -> bool:
    if not runtime.pool:
        return False
    if move.stage == "drop":
        return next_drop(state, runtime) is not None
    if move.stage == "shorten":
        return bool(wordy_passages(state, runtime))
    if not NEEDS[move.proposer].fits_inner_prompts and runtime.has_inner_prompts:
        return False
    if NEEDS[move.proposer].examples and not state.setup.shows_examples:
        return False
    if runtime.selector.scores_every_proposal and not _has_room_to_gain(move, state, runtime):
        return False
    match move.proposer:
        case "fix_format" if move.stage == "refine":
            return runtime.edit_that_broke_the_format is not None
        case "fix_format":
            return not state.has_tried("fix_format") and _is_often_illegal(state, runtime)
        case "prune":
            return bool(state.edits_to_prune or state.edits_to_combine)
        case "reason" if state.recipe.example_choice == "mistakes":
            return bool(state.best.prompt.examples)
        case "reason":
            in_json_mode = state.setup.endpoints["model"].options.json_mode
            return runtime.answer_format.allows_reasoning and not in_json_mode
    return True


def _is_affordable(move: Move, rows: int, state: Search, runtime: NodeRuntime) -> bool:
    """Whether a somewhat longer prompt could be written, scored on so many rows, and tested."""
    if not runtime.selector.scores_every_proposal:
        return True
    if move.stage in ("drop", "shorten"):
        return can_score_a_trim(move, state, runtime)
    setup = state.setup
    row = runtime.longer_row(state.best, max(TYPICAL_GROWTH, 2 * setup.costs.example_tokens))
    writing = setup.costs.optimizer * NEEDS[move.proposer].optimizer_calls
    rows = min(rows, setup.dev_size)
    # The best must meet the same rows, and the proposal may use up half of those that it has met.
    unmet = max(0, rows - state.best.rows // 2)
    scoring = row * rows + runtime.row_cost(state.best) * unmet
    return runtime.budget.for_search(row).allow(writing + scoring)


def _has_room_to_gain(move: Move, state: Search, runtime: NodeRuntime) -> bool:
    """Whether the best prompt fails enough rows to repay the move. Examples need more."""
    best = state.best
    if _is_out_of_rows(state, runtime):
        return False
    if NEEDS[move.proposer].examples and best.rows >= ENOUGH_TO_TELL:
        return 1 - (best.score or 0) > 3 * state.recipe.length_price
    return not _is_flawless(state, runtime)


def _is_out_of_rows(state: Search, runtime: NodeRuntime) -> bool:
    """Whether the best candidate has learned from so many rows that a race would be luck."""
    return len(runtime.open_rows(state.best)) < min(FEWEST_ROWS, len(runtime.pool) // 2)


def _is_flawless(state: Search, runtime: NodeRuntime) -> bool:
    best, results = state.best, runtime.results
    rows = (row.id for row in runtime.open_rows(best))
    return not results.failures(best.id) and not results.untried(best.id, rows)


def _is_often_illegal(state: Search, runtime: NodeRuntime) -> bool:
    results = runtime.results.of(state.best_id).values()
    illegal = sum(not each.legal and each.score < 1 for each in results)
    return illegal > ILLEGAL_SHARE * len(results)


def _why_nothing_is_left(state: Search, runtime: NodeRuntime) -> StopReason:
    if state.best.rows and _is_flawless(state, runtime):
        return "no failures"
    if state.recipe.repeat and _is_out_of_rows(state, runtime):
        return "no rows"
    return "no gain" if state.recipe.repeat else "stages done"
