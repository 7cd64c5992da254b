"""Which rows of a file a prompt may fairly be scored on."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from burnish.data.duplicates import group_near_duplicates, near_duplicates_of, shown_in
from burnish.data.identifiers import masked
from burnish.runs.subjects import Subject
from burnish.state.errors import InputError

DEFAULT_ROWS = 1000

RowTest = Callable[[int], bool]


@dataclass(frozen=True)
class Sample:
    places: list[int]
    """The rows' places in the data, shuffled, so that any first few are a random sample too."""
    notes: list[str]


def draw_sample(subjects: Sequence[Subject], max_rows: int, *, keep_searched: bool) -> Sample:
    """Up to `max_rows` random rows that no prompt shows."""
    if max_rows < 1:
        raise InputError("'max_rows' must be at least 1.")
    _require_same_rows(subjects)
    size = len(subjects[0].dataset.rows)
    shown = [_shown_by(subject) for subject in subjects]
    searched = [_searched_by(subject) for subject in subjects if subject.source.searched]
    places: list[int] = []
    shown_rows = []
    counts: Counter[str] = Counter()
    for place in Random(subjects[0].setup.seed).sample(range(size), size):
        if len(places) == max_rows:
            counts["undrawn"] = 1
            break
        if any(is_shown(place) for is_shown in shown):
            shown_rows.append(subjects[0].row(place))
            continue
        was_searched = any(is_searched(place) for is_searched in searched)
        counts["searched"] += was_searched
        if keep_searched or not was_searched:
            places.append(place)
    repeats_shown = near_duplicates_of(shown_rows)
    unshown = [place for place in places if not repeats_shown(subjects[0].row(place))]
    counts["shown"] = len(shown_rows) + len(places) - len(unshown)
    notes = list(_notes(counts, len(unshown), size, keep_searched))
    if not unshown:
        raise InputError(f"No row is left to score. {' '.join(notes)} Give other rows.")
    return Sample(unshown, notes)


def independent(subjects: Sequence[Subject], places: Sequence[int]) -> list[int]:
    """The first of each group of near-duplicates, which are not separate evidence."""
    inputs = [
        dict(pair for subject in subjects for pair in _by_column(subject, place)).values()
        for place in places
    ]
    return [places[first] for first in dict.fromkeys(group_near_duplicates(inputs))]


def _by_column(subject: Subject, place: int) -> Iterator[tuple[str, object]]:
    return zip(subject.dataset.inputs.values(), subject.dataset.rows[place].inputs, strict=True)


def _require_same_rows(subjects: Sequence[Subject]) -> None:
    first, *others = (subject.dataset for subject in subjects)
    for other in others:
        if other.answer != first.answer:
            raise InputError(
                f"The answers could be in '{first.answer}' or '{other.answer}'. Give --answer."
            )
        if [row.answers for row in other.rows] != [row.answers for row in first.rows]:
            raise InputError(
                "The two prompts read different columns, and some rows have an input for only one "
                "of them. Remove those rows, or name the columns with --inputs."
            )


def _shown_by(subject: Subject) -> RowTest:
    prompts = subject.prompts.values()
    is_quoted = shown_in("\n".join(prompt.text for prompt in prompts))
    is_example = near_duplicates_of(each for prompt in prompts for each in prompt.rows)

    def is_shown(place: int) -> bool:
        row = subject.row(place)
        # A prompt shows a row with its identifiers masked.
        return any(is_quoted(form) or is_example(form) for form in (row, masked(row)))

    return is_shown


def _searched_by(subject: Subject) -> RowTest:
    is_searched = near_duplicates_of(subject.source.searched)
    return lambda place: is_searched(subject.row(place))


def _notes(counts: Counter[str], drawn: int, size: int, keep_searched: bool) -> Iterator[str]:
    if counts["undrawn"]:
        yield f"A sample of {drawn:,} of {size:,} rows (--max-rows)."
    if counts["shown"]:
        yield f"Rows left out because a prompt shows them: {counts['shown']:,}."
    if counts["searched"] and keep_searched:
        yield (
            f"The run's search used {counts['searched']:,} of these rows, so the score runs high. "
            "--min-score leaves them out."
        )
    elif counts["searched"]:
        yield f"Rows left out because a run's search used them: {counts['searched']:,}."
