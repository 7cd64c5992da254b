"""Rows whose label looks wrong, because prompts that are usually right all give another answer."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import NamedTuple

from burnish.runs.history import History
from burnish.scoring.extract import normalize
from burnish.state.example import Example
from burnish.state.prompt import Prompt
from burnish.state.results import RowResult
from burnish.state.search import Search

WORST_WITNESS = 0.25
"""A prompt with a higher error rate than this has no say."""
MOST_DOUBT = 0.02
"""The limit on the product of the witnesses' error rates: any three, or two at 14%."""


class Suspect(NamedTuple):
    example: Example
    answer: str
    prompts: int
    """How many prompts gave that answer."""
    split: str
    doubt: float


class _Voter:
    """A prompt with its legal answers, and its record."""

    def __init__(
        self, prompt: Prompt, marks: Mapping[int, RowResult], classes: Sequence[str]
    ) -> None:
        self.marks = {row: mark for row, mark in marks.items() if mark.legal}
        # Prompts that differ only in a persona or an added sentence make the same mistakes.
        self.family = prompt.editable_text, frozenset(each.key for each in prompt.examples)
        self._classes = classes
        self._met = Counter(classes[row] for row in self.marks)
        self._mistakes = Counter(
            (classes[row], mark.answer) for row, mark in self.marks.items() if mark.score < 1
        )

    def error_rate(self, disputed: int) -> float:
        """The worse of two rates, each on the other rows plus a made-up hit and a made-up miss.

        One is of all its errors. The other is of this very mistake within the row's class, so
        that a prompt which always names the commonest class accuses no other.
        """
        gold, answer = self._classes[disputed], self.marks[disputed].answer
        overall = self._mistakes.total() / (len(self.marks) + 1)
        return max(overall, self._mistakes[gold, answer] / (self._met[gold] + 1))


def suspects(history: History) -> list[Suspect]:
    """The best supported first. Test rows take part only once the run has finished."""
    state = history.state
    if state.setup.answers_from == "rubric":
        return []
    places = {row: place for place, row in enumerate(history.pool)}
    searched = [
        (each.prompt, {places[row]: result for row, result in history.results.of(each.id).items()})
        for each in state.candidates
    ]
    found = list(_disputed(state, "search", list(history.pool.values()), searched))
    if state.result:
        pairs = state.result.pairs
        tested = [
            (state.baseline.prompt, dict(enumerate(pair.before for pair in pairs))),
            (state.best.prompt, dict(enumerate(pair.after for pair in pairs))),
        ]
        found += _disputed(state, "test", [pair.example for pair in pairs], tested)
    return sorted(found, key=lambda suspect: suspect.doubt)


def _disputed(
    state: Search,
    split: str,
    rows: Sequence[Example],
    marked: Sequence[tuple[Prompt, Mapping[int, RowResult]]],
) -> Iterator[Suspect]:
    classes = [row.answer if state.setup.labels else "" for row in rows]
    voters = [_Voter(prompt, marks, classes) for prompt, marks in marked]
    for row in sorted({row for voter in voters for row in voter.marks}):
        votes = {voter: voter.marks[row] for voter in voters if row in voter.marks}
        if any(mark.score for mark in votes.values()):
            continue
        answers = {normalize(mark.answer): mark.answer for mark in votes.values()}
        rates = {voter: voter.error_rate(row) for voter in votes}
        witnesses = {each.family: rate for each, rate in rates.items() if rate <= WORST_WITNESS}
        doubt = prod(witnesses.values())
        if len(answers) == 1 and len(witnesses) > 1 and doubt <= MOST_DOUBT:
            yield Suspect(rows[row], answers.popitem()[1], len(votes), split, doubt)
