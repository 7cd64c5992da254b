"""Everything about a run that is settled before its first call."""

from typing import Literal

from burnish.state.endpoint import Endpoint, require_prices
from burnish.state.example import Example
from burnish.state.formula import FormulaTexts
from burnish.state.recipe import Recipe, RecipeName
from burnish.state.task import ReviewMode
from burnish.state.usage import Budget, Limits, Usage
from burnish.state.value import Value

Role = Literal["model", "optimizer", "judge"]
AnswerSource = Literal["data", "rubric", "model", "synthesis"]


class Setup(Value):
    run_id: str
    """Names the run's journal in the store."""
    description: str
    inputs: dict[str, str]
    """The column behind each variable."""
    answer: str | None
    usable_rows: int
    answers_from: AnswerSource
    labels: tuple[str, ...] | None
    """Every class, or None for free text."""
    metric: str
    rubric: str = ""
    keep: tuple[str, ...] = ()
    """The user's `keep` passages."""
    answer_format: tuple[str, ...] = ()
    """The passages of the starting prompt that say how to answer."""
    formula: FormulaTexts = FormulaTexts()

    endpoints: dict[Role, Endpoint]
    concurrency: int
    recipe_name: RecipeName
    recipe: Recipe
    seed: int
    review: ReviewMode
    budget: Budget
    estimate: Usage
    seed_row: Usage
    large_row: Usage
    optimizer_call: Usage
    labelling_row: Usage
    """With the three above, what the plan expects one such call to cost."""
    extra_test_prompts: int
    """Formulas that are scored on the test split beside the seed and the finalist."""
    dev_size: int
    """Candidates are compared on this many rows, from the front of the pool."""
    test_reused: bool = False
    notes: tuple[str, ...] = ()

    @property
    def shows_examples(self) -> bool:
        return self.recipe.few_shot_count != 0 and self.answers_from != "rubric"

    def with_cap(self, cap: Limits) -> "Setup":
        require_prices(cap, self.endpoints.values())
        return self.but(budget=self.budget.raised_to(cap))


class Rows(Value):
    pool: tuple[Example, ...]
    """Rows for the search. Comparisons take them from the front, lessons from the back."""
    test: tuple[Example, ...]
    """Read by `verify` alone."""
