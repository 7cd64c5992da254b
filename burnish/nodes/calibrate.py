"""The first calls: they show what a row really costs, and whether the model answers at all."""

from burnish.nodes.estimates import Costs, measured_costs
from burnish.nodes.lab import Lab
from burnish.nodes.sizing import shortfall, size_run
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
    if all(mark.refused for mark in seed.marks.values()):
        [seed] = lab.evaluate([seed], state.dev_rows[: lab.purse.shortest_race])
    _require_replies(state, lab, seed)
    update: Update = {"candidates": state.with_changed(seed)}
    if state.recipe.scoring != "race" or not seed.marks:
        return update
    setup, row = state.setup, lab.purse.per_row(seed)
    costs = measured_costs(state, row, lab.purse.message_overhead(seed))
    if not setup.budget.chosen:
        planned = setup.seed_row + setup.large_row + setup.labelling_row
        found = row + costs.large_row + setup.labelling_row
        setup = setup.but(budget=setup.budget.repriced(found.tokens / planned.tokens))
    dearer = row.calls > setup.seed_row.calls or row.tokens > MUCH_DEARER * setup.seed_row.tokens
    setup = setup.but(seed_row=row, large_row=costs.large_row)
    return update | (_shrunk(state.but(setup=setup), costs) if dearer else {"setup": setup})


def _shrunk(state: Search, costs: Costs) -> Update:
    """Long replies or tool calls would leave nothing for a search, so use fewer rows."""
    setup, test, row = state.setup, state.rows.test, costs.seed_row
    limits = setup.budget.cap if setup.budget.chosen else setup.budget.effort
    found = f"A row takes about {row.tokens:,} tokens in {row.calls} call{'s' * (row.calls > 1)}"
    if short := shortfall(limits, costs):
        raise InputError(
            f"{found}, far more than planned. To go on, resume the run with at least {short}."
        )
    sizes = size_run(setup.recipe, costs, limits, len(state.pool), len(test), 0)
    if sizes.test >= len(test) and sizes.dev >= setup.dev_size:
        return {"setup": setup}
    rows = state.rows.but(test=test[: sizes.test])
    setup = setup.but(dev_size=min(setup.dev_size, sizes.dev))
    note = (
        f"{found}, more than planned, so candidates were compared on {setup.dev_size} rows and "
        f"tested on {len(rows.test)}. A higher cap pays for more."
    )
    return {"setup": setup, "rows": rows, "notes": [*state.notes, note]}


def _require_replies(state: Search, lab: Lab, seed: Candidate) -> None:
    """Stop before the budget goes on a model that says nothing."""
    marks, model = list(seed.marks.values()), state.setup.endpoints["model"]
    if marks and all(mark.cut_off and not mark.reply for mark in marks):
        raise InputError(
            f"{model.name} used all {model.output_limit:,} of its output tokens before it answered."
            " Raise max_tokens under model_options."
        )
    if marks and all(mark.refused for mark in marks):
        raise InputError(f"{model.name} refused every row that it was given: {marks[0].reason}")
    if not marks and lab.skipped:
        raise InputError(
            f"No reply could be graded ({next(iter(lab.skipped))}). Choose another --judge, or "
            "raise max_tokens under optimizer_options."
        )
