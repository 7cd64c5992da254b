"""Label: supply the answers, or the rows too, for a task that came without them."""

from burnish.prompts import examples
from burnish.prompts.briefing import without_inputs
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.sizing import INVENTED_ROWS
from burnish.scoring.metrics import choose_metric, find_labels
from burnish.state.example import Example
from burnish.state.search import Search, Update

_KINDS_OF_ROW = ("typical cases", "hard cases", "cases that are easy to mistake", "unusual cases")


def label(state: Search, runtime: NodeRuntime) -> Update:
    """Have a model answer the search's rows. The test rows wait for `verify`."""
    setup = state.setup
    if setup.answers_from == "model":
        pool = runtime.label(list(runtime.pool.values()))
        note = f"The answers are model-labelled, by {setup.endpoints[setup.labeller].name}."
    else:
        pool = _invented(state, runtime)
        note = f"There was no data, so the search ran on {len(pool)} model-written examples."
    if pool:
        answers = [row.answers for row in pool]
        metric = choose_metric(answers) if setup.metric == "auto" else setup.metric
        setup = setup.but(metric=metric, labels=find_labels(answers, metric))
    setup = setup.but(pool_size=len(pool), dev_size=min(setup.dev_size, len(pool)))
    return {"pool": runtime.record.save_rows(pool), "setup": setup, "notes": [*state.notes, note]}


def _invented(state: Search, runtime: NodeRuntime) -> list[Example]:
    """Rows written from the description, less those that a second solve disputes."""
    setup, instruction = state.setup, without_inputs(state.baseline.prompt)
    variables, count = list(setup.inputs), INVENTED_ROWS // len(_KINDS_OF_ROW)
    asks = [
        examples.synthesize(
            setup.description,
            instruction,
            [],
            [f"Write {kind}."],
            variables,
            count,
            is_english=state.baseline.prompt.is_english,
        )
        for kind in _KINDS_OF_ROW
    ]
    pool: dict[str, Example] = {}
    for reply in filter(None, runtime.optimizer.ask_all(asks)):
        written = reply.usable(variables)[:count]
        disputed = runtime.disputed(instruction, written)
        pool |= {row.key: row for row in written if row not in disputed}
    return list(pool.values())
