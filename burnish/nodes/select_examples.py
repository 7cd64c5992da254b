"""Which solved rows the prompt shows."""

from collections.abc import Iterator, Sequence

from burnish.nodes.batches import answer_batch, in_batches
from burnish.nodes.guards import Draft, propose, showing
from burnish.nodes.lab import Lab
from burnish.nodes.mistakes import find_mistakes, spare_failures
from burnish.nodes.purse import prompt_tokens
from burnish.nodes.question import question_last
from burnish.scoring import sampling
from burnish.state.candidate import Candidate
from burnish.state.example import Example
from burnish.state.prompt import Layout, Prompt
from burnish.state.search import Search, Update

SMALL_SET = 6
LARGE_SET = 32
# The large set must leave enough for this many races at its size: its own, and a rewrite's.
RACES_LEFT = 2


def select_examples(state: Search, lab: Lab) -> Update:
    """Follow the paper, wrong answers first, or put up several kinds of set to race."""
    if state.recipe.scoring == "batch":
        return _wrong_answers_first(state, lab)
    again = any(each.stage == "examples" for each in state.candidates)
    best = find_mistakes(state, lab, state.best) if again else state.best
    drafts = [Draft(prompt, origin, best.id) for origin, prompt in _sets(state, lab, best, again)]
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


def _sets(state: Search, lab: Lab, best: Candidate, again: bool) -> Iterator[tuple[str, Prompt]]:
    """The most promising first, since a small budget races only the first few."""
    pool, fixed = state.pool, state.recipe.few_shot_count
    back_first = list(range(len(pool)))[::-1]
    spare = back_first[: max(len(pool) - state.setup.dev_size, len(pool) // 3)]
    state.rng("examples").shuffle(spare)
    most = min(fixed or LARGE_SET * (1 + state.lap), len(pool) // 2)
    small = min(fixed or max(SMALL_SET, len(state.setup.labels or ())), most)

    def with_rows(rows: Sequence[int], kept: Sequence[Example] = ()) -> Prompt:
        # The best row goes last, next to the real input.
        examples = [*kept, *(pool[row].but(reasoning="") for row in rows[::-1])]
        return showing(state, best.prompt, examples, best.prompt.layout)

    def asking_last(rows: Sequence[int]) -> Prompt:
        return question_last(with_rows(rows)) if state.recipe.question_last else with_rows(rows)

    if not again or state.lap:
        diverse = sampling.diverse(pool, back_first, most)
        # So many examples teach the task by themselves, and the question would double their cost.
        sets = (with_rows(diverse[:n]).but(question="") for n in range(len(diverse), small, -1))
        fallback = with_rows(diverse[:small]).but(question="")
        large = next((each for each in sets if _fits(state, lab, each)), fallback)
        yield f"{len(large.examples)} diverse examples", large
    wrong, shown = spare_failures(state, best)[:small], best.prompt.examples
    if wrong and shown and not fixed:
        yield "more examples, from its mistakes", with_rows(wrong, kept=shown)
    kind = "class-balanced" if state.setup.labels else "random"
    yield f"{small} {kind} examples", asking_last(sampling.balanced(pool, spare, small))
    if wrong:
        rows = [*dict.fromkeys(wrong + spare)][:small]
        yield f"{small} examples, wrong ones first", asking_last(rows)
    if again and shown:
        other: Layout = "inline" if best.prompt.layout == "turns" else "turns"
        yield (
            f"the same examples, with the layout '{other}'",
            showing(state, best.prompt, shown, other),
        )
        if not fixed:
            yield "no examples", best.prompt.but(examples=())


def _fits(state: Search, lab: Lab, prompt: Prompt) -> bool:
    if prompt_tokens(prompt) - prompt_tokens(state.seed.prompt) > state.recipe.max_prompt_tokens:
        return False
    candidate = Candidate(id=len(state.candidates), prompt=prompt)
    race = lab.purse.per_row(candidate) * (RACES_LEFT * state.setup.dev_size)
    return lab.purse.affords(race.but(calls=0), candidate)
