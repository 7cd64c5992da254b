"""Scoring one subject or two on the same rows, within one cap."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from burnish.data.load import notes_on_copies
from burnish.runs.sample import Sample
from burnish.runs.subjects import Subject
from burnish.runtime.sizing import caps_for
from burnish.state.errors import InputError, ProviderError
from burnish.state.example import Example
from burnish.state.progress import Progress
from burnish.state.results import RowResult
from burnish.state.usage import Usage, total

Outcome = list[RowResult] | None
"""A row's result under each subject, or None if any of them has none."""


@dataclass(frozen=True)
class Scores:
    rows: dict[int, list[RowResult]]
    """Each subject's result by the row's place in the data, in that order."""
    pinned: dict[int, list[RowResult]]
    """The same for the pinned cases."""
    gaps: list[str]
    """What was asked for and has no result. No gate passes with any."""
    usage: Usage
    notes: list[str]


def score_subjects(subjects: Sequence[Subject], sample: Sample, *, gated: bool) -> Scores:
    """Score the pinned cases, and then as much of the sample as the cap pays for."""
    cases = len(subjects[0].dataset.pinned)
    places = sample.places[: _affordable_rows(subjects, sample.places, gated=gated)]
    scorer = _Scorer(subjects, cases + len(places))
    pinned = _answered(range(cases), scorer.run([each.dataset.pinned for each in subjects]))
    rows = _answered(places, scorer.run([[each.row(at) for at in places] for each in subjects]))
    if not rows:
        raise scorer.failure()
    missing = {"row": len(sample.places) - len(rows), "pinned case": cases - len(pinned)}
    gaps = [
        f"{number:,} {noun}{'s' if number > 1 else ''} could not be paid for or graded."
        for noun, number in missing.items()
        if number
    ]
    notes = [*_data_notes(subjects), *sample.notes, *scorer.notes, *_reply_notes(rows), *gaps]
    return Scores(rows, pinned, gaps, scorer.paid, list(dict.fromkeys(notes)))


def _affordable_rows(subjects: Sequence[Subject], places: Sequence[int], *, gated: bool) -> int:
    """How many rows to score. Only the user's own cap may cut them short, and never a gate's."""
    first = subjects[0]
    cap, cases = first.setup.cap, len(first.dataset.pinned)
    row = total(subject.setup.costs.row for subject in subjects)
    # Equal requests are sent once.
    distinct = {tuple(subject.row(place).text for subject in subjects) for place in places}
    needed = row * (len(distinct) + cases)
    if cap.allow(needed):
        return len(places)
    if first.setup.own_cap and not gated:
        return max(1, int(cap.times(row)))
    whose = "the cap" if first.setup.own_cap else "the default cap"
    raise InputError(
        f"Scoring {len(places) + cases:,} rows needs more than {whose} of {cap}. "
        f"Give {caps_for(needed, cap)}, or take a random sample with --max-rows."
    )


class _Scorer:
    """Runs the subjects in turns, so that a bad spell at a provider falls on them alike."""

    def __init__(self, subjects: Sequence[Subject], rows: int) -> None:
        self._subjects = subjects
        self._setup = subjects[0].setup
        self._expected = total(subject.setup.costs.row for subject in subjects) * rows
        are_alike = all(subject.runs_like(subjects[0]) for subject in subjects)
        distinct = subjects[:1] if are_alike else subjects
        self._evaluators = [subject.evaluator(self._report) for subject in distinct]
        self._ledgers = [evaluator.calls.gateway.ledger for evaluator in self._evaluators]

    @property
    def paid(self) -> Usage:
        return total(ledger.account.paid for ledger in self._ledgers)

    @property
    def notes(self) -> list[str]:
        return [note for ledger in self._ledgers for note in ledger.notes]

    def run(self, rows: Sequence[Sequence[Example]]) -> list[Outcome]:
        """`rows` has the same rows for each subject, under the names of its own variables."""
        if len(self._evaluators) == 1:
            return self._evaluators[0].run_paired(
                [each.prompts for each in self._subjects], rows[0]
            )
        outcomes: list[Outcome] = []
        block = self._setup.concurrency
        for start in range(0, len(rows[0]), block):
            columns = [self._turn(at, own[start : start + block]) for at, own in enumerate(rows)]
            for results in zip(*columns, strict=True):
                outcomes.append(list(filter(None, results)) if all(results) else None)
        return outcomes

    def failure(self) -> Exception:
        """Why no row has a result."""
        for evaluator in self._evaluators:
            if causes := evaluator.empty_replies:
                name = evaluator.setup.endpoints["model"].name
                return ProviderError(f"{name} gave no reply that could be read. {max(causes)}")
            if causes := evaluator.calls.skipped:
                return InputError(f"No reply could be graded ({max(causes)}). Try another --judge.")
        return InputError(f"The cap of {self._setup.cap} does not pay for one row. Raise it.")

    def _turn(self, at: int, rows: Sequence[Example]) -> list[RowResult | None]:
        ledger = self._ledgers[at]
        others = total(each.account.paid for each in self._ledgers if each is not ledger)
        ledger.cap = self._setup.cap.less(others)
        return self._evaluators[at].run([(self._subjects[at].prompts, row) for row in rows])

    def _report(self) -> None:
        if on_progress := self._subjects[0].context.on_progress:
            paid = self.paid
            event = Progress(
                node="evaluate" if len(self._subjects) == 1 else "compare",
                stage=None,
                candidates=len(self._subjects),
                best_score=None,
                usage=paid,
                cap=self._setup.cap,
                done=min(1, paid.calls / self._expected.calls),
            )
            on_progress(event)


def _answered(places: Sequence[int], outcomes: Sequence[Outcome]) -> dict[int, list[RowResult]]:
    found = {place: each for place, each in zip(places, outcomes, strict=True) if each}
    return {place: found[place] for place in sorted(found)}


def _data_notes(subjects: Sequence[Subject]) -> Iterator[str]:
    """What reading the data noted, but for how a search would treat its duplicates."""
    for subject in subjects:
        of_a_search = set(notes_on_copies(subject.dataset))
        yield from (note for note in subject.dataset.notes if note not in of_a_search)


def _reply_notes(rows: dict[int, list[RowResult]]) -> Iterator[str]:
    results = [result for each in rows.values() for result in each]
    if cut_off := sum(result.cut_off for result in results):
        yield f"Replies that reached the output limit, and were graded as they stood: {cut_off:,}."
    if refused := [result.reason for result in results if result.refused]:
        yield f"Calls that were refused, and scored 0: {len(refused):,}. One said: {refused[0]}"
