"""The three recipes, and the search for a cheaper prompt."""

from burnish.state.errors import InputError
from burnish.state.recipe import Recipe, RecipeName
from burnish.state.task import Task

RECIPES: dict[RecipeName, Recipe] = {
    "auto": Recipe(
        stages=("format", "refine", "examples"),
        scoring="race",
        repeat=True,
        effort=1000,
        edit_styles=("rules", "guide", "question"),
    ),
    "paper": Recipe(
        stages=("instruction", "examples", "sequential", "reasoning", "framing"),
        scoring="batch",
        refine_rounds=3,
        mutate_rounds=3,
        sequential_rounds=3,
        survey_failures=False,
        rewrite=True,
        mistakes_shown=8,
        few_shot_count=5,
        example_choice="mistakes",
    ),
    "formula": Recipe(
        stages=("formula", "shots"),
        scoring="full",
        bare_base=True,
        balanced_rows=True,
    ),
}
FOR_COST = Recipe(
    stages=("drop", "shorten"), scoring="cheapest", survey_failures=False, large_test=True
)
TOLERATED_SHARE = 1 / 3
"""The part of the margin that the search may give up. The test needs the rest, for its noise."""


def recipe_for(task: Task, metric: str) -> Recipe:
    """The task's recipe, fitted to its goal and metric, with the user's settings on top."""
    name, settings = task.recipe, task.settings
    if task.goal == "cost":
        if name != "auto":
            raise InputError(f"The {name} recipe only adds to a prompt. Leave out --recipe.")
        return FOR_COST.but(tolerance=TOLERATED_SHARE * task.margin).with_settings(settings)
    recipe = RECIPES[name]
    if name == "auto" and metric == "number":
        # Sums are where worked examples pay most.
        recipe = recipe.but(stages=("format", "reasoning", "refine", "examples"))
    return recipe.with_settings(settings)
