"""Which stage comes next."""

from burnish.nodes.answer_format import allows_reasoning
from burnish.nodes.formula import points_to_format
from burnish.nodes.lab import Lab
from burnish.state.recipe import Stage
from burnish.state.search import Search, Update

_OPTIMIZER_CALLS: dict[Stage, int] = {
    "formula": 1,
    "refine": 2,
    "instruction": 3,
    "reasoning": 2,
    "framing": 2,
    "sequential": 5,
}


def advance(state: Search, lab: Lab) -> Update:
    """Enter the next stage that has work to do. A whole lap with no gain ends the search."""
    order = state.recipe.order
    end = len(order) + (state.last_gain if state.recipe.repeat else 0)
    for move in range(state.moves, end if order and state.pool else 0):
        stage = order[move % len(order)]
        if _applies(state, stage) and _can_pay_off(state, lab, stage):
            return {"stage": stage, "moves": move + 1, "round": 0, "feedback": []}
    return {"stage": None, "moves": max(end, state.moves)}


def _applies(state: Search, stage: Stage) -> bool:
    recipe = state.recipe
    shows_examples = state.setup.shows_examples
    match stage:
        case "format":
            return points_to_format(state)
        case "examples" | "shots":
            return shows_examples
        case "instruction":
            return recipe.refine_rounds > 0
        case "refine":
            return recipe.refine_instruction
        case "sequential":
            return recipe.sequential_rounds > 0
        case "reasoning" if recipe.scoring == "batch":
            return bool(state.best.prompt.examples)
        case "reasoning":
            return shows_examples and recipe.generate_reasoning and allows_reasoning(state)
        case "framing":
            return recipe.generate_intent or recipe.generate_persona
        case "formula":
            return True


def _can_pay_off(state: Search, lab: Lab, stage: Stage) -> bool:
    """A proposal is worth paying for only if it can be raced, against a leader that errs."""
    if state.recipe.scoring != "race":
        return True
    proposing = state.setup.optimizer_call * _OPTIMIZER_CALLS.get(stage, 0)
    may_err = bool(state.best.failures) or len(state.best.marks) < len(state.dev_rows)
    return may_err and lab.purse.affords_race(proposing)


def finish_round(state: Search, lab: Lab) -> Update:
    return {"round": state.round + 1, "feedback": []}
