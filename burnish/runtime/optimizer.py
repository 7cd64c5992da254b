"""The optimizer model, as a node asks it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from burnish.models.request import Request
from burnish.prompts import examples
from burnish.prompts.ask import Ask, Typed
from burnish.runtime.typed_calls import TypedCalls
from burnish.state.example import Example
from burnish.state.usage import Limits

TYPICAL_REPLY_TOKENS = 300


@dataclass(frozen=True)
class Optimizer:
    calls: TypedCalls
    sample: str
    """Makes this step's questions its own, though an earlier step asked the same."""
    allowance: Callable[[], Limits]

    def ask[Reply: Typed](self, ask: Ask[Reply]) -> Reply | None:
        return self.ask_all([ask])[0]

    def ask_all[Reply: Typed](self, asks: Sequence[Ask[Reply]]) -> list[Reply | None]:
        """Each reply, or None for one that was unusable twice or that the budget cannot pay for."""
        sent = self.calls.send(asks, "optimizer", sample=self.sample, affordable=self._affordable)
        return [reply for reply, _ in sent]

    def label(
        self, instruction: str, rows: Sequence[Example], known: Sequence[Example] = ()
    ) -> list[Example]:
        """Answer the rows, spelling each class as `known` does. The plan has budgeted for this."""
        sent = self.calls.send([examples.solve(instruction, [row]) for row in rows], "optimizer")
        answers = [reply.answers[0].answer if reply else "" for reply, _ in sent]
        return with_answers(rows, answers, known)

    def _affordable(self, requests: list[Request]) -> list[Request]:
        endpoint = self.calls.gateway.endpoints["optimizer"]
        bills = accumulate(each.likely(endpoint, TYPICAL_REPLY_TOKENS) for each in requests)
        return requests[: sum(map(self.allowance().allow, bills))]


def with_answers(
    rows: Sequence[Example], answers: Sequence[str], known: Sequence[Example]
) -> list[Example]:
    """The rows that got an answer, with each class spelled as `known` spells it."""
    spellings = {_folded(row.answer): row.answer for row in known}
    return [
        row.but(answers=(spellings.setdefault(_folded(answer), answer),))
        for row, answer in zip(rows, answers, strict=True)
        if answer
    ]


def _folded(answer: str) -> str:
    return answer.casefold().rstrip(".")
