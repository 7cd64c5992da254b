"""What the search can still afford, once the final comparison is paid for."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate, takewhile
from statistics import fmean

from burnish.models.gateway import Gateway
from burnish.models.request import BYTES_A_TOKEN, Request, size_of
from burnish.state.candidate import Candidate
from burnish.state.prompt import Prompt
from burnish.state.search import Search
from burnish.state.usage import Usage, total

# The fewest rows on which a race can show anything.
SHORTEST_RACE = 16
MOST_TOKENS_A_MESSAGE = 5
TYPICAL_GROWTH = 60


class Purse:
    """Plans from the distinct requests so far, so that its answers are the same on a replay."""

    def __init__(self, state: Search, gateway: Gateway) -> None:
        self._state = state
        self._gateway = gateway
        self._target = state.setup.endpoints["model"]
        self._longest_row = max(state.pool, key=lambda row: len(row.text), default=None)
        self._stretched = False

    @property
    def spent(self) -> Usage:
        return self._state.spent + self._gateway.spent

    @property
    def shortest_race(self) -> int:
        return min(SHORTEST_RACE, len(self._state.dev_rows))

    def stretch(self) -> None:
        """Plan up to the cap itself, past the effort, for the rest of this step."""
        self._stretched = True

    def affords(self, usage: Usage, *finalists: Candidate) -> bool:
        """Whether `usage` leaves enough to verify the leader, or any one of these."""
        return all(
            self.covers(usage + self.verification(finalist), finalist.prompt)
            for finalist in (self._state.best, *finalists)
        )

    def affords_race(self, proposing: Usage) -> bool:
        """Whether a somewhat longer prompt than the leader could be written, raced and verified."""
        growth = self._target.usage(TYPICAL_GROWTH, 0).but(calls=0)
        race = (self.per_row(self._state.best) + growth) * self.shortest_race
        verifying = growth + (Usage() if self._state.leader else self.per_row(self._state.seed))
        return self.affords(proposing + race + verifying * len(self._state.rows.test))

    def covers(self, usage: Usage, prompt: Prompt) -> bool:
        budget, planned = self._state.setup.budget, self.spent + usage
        inputs = self._longest_row.inputs if self._longest_row else {}
        # The last call must still fit under the cap at its worst.
        headroom = Request("model", prompt.messages, inputs).worst(self._target).but(calls=0)
        real = planned + self._gateway.ledger.account.wasted + headroom
        return budget.cap.allow(real) and (self._stretched or budget.effort.allow(planned))

    def affordable(self, requests: Sequence[Request], output_tokens: int) -> list[Request]:
        """As many of these, from the first, as can be paid for."""
        endpoints = self._gateway.endpoints
        bills = accumulate(each.likely(endpoints[each.role], output_tokens) for each in requests)
        return list(requests[: len(list(takewhile(self.affords, bills)))])

    def bill(self, candidates: Sequence[Candidate], rows: Sequence[int]) -> Usage:
        """What it would cost to score the candidates on those of the rows that are new to them."""
        return total(
            self.per_row(each) * sum(row not in each.marks for row in rows) for each in candidates
        )

    def verification(self, finalist: Candidate) -> Usage:
        return self.per_test_row(finalist) * len(self._state.rows.test)

    def test_rows_covered(self, wanted: int) -> int:
        """All of them, unless lost calls or long replies have eaten into the reserve."""
        best = self._state.best
        each = self.per_test_row(best)
        return bisect(
            range(1, wanted + 1), False, key=lambda n: not self.covers(each * n, best.prompt)
        )

    def per_test_row(self, finalist: Candidate) -> Usage:
        setup = self._state.setup
        usage = self.per_row(self._state.seed)
        if finalist.id:
            usage += self.per_row(finalist) * (1 + setup.extra_test_prompts)
        return usage + setup.labelling_row

    def per_row(self, candidate: Candidate) -> Usage:
        """As measured or, for a prompt yet to run, as judged from one that has."""
        if candidate.usage.calls:
            return candidate.usage * (1 / len(candidate.marks))
        state = self._state
        known = state.best if state.best.usage.calls else state.seed
        usage = self.per_row(known) if known.usage.calls else state.setup.seed_row
        read = self._tokens(candidate.prompt) - self._tokens(known.prompt)
        written = max(0, _reasoning_tokens(candidate.prompt) - _reasoning_tokens(known.prompt))
        return usage + self._target.usage(read, written).but(calls=0)

    def _tokens(self, prompt: Prompt) -> float:
        overhead = self.message_overhead(self._state.seed)
        return prompt_tokens(prompt) + overhead * len(prompt.messages)

    def message_overhead(self, seed: Candidate) -> float:
        """What the seed's calls were charged beyond their text hints at the chat template."""
        pool = self._state.pool
        if not seed.usage.calls:
            return MOST_TOKENS_A_MESSAGE
        inputs = fmean(size_of("".join(pool[row].inputs.values())) for row in seed.marks)
        text = prompt_tokens(seed.prompt) + inputs / BYTES_A_TOKEN
        excess = seed.usage.input_tokens / len(seed.marks) - text
        return min(max(0, excess), MOST_TOKENS_A_MESSAGE)


def prompt_tokens(prompt: Prompt) -> float:
    return sum(size_of(message.content) for message in prompt.messages) / BYTES_A_TOKEN


def _reasoning_tokens(prompt: Prompt) -> float:
    """A model reasons about as much as its examples do."""
    return fmean([size_of(each.reasoning) for each in prompt.examples] or [0]) / BYTES_A_TOKEN
