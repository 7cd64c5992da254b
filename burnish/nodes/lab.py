"""What a node works with: the models behind the gateway, the metric and the purse."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from burnish.models.gateway import Gateway
from burnish.models.ledger import Account
from burnish.models.request import Reply as RawReply
from burnish.models.request import Request
from burnish.nodes.purse import Purse
from burnish.prompts.ask import Ask, Reply, clip
from burnish.prompts.judge import TOP_GRADE, judge
from burnish.scoring.metrics import Metric
from burnish.state.candidate import Candidate
from burnish.state.example import Example, Grade, Mark
from burnish.state.prompt import Prompt
from burnish.state.search import Search
from burnish.state.setup import Role
from burnish.state.template import Message, escape
from burnish.state.usage import Usage

REPLY_KEPT = 300
TYPED_REPLY_TOKENS = 200


class Trial(NamedTuple):
    mark: Mark
    answering: Usage
    judging: Usage


class Lab:
    def __init__(self, state: Search, gateway: Gateway, metric: Metric | None) -> None:
        """With no metric, the judge grades."""
        self.purse = Purse(state, gateway)
        self.skipped = Counter(state.skipped)
        """Typed replies that were unusable twice, by role and cause."""
        self._state = state
        self.gateway = self._gateway = gateway
        self._metric = metric

    @property
    def account(self) -> Account:
        return self._gateway.ledger.account

    def ask(self, ask: Ask[Reply]) -> Reply | None:
        return self.ask_all([ask])[0]

    def ask_all(
        self, asks: Sequence[Ask[Reply]], role: Role = "optimizer", questions: int = 1
    ) -> list[Reply | None]:
        """Typed replies. None stands for one that was malformed twice, or past the budget."""
        state = self._state
        samples = [f"{state.moves}.{state.round}.{at}" for at in range(len(asks))]
        replies = self._typed(asks, role, samples, questions, budgeted=True)
        return [reply for reply, _ in replies]

    def ask_regardless(self, asks: Sequence[Ask[Reply]]) -> list[Reply | None]:
        """For calls that the plan has already set money aside for."""
        return [reply for reply, _ in self._typed(asks, "optimizer", [""] * len(asks))]

    def trial(self, runs: Sequence[tuple[Prompt, Example]]) -> list[Trial | None]:
        """Run each prompt on its row. None stands for a row with no result, never a wrong one."""
        templates = {id(prompt): prompt for prompt, _ in runs}
        messages = {key: prompt.messages for key, prompt in templates.items()}
        replies = self._gateway.send(
            [Request("model", messages[id(prompt)], example.inputs) for prompt, example in runs]
        )
        answered = {
            at: (reply.text, runs[at][1])
            for at, reply in enumerate(replies)
            if reply and reply.outcome not in ("refused", "empty")
        }
        graded = dict(zip(answered, self.grade(list(answered.values())), strict=True))
        trials: list[Trial | None] = []
        for at, reply in enumerate(replies):
            if reply and reply.outcome == "refused":
                refusal = Mark(score=0, answer="", legal=False, reason=reply.text, refused=True)
                trials.append(Trial(refusal, reply.usage, Usage()))
            elif reply and (trial := graded.get(at)):
                mark = trial.mark.but(cut_off=reply.outcome == "cut off")
                trials.append(Trial(mark, reply.usage, trial.judging))
            else:
                trials.append(None)
        return trials

    def evaluate(self, candidates: Sequence[Candidate], rows: Sequence[int]) -> list[Candidate]:
        """The candidates with marks on these rows of the pool. No row is scored twice."""
        due = [(each, row) for each in candidates for row in rows if row not in each.marks]
        trials = self.trial([(each.prompt, self._state.pool[row]) for each, row in due])
        marks = {each.id: dict(each.marks) for each in candidates}
        usage = {each.id: each.usage for each in candidates}
        for (candidate, row), trial in zip(due, trials, strict=True):
            if trial:
                marks[candidate.id][row] = trial.mark
                usage[candidate.id] += trial.answering + trial.judging
        return [each.but(marks=marks[each.id], usage=usage[each.id]) for each in candidates]

    def grade(self, replies: Sequence[tuple[str, Example]]) -> list[Trial | None]:
        if metric := self._metric:
            return [Trial(_mark(metric(*each), *each), Usage(), Usage()) for each in replies]
        setup = self._state.setup
        asks = [judge(setup.description, setup.rubric, row, text) for text, row in replies]
        judged = self._typed(asks, "judge", [""] * len(asks))
        trials: list[Trial | None] = []
        for (text, row), (verdict, usage) in zip(replies, judged, strict=True):
            grade = verdict and Grade(
                score=verdict.grade / TOP_GRADE, answer=text, reason=verdict.reason
            )
            trials.append(Trial(_mark(grade, text, row), Usage(), usage) if grade else None)
        return trials

    def _typed(
        self,
        asks: Sequence[Ask[Reply]],
        role: Role,
        samples: Sequence[str],
        questions: int = 1,
        *,
        budgeted: bool = False,
    ) -> list[tuple[Reply | None, Usage]]:
        results: list[tuple[Reply | None, Usage]] = [(None, Usage())] * len(asks)
        due = list(range(len(asks)))
        for again in (False, True):
            requests = [_request(asks[at], role, samples[at], questions, again) for at in due]
            if budgeted:
                requests = self.purse.affordable(requests, TYPED_REPLY_TOKENS)
            malformed = []
            for at, reply in zip(due, self._gateway.send(requests), strict=False):
                if reply:
                    typed = asks[at].read(reply.text) if reply.outcome == "complete" else None
                    results[at] = typed, results[at][1] + reply.usage
                    malformed += [] if typed else [at]
                    if again and not typed:
                        self.skipped[f"{role}: {_cause(reply)}"] += 1
            due = malformed
        return results


def _request(ask: Ask[Reply], role: Role, sample: str, questions: int, again: bool) -> Request:
    message = Message(role="user", content=escape(ask.worded(again=again)))
    return Request(role, [message], schema=ask.reply, sample=sample, questions=questions)


def _cause(reply: RawReply) -> str:
    causes = {"complete": "not the JSON asked for", "cut off": "cut off at max_tokens"}
    return causes.get(reply.outcome, reply.outcome)


def _mark(grade: Grade, reply: str, example: Example) -> Mark:
    return Mark(
        score=grade.score,
        answer=clip(grade.answer, REPLY_KEPT),
        legal=grade.legal,
        reason=clip(grade.reason, REPLY_KEPT) if grade.score < 1 else "",
        reply=clip(reply, REPLY_KEPT),
        verbatim=reply in example.answers,
    )
