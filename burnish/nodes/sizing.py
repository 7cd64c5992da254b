"""How large a run is: its budget, its splits and its estimate, before any call."""

from dataclasses import dataclass
from math import ceil, floor, log10

from burnish.nodes.estimates import Costs
from burnish.nodes.purse import SHORTEST_RACE
from burnish.state.errors import InputError
from burnish.state.formula import FEATURES
from burnish.state.recipe import Recipe
from burnish.state.usage import Budget, Limits, Usage

FEWEST_TO_HOLD_OUT = 10
TEST_SHARE = 1 / 3
SMALLEST_TEST, MODEST_TEST, LARGEST_TEST = 12, 30, 1000
LARGEST_DEV, LARGEST_POOL = 240, 1000
FULL_SCORING_DEV = 100
# A default run's effort: this many rows under the seed and as many under a full-sized candidate.
DEFAULT_PAIRS = 100
DEFAULT_CALLS_A_PAIR = 3.2
# The default effort grows with the data, up to double, because more rows can prove more.
ROWS_AT_DEFAULT_EFFORT = 200
DEFAULT_CAP_OVER_EFFORT = 2
MOST_TOKENS_UNASKED = 1_000_000
# Of the search's pairs and of its rows. The rest pay for later races, and supply the examples.
DEV_SHARE_OF_PAIRS, DEV_SHARE_OF_ROWS = 0.64, 0.7
TEST_SHARE_OF_TIGHT_CAP = 0.4
SMALLEST_POOL, POOL_OVER_DEV = 200, 5
# What a search is expected to use before it runs out of things to try.
MOST_RACES, OPTIMIZER_CALLS = 20, 8


@dataclass(frozen=True)
class Sizes:
    budget: Budget
    test: int
    dev: int
    pool: int
    estimate: Usage


def size_run(
    recipe: Recipe, costs: Costs, cap: Limits, rows: int, own_test: int | None, extra_prompts: int
) -> Sizes:
    """`extra_prompts` are scored on the test split beside the seed and the finalist."""
    finalist = costs.large_row if recipe.scoring == "race" else costs.small_row
    pair = costs.seed_row + finalist * (1 + extra_prompts) + costs.labelling
    scale = min(2, max(1, rows / ROWS_AT_DEFAULT_EFFORT))
    pairs = min(DEFAULT_PAIRS * scale, _most_pairs(pair))
    if cap:
        if short := shortfall(cap, costs):
            raise InputError(
                f"A cap of {cap} is too small to try a candidate and test it. Use at least {short}."
            )
        pairs = min(Budget.within(cap).effort.times(pair), 4 * LARGEST_TEST)

    test = _test_size(recipe, costs, cap, pairs, rows, own_test)
    spare = rows - (test if own_test is None else 0)
    dev = _dev_size(recipe, pairs - test if cap else pairs / 2, spare, bounded=bool(cap))
    most = 2 * dev if costs.labelling.calls else LARGEST_POOL
    useful = min(most, max(SMALLEST_POOL, POOL_OVER_DEV * dev))
    pool = min(spare, recipe.train_size or useful)
    search = _search_cost(recipe, costs, pair, dev, pairs) + costs.labelling * pool
    estimate = search + pair * test

    if cap:
        budget = Budget.within(cap)
        return Sizes(budget, test, dev, pool, estimate * min(1, budget.effort.times(estimate)))
    if recipe.scoring == "race":
        calls = ceil(estimate.calls * DEFAULT_CALLS_A_PAIR / 2)
        effort = Limits(calls=calls, tokens=estimate.tokens)
    else:
        # These recipes have a set course, which the effort should never cut short.
        effort = Limits(calls=estimate.calls, tokens=estimate.tokens).scaled(2)
    room = effort.scaled(DEFAULT_CAP_OVER_EFFORT)
    ceiling = room.but(tokens=int(_rounded_up((room.tokens or 0) + 2 * costs.worst.tokens)))
    return Sizes(Budget(cap=ceiling, effort=effort), test, dev, pool, estimate)


