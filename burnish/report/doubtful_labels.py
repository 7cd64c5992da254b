"""Rows whose label looks wrong, because prompts that are usually right all give another answer."""

from collections import Counter
from collections.abc import Iterator, Mapping
from math import prod
from typing import NamedTuple

from burnish.runs.history import History
from burnish.scoring.extract import normalize
from burnish.state.candidate import Candidate
from burnish.state.example import Example, RowId
from burnish.state.results import RowResult

HIGHEST_ERROR_RATE = 0.25
"""A prompt with a higher error rate than this is not reliable enough to count."""
HIGHEST_JOINT_ERROR = 0.02
"""The limit on the product of the reliable prompts' error rates: any three, or two at 14%."""


class DoubtfulLabel(NamedTuple):
    example: Example
    answer: str
    prompts: int
    """How many prompts gave that answer."""
    split: str
    joint_error: float


class _Answers:
    """One candidate's legal answers, and how often they are wrong."""

    def __init__(
        self, candidate: Candidate, results: Mapping[RowId, RowResult], classes: Mapping[RowId, str]
    ) -> None:
        self.results = {row: result for row, result in results.items() if result.legal}
        # Candidates with the same wording and examples make the same mistakes, and count once.
        self.content = tuple(
            (prompt.editable_text, frozenset(each.key for each in prompt.examples))
            for prompt in candidate.prompts.values()
        )
        self._classes = classes
        self._class_sizes = Counter(classes[row] for row in self.results)
        self._mistakes = Counter(
            (classes[row], result.answer)
            for row, result in self.results.items()
            if result.score < 1
        )

    def error_rate(self, disputed: RowId) -> float:
        """The higher of its overall error rate and its rate for this mistake in this class.

        The second keeps a prompt that always names the commonest class from disputing the others.
        Both are taken on the other rows, smoothed with one right and one wrong answer.
        """
        gold, answer = self._classes[disputed], self.results[disputed].answer
        overall = self._mistakes.total() / (len(self.results) + 1)
        return max(overall, self._mistakes[gold, answer] / (self._class_sizes[gold] + 1))


def doubtful_labels(history: History) -> list[DoubtfulLabel]:
    """The rows whose label looks wrong, the best supported first."""
    state = history.state
    if state.setup.answers_from == "rubric":
        return []
    has_classes = bool(state.setup.labels)
    searched = [(each, history.results.of(each.id)) for each in state.candidates]
    found = list(_disputed("search", history.pool, searched, has_classes))
    if state.result:
        pairs = {pair.example.id: pair for pair in state.result.pairs}
        tested: list[tuple[Candidate, Mapping[RowId, RowResult]]] = [
            (state.baseline, {row: pair.before for row, pair in pairs.items()}),
            (state.best, {row: pair.after for row, pair in pairs.items()}),
        ]
        rows = {row: pair.example for row, pair in pairs.items()}
        found += _disputed("test", rows, tested, has_classes)
    return sorted(found, key=lambda label: label.joint_error)


def _disputed(
    split: str,
    rows: Mapping[RowId, Example],
    scored: list[tuple[Candidate, Mapping[RowId, RowResult]]],
    has_classes: bool,
) -> Iterator[DoubtfulLabel]:
    classes = {row: example.answer if has_classes else "" for row, example in rows.items()}
    candidates = [_Answers(candidate, results, classes) for candidate, results in scored]
    for row, example in rows.items():
        given = {each: each.results[row] for each in candidates if row in each.results}
        answers = {normalize(result.answer): result.answer for result in given.values()}
        if len(answers) != 1 or any(result.score for result in given.values()):
            continue
        rates = [(each.content, each.error_rate(row)) for each in given]
        reliable = {content: rate for content, rate in rates if rate <= HIGHEST_ERROR_RATE}
        joint_error = prod(reliable.values())
        if len(reliable) > 1 and joint_error <= HIGHEST_JOINT_ERROR:
            yield DoubtfulLabel(example, answers.popitem()[1], len(given), split, joint_error)
