"""The selector that a recipe's `scoring` setting names, and what follows from that choice."""

from burnish.selection.batches import BatchScoring
from burnish.selection.cheapest import Cheapest
from burnish.selection.full_scoring import FullScoring
from burnish.selection.halving import SuccessiveHalving
from burnish.selection.selector import Selector
from burnish.state.recipe import Recipe


def selector_for(recipe: Recipe) -> Selector:
    match recipe.scoring:
        case "race":
            return SuccessiveHalving(recipe.block_size, recipe.length_price)
        case "cheapest":
            return Cheapest(recipe.block_size, recipe.tolerance)
        case "full":
            return FullScoring()
        case "batch":
            batches = min(recipe.max_batches, recipe.min_correct_batches)
            return BatchScoring(recipe.batch_size, batches)


def asks_in_batches(recipe: Recipe) -> bool:
    """Whether several rows share one scoring call."""
    return recipe.scoring == "batch"


def may_add_examples(recipe: Recipe) -> bool:
    """Whether a candidate with examples can win."""
    return recipe.few_shot_count != 0 and recipe.scoring != "cheapest"
