"""What each kind of call is expected to cost."""

from dataclasses import dataclass
from statistics import fmean

from burnish.data.dataset import Dataset
from burnish.models.request import BYTES_A_TOKEN, Request, size_of
from burnish.nodes.purse import prompt_tokens
from burnish.state.endpoint import Endpoint
from burnish.state.prompt import Prompt
from burnish.state.recipe import Recipe
from burnish.state.search import Search
from burnish.state.setup import AnswerSource, Role
from burnish.state.usage import Usage

TYPICAL_EXAMPLES = 24
# Tokens: guesses for the plan, which measurements replace as the run goes.
_LABEL_REPLY, _FREE_REPLY, _TYPED_REPLY, _THOUGHT = 4, 120, 250, 800
_META_PROMPT, _UNKNOWN_ROW = 500, 60


@dataclass(frozen=True)
class Costs:
    """Estimates for one call of each kind."""

    seed_row: Usage
    large_row: Usage
    """A row under a candidate with many examples."""
    small_row: Usage
    """A row under a candidate with a few."""
    optimizer: Usage
    labelling: Usage
    worst: Usage
    """The most that one target call of the seed can cost."""


def guessed_costs(
    recipe: Recipe,
    seed: Prompt,
    dataset: Dataset,
    endpoints: dict[Role, Endpoint],
    has_labels: bool,
    answers_from: AnswerSource,
) -> Costs:
    sample = dataset.rows[:: max(1, len(dataset.rows) // 500)]
    sizes = [size_of("".join(row.inputs + row.answers[:1])) for row in sample]
    row = fmean(sizes) / BYTES_A_TOKEN if sizes else _UNKNOWN_ROW
    target, optimizer = endpoints["model"], endpoints["optimizer"]

    def call(endpoint: Endpoint, read: float, written: float) -> Usage:
        thought = _THOUGHT if endpoint.output_limit >= 8 * _THOUGHT else 0
        return endpoint.usage(read, min(written + thought, endpoint.output_limit))

    def under(added: float) -> Usage:
        read = prompt_tokens(seed) + min(added, recipe.max_prompt_tokens) + row
        usage = call(target, read, _LABEL_REPLY if has_labels else _FREE_REPLY)
        if judge := endpoints.get("judge"):
            usage += call(judge, _META_PROMPT / 2 + row + usage.output_tokens, _FREE_REPLY / 2)
        return usage

    labelling = call(optimizer, _META_PROMPT / 2 + prompt_tokens(seed) + row, _FREE_REPLY)
    return Costs(
        seed_row=under(0),
        small_row=under(4 * row + (0 if recipe.scoring == "race" else _TYPED_REPLY)),
        large_row=under(TYPICAL_EXAMPLES * row),
        optimizer=call(optimizer, _META_PROMPT + prompt_tokens(seed) + 8 * row, _TYPED_REPLY),
        labelling=labelling if answers_from == "model" else Usage(),
        worst=Request("model", seed.messages, {"": "." * max(sizes, default=0)}).worst(target),
    )


def measured_costs(state: Search, row: Usage) -> Costs:
    """From what a row really cost under the seed."""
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
