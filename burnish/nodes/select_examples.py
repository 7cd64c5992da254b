"""Which solved rows the prompt shows."""

from collections.abc import Iterator, Sequence

from burnish.nodes.batches import answer_batch, in_batches
from burnish.nodes.guards import Draft, propose, showing
from burnish.nodes.lab import Lab
from burnish.nodes.mistakes import find_mistakes, spare_failures
from burnish.nodes.purse import prompt_tokens
from burnish.scoring import sampling
from burnish.state.candidate import Candidate
from burnish.state.prompt import Layout, Prompt
from burnish.state.search import Search, Update

SMALL_SET = 6
LARGE_SET = 32
# The large set leaves the budget this many rows of its own size, for its race and its rivals'.
ROWS_LEFT_TO_RACE = 1.5


def select_examples(state: Search, lab: Lab) -> Update:
    """Follow the paper, wrong answers first, or put up several kinds of set to race."""
    if state.recipe.scoring == "batch":
        return _wrong_answers_first(state, lab)
    best = find_mistakes(state, lab, state.best) if state.lap else state.best
    drafts = [Draft(prompt, origin, best.id) for origin, prompt in _sets(state, lab, best)]
    return propose(state, drafts, best)


def _wrong_answers_first(state: Search, lab: Lab) -> Update:
    """Try a sample until enough answers are wrong, and make up any shortfall at random."""
    count = state.recipe.few_shot_count or SMALL_SET
    rows = list(range(len(state.pool)))
    state.rng("examples").shuffle(rows)
    sample, tried = rows[: state.recipe.example_pool], state.best.but(marks={})
    for batch in in_batches(state, sample):
        if len(tried.failures) < count:
            [tried] = answer_batch(state, lab, [tried], batch)
    chosen = sorted(rows, key=lambda row: row not in tried.failures)[:count]
    prompt = showing(state, tried.prompt, (state.pool[row] for row in chosen), "inline")
    return propose(state, [Draft(prompt, f"{len(chosen)} examples, wrong ones first", tried.id)])


def _sets(state: Search, lab: Lab, best: Candidate) -> Iterator[tuple[str, Prompt]]:
    """The most promising first, since a small budget races only the first few."""
    pool, fixed, layout = state.pool, state.recipe.few_shot_count, best.prompt.layout
    back_first = list(range(len(pool)))[::-1]
    spare = back_first[: max(len(pool) - state.setup.dev_size, len(pool) // 3)]
    state.rng("examples").shuffle(spare)
    most = min(fixed or LARGE_SET * (1 + state.lap), len(pool) // 2)
    small = min(fixed or max(SMALL_SET, len(state.setup.labels or ())), most)

    def named(kind: str, rows: Sequence[int], layout: Layout = layout) -> tuple[str, Prompt]:
        examples = [pool[row].but(reasoning="") for row in rows[::-1]]
        return f"{len(rows)} {kind} examples", showing(state, best.prompt, examples, layout)

    diverse = sampling.diverse(pool, back_first, most)
    sizes = range(len(diverse), small, -1)
    large = next((n for n in sizes if _fits(state, lab, named("", diverse[:n])[1])), small)
    yield named("diverse", diverse[:large])
    yield named(
        "class-balanced" if state.setup.labels else "random", sampling.balanced(pool, spare, small)
    )
    if wrong := spare_failures(state, best)[:small]:
        yield named("wrong-first", list(dict.fromkeys([*wrong, *spare]))[:small])
    if state.lap and (shown := best.prompt.examples):
        if wrong and not fixed:
            grown = [*shown, *(pool[row].but(reasoning="") for row in wrong)]
            yield (
                "more examples, from its mistakes",
                best.prompt.but(examples=tuple(grown)),
            )
        other: Layout = "inline" if layout == "turns" else "turns"
        yield f"the same examples, laid out as {other}", showing(state, best.prompt, shown, other)
        if not fixed:
            yield "half of the examples", best.prompt.but(examples=shown[len(shown) // 2 :])
            yield "no examples", best.prompt.but(examples=())


def _fits(state: Search, lab: Lab, prompt: Prompt) -> bool:
    if prompt_tokens(prompt) - prompt_tokens(state.seed.prompt) > state.recipe.max_prompt_tokens:
        return False
    candidate = Candidate(id=len(state.candidates), prompt=prompt)
    race = lab.purse.per_row(candidate) * (ROWS_LEFT_TO_RACE * state.setup.dev_size)
    return lab.purse.affords(race.but(calls=0), candidate)
