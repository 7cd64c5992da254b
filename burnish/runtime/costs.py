"""What a call costs: guessed from its text before a run, and measured once it has begun."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from burnish.models.request import BYTES_A_TOKEN, size_of
from burnish.state.candidate import Candidate, Prompts
from burnish.state.endpoint import Endpoint
from burnish.state.example import Example
from burnish.state.prompt import Prompt
from burnish.state.results import Results
from burnish.state.search import Search
from burnish.state.setup import Costs, Role
from burnish.state.usage import Usage, total

# In tokens.
_MESSAGE = 4
_LABEL_REPLY, _FREE_REPLY, _TYPED_REPLY, _THOUGHT = 4, 120, 400, 800
_META_PROMPT, _UNKNOWN_INPUT = 500, 60
_CASES_IN_A_CRITIQUE = 8
_EXAMPLES_MEASURED = 100


def tokens_in(text: str) -> float:
    return size_of(text) / BYTES_A_TOKEN


def prompt_tokens(prompts: Prompts) -> float:
    messages = [message for prompt in prompts.values() for message in prompt.messages]
    retrieved = sum(_retrieved_tokens(prompt) for prompt in prompts.values())
    return sum(tokens_in(message.content) + _MESSAGE for message in messages) + retrieved


def _retrieved_tokens(prompt: Prompt) -> float:
    if not prompt.retrieval:
        return 0
    sample = prompt.rows[:_EXAMPLES_MEASURED]
    sizes = [tokens_in(row.text + row.answer.join(prompt.wrapper)) for row in sample]
    return prompt.retrieval.count * (fmean(sizes or [0]) + 2 * _MESSAGE)


def guess_costs(
    prompts: Prompts,
    sample: Sequence[Example],
    endpoints: Mapping[Role, Endpoint],
    *,
    has_labels: bool,
    needs_labelling: bool,
    calls: int = 1,
    share_read: float = 1,
) -> Costs:
    inputs = fmean([tokens_in(row.text) for row in sample] or [_UNKNOWN_INPUT])
    answers = fmean([tokens_in(row.answer) for row in sample] or [_LABEL_REPLY])
    read = prompt_tokens(prompts) + inputs

    def call(role: Role, read: float, written: float) -> Usage:
        endpoint = endpoints[role]
        thought = _THOUGHT if endpoint.thinks else 0
        return endpoint.usage(read, min(written + thought, endpoint.output_limit))

    read_by_row = prompt_tokens(prompts) * share_read + inputs
    row = call("model", read_by_row, _LABEL_REPLY if has_labels else _FREE_REPLY)
    row += call("model", inputs, _LABEL_REPLY) * (calls - 1)
    if "judge" in endpoints:
        row += call("judge", _META_PROMPT / 2 + inputs + row.output_tokens, _FREE_REPLY / 2)
    labelling = call("optimizer", _META_PROMPT / 2 + read, _FREE_REPLY)
    if "reference" in endpoints:
        labelling = call("reference", read, _FREE_REPLY)
    return Costs(
        row=row,
        example_tokens=inputs + answers + 2 * _MESSAGE,
        optimizer=call(
            "optimizer", _META_PROMPT + read + _CASES_IN_A_CRITIQUE * inputs, _TYPED_REPLY
        ),
        labelling=labelling if needs_labelling else Usage(),
    )


def row_cost(candidate: Candidate, state: Search, results: Results) -> Usage:
    """The cost of scoring it on one row: as measured, or else as judged from an ancestor's."""
    for known in state.lineage(candidate):
        paid = [each for each in results.of(known.id).values() if each.usage.calls]
        if paid:
            costs = (
                each.usage + each.judging if each.judging.calls else each.usage for each in paid
            )
            mean = total(costs) * (1 / len(paid))
            return mean + _extra_cost(candidate, known, mean, state)
    guess = state.setup.costs.row
    return guess + _extra_cost(candidate, state.baseline, guess, state)


def call_cost(candidate: Candidate, state: Search, results: Results) -> float:
    """About what one call with it will cost in production, for comparing with another's."""
    usage = row_cost(state.baseline, state, results)
    usage += _extra_cost(candidate, state.baseline, usage, state)
    return production_cost(candidate.prompts, usage, state.setup.endpoints["model"])


def production_cost(prompts: Prompts, usage: Usage, model: Endpoint) -> float:
    """Dollars, with the shared prefix at any cached price. Tokens, if the model has no price."""
    return (per_thousand(prompts, [usage], model).cost or 1000 * max(1, usage.tokens)) / 1000


def per_thousand(prompts: Prompts, calls: Sequence[Usage], model: Endpoint) -> Usage:
    """A thousand such calls in production, whatever the provider happened to cache in the run."""
    usage = total(calls) * (1000 / len(calls))
    if model.price is None:
        return usage
    prefix = sum(tokens_in(prompt.shared_prefix) for prompt in prompts.values())
    cached = model.cached_part(min(prefix, usage.input_tokens / 1000))
    priced = model.usage(usage.input_tokens, usage.output_tokens, 1000 * cached)
    return priced.but(calls=usage.calls)


def cost_ratio(before: Usage, after: Usage, *, same_model: bool) -> float | None:
    """In dollars or else, on one model, in tokens. None if the two cannot be compared."""
    if before.cost and after.cost is not None:
        return after.cost / before.cost
    if same_model or before.cost == after.cost == 0:
        return max(1, after.tokens) / max(1, before.tokens)
    return None


def _extra_cost(candidate: Candidate, known: Candidate, known_row: Usage, state: Search) -> Usage:
    # An agent reads its prompt again in each of its calls. A judge never does.
    calls = known_row.calls - ("judge" in state.setup.endpoints)
    readings = max(1, calls / len(known.prompts))
    read = (prompt_tokens(candidate.prompts) - prompt_tokens(known.prompts)) * readings
    written = max(0, _reasoning_tokens(candidate) - _reasoning_tokens(known))
    read = max(read, -known_row.input_tokens)
    return state.setup.endpoints["model"].usage(read, written).but(calls=0)


def _reasoning_tokens(candidate: Candidate) -> float:
    """Estimate how long its model will reason, from its examples' reasoning."""
    examples = [each for prompt in candidate.prompts.values() for each in prompt.examples]
    return fmean([tokens_in(each.reasoning) for each in examples] or [0])
