"""Questions whose replies are typed, each asked once more if its reply cannot be used."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from burnish.models.gateway import Gateway
from burnish.models.request import Request
from burnish.prompts.ask import Ask, Typed
from burnish.state.rollout import Outcome
from burnish.state.setup import Role
from burnish.state.template import Message
from burnish.state.usage import Usage

_CAUSES: dict[Outcome, str] = {
    "complete": "not the JSON asked for",
    "cut off": "cut off at max_tokens",
    "refused": "refused",
    "empty": "empty",
}


@dataclass(frozen=True)
class TypedCalls:
    gateway: Gateway
    skipped: Counter[str]
    """Replies that were unusable twice, by role and cause."""
    counted: set[str] = field(default_factory=set)
    """The keys of their requests. One that is replayed for another candidate counts once."""

    def send[Reply: Typed](
        self,
        asks: Sequence[Ask[Reply]],
        role: Role,
        *,
        sample: str = "",
        questions: int = 1,
        affordable: Callable[[list[Request]], list[Request]] = list,
    ) -> list[tuple[Reply | None, Usage]]:
        """Each reply with its cost. With a `sample`, equal questions get replies of their own."""
        answers: list[tuple[Reply | None, Usage]] = [(None, Usage())] * len(asks)
        due = list(range(len(asks)))
        for again in (False, True):
            requests = [
                Request(
                    role,
                    [Message(role="user", content=asks[at].worded(again=again))],
                    schema=asks[at].reply,
                    sample=sample and f"{sample}.{at}",
                    questions=questions,
                )
                for at in due
            ]
            unusable = []
            replies = self.gateway.send(affordable(requests))
            for at, request, reply in zip(due, requests, replies, strict=False):
                if reply is None:
                    continue
                typed = asks[at].read(reply.text) if reply.outcome == "complete" else None
                answers[at] = typed, answers[at][1] + reply.usage
                if typed is None and again:
                    self._skip(request, reply.outcome)
                elif typed is None:
                    unusable.append(at)
            due = unusable
        return answers

    def _skip(self, request: Request, outcome: Outcome) -> None:
        key = request.key(self.gateway.endpoints[request.role])
        if key not in self.counted:
            self.counted.add(key)
            self.skipped[f"{request.role}: {_CAUSES[outcome]}"] += 1
