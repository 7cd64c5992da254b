"""Everything about a run that is settled before its first call."""

from typing import Literal

from burnish.state.endpoint import Endpoint
from burnish.state.example import Example
from burnish.state.formula import FormulaTexts
from burnish.state.recipe import Recipe, RecipeName
from burnish.state.task import ReviewMode
from burnish.state.usage import Budget, Usage
from burnish.state.value import Value

Role = Literal["model", "optimizer", "judge"]


class Setup(Value):
    run_id: str
    """Names the run's journal in the store."""
    description: str
    inputs: dict[str, str]
    """The column behind each variable."""
    answer: str | None
    usable_rows: int
    answers_from: Literal["data", "rubric", "model", "synthesis"]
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
    dev_size: int
    """Candidates are compared on this many rows, from the front of the pool."""
    notes: tuple[str, ...] = ()

    @property
    def balanced(self) -> bool:
        return self.metric == "balanced_accuracy"


class Rows(Value):
    pool: tuple[Example, ...]
    """Rows for the search. Comparisons take them from the front, lessons from the back."""
    test: tuple[Example, ...]
    """Read by `verify` alone."""