def _most_pairs(pair: Usage) -> float:
    """Long rows must not run up a large bill that nobody asked for."""
    return max(2 * SHORTEST_RACE + 2, MOST_TOKENS_UNASKED / pair.tokens)


def _test_size(
    recipe: Recipe, costs: Costs, cap: Limits, pairs: float, rows: int, own_test: int | None
) -> int:
    if own_test is None and rows < FEWEST_TO_HOLD_OUT:
        return 0
    available = round(rows * TEST_SHARE) if own_test is None else own_test
    if recipe.test_size:
        return min(recipe.test_size, rows - 2 if own_test is None else own_test)
    if own_test is not None and not cap:
        return int(min(own_test, LARGEST_TEST, _most_pairs(costs.seed_row + costs.large_row)))
    # Under a tight cap, a smaller finalist is better than a test too small to tell anything.
    small_pairs = Budget.within(cap).effort.times(
        costs.seed_row + costs.small_row + costs.labelling
    )
    wanted = max(pairs / 2, min(MODEST_TEST, small_pairs * TEST_SHARE_OF_TIGHT_CAP))
    wanted = max(SMALLEST_TEST, min(wanted, small_pairs - SHORTEST_RACE - 1))
    return int(min(available, LARGEST_TEST, wanted))


def _dev_size(recipe: Recipe, pairs_left: float, rows: int, *, bounded: bool) -> int:
    rows = min(rows, recipe.train_size or rows)
    if recipe.dev_size:
        return min(recipe.dev_size, rows)
    wanted = min(LARGEST_DEV, pairs_left * DEV_SHARE_OF_PAIRS)
    if recipe.scoring == "full":
        wanted = min(FULL_SCORING_DEV, 2 * pairs_left / _prompts_in_full(recipe))
        wanted = wanted if bounded else FULL_SCORING_DEV
    return int(min(ceil(rows * DEV_SHARE_OF_ROWS), max(SHORTEST_RACE, wanted)))


def _search_cost(recipe: Recipe, costs: Costs, pair: Usage, dev: int, pairs: float) -> Usage:
    if recipe.scoring == "race":
        return pair * min(pairs / 2, MOST_RACES * dev) + costs.optimizer * OPTIMIZER_CALLS
    if recipe.scoring == "full":
        return costs.small_row * (dev * _prompts_in_full(recipe)) + costs.optimizer
    mutations = recipe.mutate_rounds * recipe.style_variations * recipe.max_batches
    calls = {
        "instruction": recipe.refine_rounds * (recipe.mutate_rounds + mutations + 2 * recipe.top_n),
        "examples": ceil(recipe.example_pool / recipe.batch_size),
        "sequential": 4 * recipe.sequential_rounds,
    }
    return costs.optimizer * sum(calls.get(stage, 3) for stage in recipe.order)


def _prompts_in_full(recipe: Recipe) -> int:
    prompts = {"formula": 1 + sum(range(len(FEATURES) + 1)), "shots": 4 * recipe.shot_draws}
    return 1 + sum(prompts.get(stage, 4) for stage in recipe.order)


def shortfall(cap: Limits, costs: Costs) -> str:
    """The caps to raise, and how far, to pay for one short race and a small final comparison."""
    rows = SHORTEST_RACE + SMALLEST_TEST
    least = (costs.seed_row + costs.small_row + costs.labelling) * rows + costs.optimizer * 2
    least = (least + costs.worst) * 1.1
    needs = [
        ("--max-calls", cap.calls, least.calls),
        ("--max-tokens", cap.tokens, least.tokens),
        ("--max-cost", cap.cost, least.cost or 0),
    ]
    return " ".join(
        f"{flag} {_rounded_up(needed)}"
        for flag, limit, needed in needs
        if limit is not None and limit < needed
    )


def _rounded_up(amount: float) -> float:
    """To two significant figures."""
    unit = 10 ** (floor(log10(amount)) - 1)
    rounded: float = round(ceil(amount / unit) * unit, 10)
    return rounded
