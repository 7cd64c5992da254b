"""Answers for a task that came without them: from the optimizer model, and marked as such."""

from collections.abc import Sequence

from burnish.nodes.lab import Lab
from burnish.nodes.prepare import INVENTED_ROWS
from burnish.nodes.validate import confirmed
from burnish.prompts import examples
from burnish.scoring.metrics import choose_metric, find_labels
from burnish.state.example import Example
from burnish.state.search import Search, Update

ROWS_A_CALL = 6
_KINDS_OF_ROW = ("typical cases", "hard cases", "cases that are easy to mistake", "unusual cases")


def label(state: Search, lab: Lab) -> Update:
    """Answer the search's rows. The test rows wait for `verify`."""
    note = f"The answers are model-labelled, by {state.setup.endpoints['optimizer'].name}."
    return _with_pool(state, labelled(state, lab, state.pool), note)


def invent(state: Search, lab: Lab) -> Update:
    """Write rows from the description, and keep those that a second solve confirms."""
    setup, instruction = state.setup, state.seed.prompt.without_inputs
    variables = list(setup.inputs)
    asks = [
        examples.synthesize(
            setup.description, instruction, [], [f"Write {kind}."], variables, ROWS_A_CALL
        )
        for kind in _KINDS_OF_ROW[: INVENTED_ROWS // ROWS_A_CALL]
    ]
    pool: dict[str, Example] = {}
    for reply in filter(None, lab.ask_all(asks)):
        drafts = [draft.as_example(variables) for draft in reply.examples[:ROWS_A_CALL]]
        complete = [each for each in drafts if each.key and each.answer]
        pool |= {each.key: each for each in confirmed(lab, instruction, complete)}
    note = f"There was no data, so the search ran on {len(pool)} model-written, validated examples."
    return _with_pool(state, list(pool.values()), note)


def labelled(state: Search, lab: Lab, rows: Sequence[Example]) -> list[Example]:
    """The rows that the optimizer model could answer, with each class spelt one way."""
    instruction = f"{state.setup.description}\n\n{state.seed.prompt.without_inputs}".strip()
    replies = lab.ask_regardless([examples.solve(instruction, [row]) for row in rows])
    spellings = {_folded(row.answer): row.answer for row in state.pool}
    return [
        row.but(answers=(spellings.setdefault(_folded(answer), answer),))
        for row, reply in zip(rows, replies, strict=True)
        if reply and (answer := reply.answers[0].answer)
    ]


def _folded(answer: str) -> str:
    return answer.casefold().rstrip(".")


def _with_pool(state: Search, pool: list[Example], note: str) -> Update:
    setup, answers = state.setup, [row.answers for row in pool]
    if pool:
        metric = choose_metric(answers) if setup.metric == "auto" else setup.metric
        dev_size = min(setup.dev_size, len(pool))
        setup = setup.but(metric=metric, labels=find_labels(answers, metric), dev_size=dev_size)
    return {"rows": state.rows.but(pool=tuple(pool)), "setup": setup, "notes": [*state.notes, note]}
