"""The first calls: they show what a row really costs, and whether the model answers at all."""

from burnish.nodes.estimates import Costs, measured_costs
from burnish.nodes.lab import Lab
from burnish.nodes.sizing import size_run
from burnish.state.candidate import Candidate
from burnish.state.errors import InputError
from burnish.state.search import Search, Update

TRIAL_ROWS = 4
MUCH_DEARER = 3


def calibrate(state: Search, lab: Lab) -> Update:
    """Fit the plan, which knew only the prompt's text, to what the model really charges."""
    if state.recipe.scoring == "batch" or not state.pool:
        return {}
    [seed] = lab.evaluate([state.seed], state.dev_rows[:TRIAL_ROWS])
    _require_replies(state, seed)
    update: Update = {"candidates": state.with_changed(seed)}
    if state.recipe.scoring != "race" or not seed.marks:
        return update
    setup, row = state.setup, lab.purse.per_row(seed)
    costs = measured_costs(state, row, lab.purse.message_overhead(seed))
    if not setup.budget.chosen:
        planned = setup.seed_row + setup.large_row + setup.labelling_row
        found = row + costs.large_row + setup.labelling_row
        setup = setup.but(budget=setup.budget.repriced(found.tokens / planned.tokens))
    if row.calls <= setup.seed_row.calls and row.tokens <= MUCH_DEARER * setup.seed_row.tokens:
        return update | {"setup": setup}
    return update | _shrunk(state.but(setup=setup), costs)


def _shrunk(state: Search, costs: Costs) -> Update:
    """Long replies or tool calls would leave nothing for a search, so use fewer rows."""
    setup, test, row = state.setup, state.rows.test, costs.seed_row
    limits = setup.budget.cap if setup.budget.chosen else setup.budget.effort
    sizes = size_run(setup.recipe, costs, limits, len(state.pool), len(test), 0)
    if sizes.test >= len(test) and sizes.dev >= setup.dev_size:
        return {"setup": setup}
    rows = state.rows.but(test=test[: sizes.test])
    setup = setup.but(dev_size=min(setup.dev_size, sizes.dev))
    note = (
        f"A row takes about {row.tokens:,} tokens in {row.calls} call{'s' * (row.calls > 1)}, "
        f"which is more than planned, so candidates were compared on {setup.dev_size} rows and "
        f"tested on {len(rows.test)}. A higher cap pays for more."
    )
    return {"setup": setup, "rows": rows, "notes": [*state.notes, note]}


def _require_replies(state: Search, seed: Candidate) -> None:
    """Stop before the budget goes on a model that says nothing."""
    marks, model = list(seed.marks.values()), state.setup.endpoints["model"]
    if marks and all(mark.cut_off and not mark.reply for mark in marks):
        raise InputError(
            f"{model.name} used all {model.output_limit:,} of its output tokens before it answered."
            " Raise max_tokens under model_options."
        )
