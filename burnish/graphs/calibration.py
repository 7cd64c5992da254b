"""Sizes a run again once it is known what a row costs in the user's chain."""

from statistics import fmean

from burnish.models.request import BYTES_A_TOKEN, size_of
from burnish.nodes.lab import Lab
from burnish.nodes.sizing import TYPICAL_EXAMPLES, Costs, size_run
from burnish.state.search import Search, Update
from burnish.state.usage import Usage

TRIAL_ROWS = 4


def calibrate(state: Search, lab: Lab) -> Update:
    """The plan knew only the prompt. Tool calls or retrieved text would leave none for a search."""
    [seed] = lab.evaluate([state.seed], state.dev_rows[:TRIAL_ROWS])
    update: Update = {"candidates": state.with_changed(seed)}
    setup, row = state.setup, lab.purse.per_row(seed)
    if row.calls <= setup.seed_row.calls and row.tokens <= 2 * setup.seed_row.tokens:
        return update
    limits = setup.budget.cap if setup.budget.chosen else setup.budget.effort
    pool, test = len(state.pool), state.rows.test
    sizes = size_run(
        setup.recipe, _costs(state, row), limits, pool, len(test), setup.extra_test_prompts
    )
    if sizes.test >= len(test) and sizes.dev >= setup.dev_size:
        return update
    rows = state.rows.but(test=test[: sizes.test])
    setup = setup.but(dev_size=min(setup.dev_size, sizes.dev))
    note = (
        f"Your chain takes about {row.tokens:,} tokens a row in {row.calls} "
        f"call{'s' * (row.calls > 1)}, so candidates were compared on {setup.dev_size} rows and "
        f"tested on {len(rows.test)}. A higher cap pays for more."
    )
    return update | {"setup": setup, "rows": rows, "notes": [*state.notes, note]}


def _costs(state: Search, row: Usage) -> Costs:
    setup = state.setup
    example = fmean(size_of(each.text + each.answer) for each in state.pool) / BYTES_A_TOKEN

    def with_examples(count: int) -> Usage:
        # Each call of a row may read the whole prompt again.
        return row + setup.endpoints["model"].usage(count * example * row.calls, 0).but(calls=0)

    return Costs(
        seed_row=row,
        small_row=with_examples(4),
        large_row=with_examples(TYPICAL_EXAMPLES),
        optimizer=setup.optimizer_call,
        labelling=setup.labelling_row,
        worst=row,
    )
