"""The three recipes."""

from collections.abc import Mapping
from typing import Any

from burnish.state.recipe import Recipe, RecipeName

RECIPES: dict[RecipeName, Recipe] = {
    "auto": Recipe(
        stages=("format", "refine", "examples"),
        scoring="race",
        repeat=True,
        effort=1000,
        refine_rounds=2,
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


def recipe_for(name: RecipeName, metric: str, settings: Mapping[str, Any]) -> Recipe:
    """A recipe fitted to the task's metric, with the user's settings on top."""
    recipe = RECIPES[name]
    if name == "auto" and metric == "number":
        # Sums are where worked examples pay most.
        recipe = recipe.but(stages=("format", "reasoning", "refine", "examples"))
    return recipe.with_settings(settings)
