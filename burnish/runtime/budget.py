"""What a run can still spend, once its final test is set aside."""

from dataclasses import dataclass

from burnish.state.recipe import Recipe
from burnish.state.setup import Setup
from burnish.state.usage import Limits, Usage, total

DEFAULT_CAP = Limits(calls=5_000, tokens=2_000_000)
LEAST_DEFAULT_TOKENS = 350_000
# The rest of the cap pays for calls that are lost to faults, so that those change no decision.
PLANNED_SHARE = 0.92
# Most tests of a costly prompt stop early, so no more than this is set aside for one.
TEST_SHARE = 0.35
LARGE_TEST_SHARE = 0.5
FEWEST_RESERVED_ROWS = 32


def share_for_test(recipe: Recipe) -> float:
    return LARGE_TEST_SHARE if recipe.large_test else TEST_SHARE


def effort_for(cap: Limits, own_cap: bool, recipe: Recipe, row: Usage) -> Limits:
    """What a run plans to spend, given the cost of one row under the starting prompt."""
    planned = cap.scaled(PLANNED_SHARE)
    if own_cap or recipe.effort is None:
        return planned
    return planned.lowered_to(Limits(tokens=max(LEAST_DEFAULT_TOKENS, recipe.effort * row.tokens)))


@dataclass(frozen=True)
class Budget:
    """What is left to spend. A finalist is its cost for one row, or None for the baseline."""

    setup: Setup
    baseline_row: Usage
    spent: Usage
    """Distinct requests, replays included, so that a replayed step decides the same."""
    wasted: Usage
    """Calls that were paid for and never answered."""

    @property
    def effort(self) -> Limits:
        setup = self.setup
        return effort_for(setup.cap, setup.own_cap, setup.recipe, self.baseline_row)

    def for_search(self, finalist: Usage | None) -> Limits:
        """What the search may still spend, if this finalist is to be tested afterwards."""
        planned = self.effort.less(self.spent + self._set_aside(finalist))
        return planned.lowered_to(self.up_to_cap(finalist))

    def up_to_cap(self, finalist: Usage | None) -> Limits:
        """What the cap leaves, whatever the effort, if this finalist is to be tested."""
        return self._under_cap(finalist).less(self._set_aside(finalist))

    def with_half_a_test(self, finalist: Usage | None) -> Limits:
        """What the cap leaves, if this finalist is to be tested on half of its reserved rows."""
        kept = total([self._set_aside(finalist)], less=[self.test_reserve(finalist) * 0.5])
        return self._under_cap(finalist).less(kept)

    def test_reserve(self, finalist: Usage | None) -> Usage:
        pair = self._per_test_row(finalist)
        rows = max(
            FEWEST_RESERVED_ROWS, self.effort.scaled(share_for_test(self.setup.recipe)).times(pair)
        )
        return pair * int(min(self.setup.test_size, rows))

    def test_rows(self, finalist: Usage | None) -> int:
        """How many of the held-out rows the cap can still pay for."""
        affordable = self._under_cap(finalist).times(self._per_test_row(finalist))
        return max(0, int(min(self.setup.test_size, affordable)))

    def _set_aside(self, finalist: Usage | None) -> Usage:
        """The cost of a finalist's pinned cases and final test."""
        pinned = (finalist or Usage()) * self.setup.costs.pinned_cases
        return pinned + self.test_reserve(finalist)

    def _per_test_row(self, finalist: Usage | None) -> Usage:
        formulas = len(self.setup.formula_baselines)
        prompts = 1 + formulas + bool(formulas)
        if reference := self.setup.endpoints.get("reference"):
            today = reference.repriced(self.baseline_row)
            return today + (finalist or self.baseline_row) * prompts
        return self.baseline_row + self.setup.costs.labelling + (finalist or Usage()) * prompts

    def _under_cap(self, finalist: Usage | None) -> Limits:
        """What the cap leaves, with one last call reserved at its worst."""
        model, row = self.setup.endpoints["model"], finalist or self.baseline_row
        worst = model.usage(4 * row.input_tokens, model.output_limit).but(calls=0)
        return self.setup.cap.less(self.spent + self.wasted + worst)
