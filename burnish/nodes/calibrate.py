"""The first calls: they show what a row really costs, and whether the model answers at all."""

from burnish.nodes.estimates import measured_costs
from burnish.nodes.lab import Lab
from burnish.nodes.sizing import size_run
from burnish.state.candidate import Candidate
from burnish.state.errors import InputError
from burnish.state.search import Search, Update

TRIAL_ROWS = 4


def calibrate(state: Search, lab: Lab) -> Update:
    """The plan knew only the prompt. Long replies or tool calls could crowd out the search."""
    if state.recipe.scoring == "batch":
        return {}
    [seed] = lab.evaluate([state.seed], state.dev_rows[:TRIAL_ROWS])
    _require_replies(state, seed)
    update: Update = {"candidates": state.with_changed(seed)}
    setup, row = state.setup, lab.purse.per_row(seed)
    if row.calls <= setup.seed_row.calls and row.tokens <= 3 * setup.seed_row.tokens:
        return update
    limits = setup.budget.cap if setup.budget.chosen else setup.budget.effort
    test, costs = state.rows.test, measured_costs(state, row)
    sizes = size_run(
        setup.recipe, costs, limits, len(state.pool), len(test), setup.extra_test_prompts
    )
    if sizes.test >= len(test) and sizes.dev >= setup.dev_size:
        return update
    rows = state.rows.but(test=test[: sizes.test])
    setup = setup.but(dev_size=min(setup.dev_size, sizes.dev))
    note = (
        f"A row takes about {row.tokens:,} tokens in {row.calls} call{'s' * (row.calls > 1)}, "
        f"which is more than planned, so candidates were compared on {setup.dev_size} rows and "
        f"tested on {len(rows.test)}. A higher cap pays for more."
    )
    return update | {"setup": setup, "rows": rows, "notes": [*state.notes, note]}


def _require_replies(state: Search, seed: Candidate) -> None:
    """Stop before the budget goes on a model that says nothing."""
    marks, model = list(seed.marks.values()), state.setup.endpoints["model"]
    if marks and all(mark.cut_off and not mark.reply for mark in marks):
        raise InputError(
            f"{model.name} used all {model.output_limit:,} of its output tokens before it answered."
            " Raise max_tokens under model_options."
        )
