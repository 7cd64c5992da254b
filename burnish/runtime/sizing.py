"""How large a run is: its splits and its rough estimate, before any call."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, floor, log10

from burnish.recipes.selectors import may_add_examples, selector_for
from burnish.recipes.stages import NEEDS, agenda
from burnish.runtime.budget import DEFAULT_CAP, effort_for, share_for_test
from burnish.selection.selector import FEWEST_ROWS
from burnish.state.endpoint import Endpoint
from burnish.state.errors import InputError
from burnish.state.recipe import Recipe
from burnish.state.setup import Costs, Role
from burnish.state.usage import Limits, Usage

INVENTED_ROWS = 24
FEWEST_TO_HOLD_OUT = 10
SMALLEST_TEST, LARGEST_TEST = 12, 1000
# Rows past this many add little to a search, so they go to the test, up to half of all rows.
AMPLE_POOL = 400
LARGEST_POOL = 1000
LABELLING_SHARE = 0.25
# With no cap given, a run starts only if it can score this many rows at each of its steps.
SOUND_ROWS = 100
FEW_EXAMPLES = 4


@dataclass(frozen=True)
class Sizes:
    test: int
    pool: int
    dev: int
    estimate: Usage


@dataclass(frozen=True)
class Sizing:
    recipe: Recipe
    costs: Costs
    endpoints: Mapping[Role, Endpoint]
    own_cap: Limits
    """Empty if the user gave none."""

    def sizes(self, rows: int, own_test: int | None) -> Sizes:
        """Divide this many distinct rows. `own_test` is the size of the user's own test set."""
        test = self._test_size(rows, own_test)
        pool = min(rows - (test if own_test is None else 0), self.recipe.train_size or LARGEST_POOL)
        labelled = self._effort.scaled(LABELLING_SHARE).times(self.costs.labelling)
        pool = int(min(pool, max(FEWEST_ROWS, labelled)))
        dev = self.dev_size(pool, test)
        self.require_funds(pool, test)
        estimate = self._search_cost(dev) + self.costs.labelling * pool + self._pair * test
        estimate += self._pair * self.costs.pinned_cases
        return Sizes(test, pool, dev, estimate * min(1, self._effort.times(estimate)))

    def dev_size(self, pool: int, test: int) -> int:
        if self.recipe.dev_size:
            return min(pool, self.recipe.dev_size)
        candidates = 1 + sum(NEEDS[move.proposer].candidates for move in agenda(self.recipe))
        rows = self._effort.less(self._pair * test).times(self._with_examples(FEW_EXAMPLES / 2))
        return selector_for(self.recipe).dev_size(pool, rows / candidates)

    def require_funds(self, pool: int, test: int) -> None:
        """Refuse a run that its cap cannot pay for, and name a cap that can."""
        rows = 1.5 * FEWEST_ROWS + SMALLEST_TEST + self.costs.pinned_cases
        model = self.endpoints["model"]
        worst = model.usage(4 * self.costs.row.input_tokens, model.output_limit)
        least = (self._pair * rows + self.costs.optimizer * 2 + worst) * 1.1
        if self.own_cap and not self.own_cap.allow(least):
            raise InputError(
                f"A cap of {self.own_cap} is too small to try a candidate and test it, at about "
                f"{self.costs.row.tokens:,} tokens a row. Use at least "
                f"{caps_for(least, self.own_cap)}."
            )
        needed = self.costs.row * (2 * min(pool, SOUND_ROWS) + 2 * min(test, SOUND_ROWS))
        needed += self._pair * self.costs.pinned_cases
        if not self.own_cap and not DEFAULT_CAP.allow(needed):
            raise InputError(
                f"A row takes about {self.costs.row.tokens:,} tokens, so this run needs more than "
                f"the default cap of {DEFAULT_CAP}. Give a cap of your own, such as "
                f"{caps_for(needed, DEFAULT_CAP)}, or a lower one to use fewer rows."
            )

    @property
    def _effort(self) -> Limits:
        cap = self.own_cap or DEFAULT_CAP
        return effort_for(cap, bool(self.own_cap), self.recipe, self.costs.row)

    @property
    def _pair(self) -> Usage:
        """One test row, under the starting prompt and a modest finalist."""
        if reference := self.endpoints.get("reference"):
            return reference.repriced(self.costs.row) + self._with_examples(FEW_EXAMPLES)
        return self.costs.row + self._with_examples(FEW_EXAMPLES) + self.costs.labelling

    def _with_examples(self, count: float) -> Usage:
        shown = count if may_add_examples(self.recipe) else 0
        added = min(shown * self.costs.example_tokens, self.recipe.max_prompt_tokens)
        return self.costs.row + self.endpoints["model"].usage(added, 0).but(calls=0)

    def _test_size(self, rows: int, own_test: int | None) -> int:
        if own_test is None and rows < FEWEST_TO_HOLD_OUT:
            return 0
        if self.recipe.test_size:
            return min(self.recipe.test_size, rows - 2 if own_test is None else own_test)
        share = max(round(rows / 3), min(rows // 2, rows - AMPLE_POOL))
        if self.recipe.large_test:
            share = max(rows // 2, rows - AMPLE_POOL // 2)
        limits = self._effort if self.own_cap else DEFAULT_CAP
        affordable = max(
            SMALLEST_TEST, limits.scaled(share_for_test(self.recipe)).times(self._pair)
        )
        return int(min(share if own_test is None else own_test, LARGEST_TEST, affordable))

    def _search_cost(self, dev: int) -> Usage:
        selector = selector_for(self.recipe)
        cost = self.costs.row * dev if self.recipe.survey_failures else Usage()
        for move in agenda(self.recipe) * (1 + self.recipe.repeat):
            needs = NEEDS[move.proposer]
            row = self._with_examples(max(FEW_EXAMPLES, needs.examples))
            cost += selector.typical_cost(row, dev) * needs.candidates
            cost += self.costs.optimizer * needs.optimizer_calls
        return cost


def caps_for(usage: Usage, cap: Limits) -> str:
    """The options that would raise the cap far enough."""
    needs = [
        ("--max-calls", cap.calls, usage.calls),
        ("--max-tokens", cap.tokens, usage.tokens),
        ("--max-cost", cap.cost, usage.cost or 0),
    ]
    return " ".join(
        f"{option} {_rounded_up(needed)}"
        for option, limit, needed in needs
        if limit is not None and limit < needed
    )


def _rounded_up(amount: float) -> float:
    """Round up to two significant figures."""
    unit = 10 ** (floor(log10(amount)) - 1)
    rounded: float = round(ceil(amount / unit) * unit, 10)
    return rounded
