"""Select examples: choose which solved rows the prompt shows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from burnish.recipes.stages import NEEDS
from burnish.runtime.demonstrations import showable, with_examples
from burnish.runtime.failures import fresh_failures, survey
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft
from burnish.runtime.retrieval import retrieval_drafts
from burnish.runtime.step_examples import step_example_sets
from burnish.selection import sampling
from burnish.selection.batches import in_batches
from burnish.selection.selector import Trial
from burnish.state.candidate import Candidate
from burnish.state.counts import count
from burnish.state.example import Example
from burnish.state.search import Search, Update
from burnish.state.usage import Limits, Usage, total

SMALL_SET, LARGE_SET, LARGEST_SET = 8, 32, 100


def select_examples(state: Search, runtime: NodeRuntime) -> Update:
    """Put up several sets to compete or, as PromptWizard does, one of wrong answers."""
    if runtime.has_inner_prompts:
        return runtime.propose(step_example_sets(state, runtime))
    rows = state.rng("examples").sample(list(runtime.pool.values()), len(runtime.pool))
    rows = showable(state, runtime, rows)
    if not rows:
        return {}
    if state.recipe.example_choice == "mistakes":
        return runtime.propose([_wrong_answers_first(rows, state, runtime)])
    if not state.has_tried("select_examples"):
        drafts = [*retrieval_drafts(rows, state, runtime), *_first_sets(rows, state, runtime)]
        return runtime.propose(_as_many_as_can_race(drafts, state, runtime))
    # A prompt that retrieves has every row already.
    return {} if state.best.prompt.retrieval else runtime.propose(_later_sets(rows, state, runtime))


def _wrong_answers_first(rows: Sequence[Example], state: Search, runtime: NodeRuntime) -> Draft:
    """Try a sample until enough answers are wrong, and make up any shortfall at random."""
    best, recipe, results = state.best, state.recipe, runtime.results
    wanted = recipe.few_shot_count or SMALL_SET
    sample = [row.id for row in rows if row.id not in best.learned_from][: recipe.example_pool]
    for batch in in_batches(results.untried(best.id, sample), recipe.batch_size):
        if len(results.failures(best.id)) < wanted:
            runtime.evaluator.score([Trial(best.id, batch, in_one_call=True)], state.candidates)
    wrong = set(results.failures(best.id))
    chosen = sorted(rows, key=lambda row: row.id not in wrong)[:wanted]
    origin = f"{count(len(chosen), 'example')}, wrong ones first"
    return with_examples(state, runtime, best, chosen, origin, layout="inline")


def _first_sets(rows: Sequence[Example], state: Search, runtime: NodeRuntime) -> Iterator[Draft]:
    """Sets of several sizes, on the best wording and on the starting one, likeliest first."""
    best, labels = state.best, state.setup.labels
    # An answer that no example shows is seldom given, so many classes get a larger set.
    wanted = min(max(LARGE_SET, len(labels or ())), LARGEST_SET)
    most = min(state.recipe.few_shot_count or wanted, max(1, len(runtime.open_rows(best)) // 2))
    spread = sampling.balanced(rows, most) if labels else sampling.diverse(rows, most)
    large = _affordable(best, spread, "class-balanced" if labels else "diverse", state, runtime)
    yield large
    size = min(len(large.rows), state.recipe.few_shot_count or LARGE_SET)
    is_large = size > 1.5 * SMALL_SET
    if is_large and not state.recipe.few_shot_count:
        yield with_examples(state, runtime, best, rows[:SMALL_SET], f"{SMALL_SET} random examples")
    # Many examples can teach what the edits did, or clash with them.
    parent = state.baseline if is_large else best
    origin = count(size, "random example") + ("" if parent is best else ", without the edits")
    yield with_examples(state, runtime, parent, rows[:size], origin)


def _later_sets(rows: Sequence[Example], state: Search, runtime: NodeRuntime) -> Iterator[Draft]:
    """A set that takes in some of the best candidate's failures."""
    best = state.best
    survey(state, runtime, best)
    failures = showable(state, runtime, fresh_failures(runtime, best))
    # Half are held back to score the set on.
    wrong = sampling.balanced(failures, min(SMALL_SET, (len(failures) + 1) // 2))
    wrong = wrong[: state.recipe.few_shot_count]
    if not wrong:
        return
    shown = best.prompt.examples
    if most := state.recipe.few_shot_count:
        shown = shown[max(0, len(shown) + len(wrong) - most) :]
    origin = count(len(wrong), "more example" if shown else "example") + ", from its failures"
    yield with_examples(state, runtime, best, wrong, origin, kept=shown)


def _affordable(
    parent: Candidate, rows: Sequence[Example], kind: str, state: Search, runtime: NodeRuntime
) -> Draft:
    """A draft with as many of the rows as the guards allow and the budget can score."""
    size = len(rows)
    while True:
        # Left in turns by class, the examples would suggest which answer comes next.
        chosen = state.rng("order").sample(rows[:size], size)
        draft = with_examples(state, runtime, parent, chosen, "")
        cost, allowance = _first_round([draft], state, runtime)
        # Fewer examples save no calls.
        fits = allowance.allow(cost.but(calls=0))
        if size <= 2 or (fits and not runtime.guards.objection(draft.all_prompts)):
            return replace(draft, origin=count(size, f"{kind} example"))
        size = size * 3 // 4


def _as_many_as_can_race(
    drafts: Sequence[Draft], state: Search, runtime: NodeRuntime
) -> Sequence[Draft]:
    """The first draft, and those after it that the budget can score on a whole first round."""
    for size in range(len(drafts), 1, -1):
        cost, allowance = _first_round(drafts[:size], state, runtime)
        if allowance.allow(cost):
            return drafts[:size]
    return drafts[:1]


def _first_round(
    drafts: Sequence[Draft], state: Search, runtime: NodeRuntime
) -> tuple[Usage, Limits]:
    """What the first round of their race would cost, and what the race may spend."""
    unscored = len(state.candidates)
    rivals = [
        Candidate(id=unscored, prompts=each.all_prompts, parent=each.parent.id) for each in drafts
    ]
    rows = min(state.recipe.block_size, state.setup.dev_size)
    allowance = runtime.allowance(*rivals).scaled(NEEDS["select_examples"].share)
    return total(map(runtime.row_cost, rivals)) * rows, allowance
