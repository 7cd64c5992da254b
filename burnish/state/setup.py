"""Everything about a run that is settled before its first call."""

from typing import Literal

from burnish.state.app import AppSetup
from burnish.state.endpoint import Endpoint, require_prices
from burnish.state.formula import FormulaTexts
from burnish.state.recipe import Goal, Recipe, RecipeName
from burnish.state.task import ReviewMode
from burnish.state.usage import Limits, Usage
from burnish.state.value import Value

Role = Literal["model", "optimizer", "judge", "reference"]
ANSWERING: tuple[Role, ...] = ("model", "reference")
"""The roles that run the user's prompt."""
AnswerSource = Literal["data", "rubric", "model", "synthesis"]

OWN_METRIC = "your function"
"""The metric of a run that was given a function, which it cannot store."""


class Costs(Value):
    """The plan's guess at one call of each kind. Measurements replace it as the run goes."""

    row: Usage
    """One row under the starting prompt, with its judging."""
    example_tokens: float
    """What showing one row as an example adds to a call."""
    optimizer: Usage
    labelling: Usage = Usage()
    """Having a model answer one row, where the data has no answers."""
    pinned_cases: int = 0
    """How many more rows the starting prompt, and each candidate that wins, is checked on."""


class Setup(Value):
    run_id: str
    """Names the run's rows, results and journal in the store."""
    description: str
    inputs: dict[str, str]
    """The column behind each variable."""
    answer: str | None
    usable_rows: int
    answers_from: AnswerSource
    labels: tuple[str, ...] | None
    """Every class, or None for free text."""
    metric: str
    fields: tuple[str, ...] = ()
    """The fields of a JSON reply that are graded."""
    rubric: str = ""
    goal: Goal = "accuracy"
    margin: float = 0.05
    """How much lower a score may be and still count as as good."""
    keep: tuple[str, ...] = ()
    answer_format: str = ""
    formula: FormulaTexts = FormulaTexts()

    app: AppSetup | None = None
    endpoints: dict[Role, Endpoint]
    concurrency: int
    recipe_name: RecipeName
    recipe: Recipe
    seed: int
    review: ReviewMode
    cap: Limits
    """Real spending never passes this."""
    own_cap: bool
    """Whether the user set the cap. Their cap also sets how much the search spends."""
    costs: Costs
    estimate: Usage
    pool_size: int
    dev_size: int
    """The most rows that candidates are compared on."""
    test: str
    """The key of the test rows in the store. Only `verify` reads them."""
    test_size: int
    pinned: str = ""
    """The key of the pinned cases in the store, if there are any."""
    embeddings: str = ""
    """The key of the embeddings that retrieve examples, if the user gave any."""
    test_reused: bool = False
    earlier_searched: str = ""
    """With `start_from`: the key of every row that the runs before this one searched on."""
    earlier_tested: str = ""
    """The same for the rows that they held out."""
    notes: tuple[str, ...] = ()

    @property
    def locked(self) -> tuple[str, ...]:
        """The passages that every candidate keeps word for word."""
        return tuple(filter(None, (*self.keep, self.answer_format)))

    @property
    def labeller(self) -> Role:
        """The role that answers the rows, where the data has no answers."""
        return "reference" if "reference" in self.endpoints else "optimizer"

    @property
    def shows_examples(self) -> bool:
        return self.recipe.few_shot_count != 0 and self.answers_from != "rubric"

    @property
    def formula_baselines(self) -> dict[str, list[str]]:
        """The formulas that are scored on the test rows beside the finalist."""
        is_formula_study = self.recipe.bare_base and "formula" in self.recipe.order
        return self.formula.baselines if is_formula_study else {}

    def with_cap(self, cap: Limits) -> Setup:
        """Replace the default cap, or amend the user's own."""
        require_prices(cap, self.endpoints.values())
        amended = self.cap.but(**cap.model_dump(exclude_none=True))
        return self.but(cap=amended if self.own_cap else cap, own_cap=True)
