"""What each kind of call is expected to cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from burnish.data.dataset import Dataset
from burnish.models.request import BYTES_A_TOKEN, Request, size_of
from burnish.nodes.purse import MOST_TOKENS_A_MESSAGE, prompt_tokens
from burnish.state.endpoint import Endpoint
from burnish.state.example import Example
from burnish.state.prompt import Prompt
from burnish.state.recipe import Recipe
from burnish.state.search import Search
from burnish.state.setup import AnswerSource, Role
from burnish.state.usage import Usage

FEW_EXAMPLES, MANY_EXAMPLES = 4, 24
# Long rows seldom repay a large set, so the plan cuts it to this many tokens, or at most by half.
TOKENS_OF_EXAMPLES = 1000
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
    sample = [dataset.example(row) for row in dataset.rows[:: max(1, len(dataset.rows) // 500)]]
    sizes = [size_of(example.text) for example in sample]
    row = fmean(sizes) / BYTES_A_TOKEN if sizes else _UNKNOWN_ROW
    example = _example_tokens(seed, sample, MOST_TOKENS_A_MESSAGE) if sample else row
    target, optimizer = endpoints["model"], endpoints["optimizer"]

    def call(endpoint: Endpoint, read: float, written: float) -> Usage:
        thought = _THOUGHT if endpoint.thinks else 0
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
        small_row=under(FEW_EXAMPLES * example + (0 if recipe.scoring == "race" else _FREE_REPLY)),
        large_row=under(_large_set(example)),
        optimizer=call(optimizer, _META_PROMPT + prompt_tokens(seed) + 8 * row, _TYPED_REPLY),
        labelling=labelling if answers_from == "model" else Usage(),
        worst=Request("model", seed.messages, {"": "." * max(sizes, default=0)}).worst(target),
    )


def measured_costs(state: Search, row: Usage, message_overhead: float) -> Costs:
    """From what a row really cost under the seed."""
    setup = state.setup
    example = _example_tokens(state.seed.prompt, state.pool, message_overhead)
    # Each of a chain's calls may read the whole prompt again. A judge's call never does.
    readings = max(1, row.calls - ("judge" in setup.endpoints))

    def with_examples(tokens: float) -> Usage:
        added = min(tokens, setup.recipe.max_prompt_tokens) * readings
        return row + setup.endpoints["model"].usage(added, 0).but(calls=0)

    return Costs(
        seed_row=row,
        small_row=with_examples(FEW_EXAMPLES * example),
        large_row=with_examples(_large_set(example)),
        optimizer=setup.optimizer_call,
        labelling=setup.labelling_row,
        worst=row,
    )


def _large_set(example_tokens: float) -> float:
    whole = MANY_EXAMPLES * example_tokens
    return max(whole / 2, min(whole, TOKENS_OF_EXAMPLES))


def _example_tokens(seed: Prompt, sample: Sequence[Example], message_overhead: float) -> float:
    """What showing one row adds to the prompt, as a question and its answer."""
    shown = seed.but(examples=tuple(example.but(reasoning="") for example in sample))
    return (prompt_tokens(shown) - prompt_tokens(seed)) / len(sample) + 2 * message_overhead
