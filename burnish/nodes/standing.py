"""How candidates stand against each other, on the rows that they have in common."""

from collections.abc import Sequence
from statistics import fmean

from burnish.nodes.answer_format import keeps_structure
from burnish.scoring.racing import Racer
from burnish.scoring.statistics import weighted_scores
from burnish.state.candidate import Candidate
from burnish.state.search import Search


def highest(state: Search, holder: int, scored: Sequence[Candidate]) -> int:
    """The best of those that score strictly higher than the holder, or else the holder."""
    held = next(each for each in scored if each.id == holder)
    gains = {each.id: round(gain_over(state, each, held) or 0, 9) for each in scored}
    better = [each for each in scored if gains[each.id] > 0 and keeps_structure(state, each)]
    return max(better, key=lambda each: (gains[each.id], -len(each.prompt.text)), default=held).id


def gain_over(state: Search, candidate: Candidate, rival: Candidate) -> float | None:
    rows = sorted(candidate.marks.keys() & rival.marks.keys())
    if not rows:
        return None
    return mean_on(state, candidate, rows) - mean_on(state, rival, rows)


def mean_on(state: Search, candidate: Candidate, rows: Sequence[int]) -> float:
    return fmean(as_racer(state, candidate, rows).scores)


def own_mean(state: Search, candidate: Candidate) -> float:
    """Over every row that it has met."""
    return mean_on(state, candidate, sorted(candidate.marks))


def as_racer(state: Search, candidate: Candidate, rows: Sequence[int]) -> Racer:
    graded = [(state.pool[row], candidate.marks[row]) for row in rows]
    scores = weighted_scores(state.setup.metric, graded)
    return Racer(candidate.id, scores, len(candidate.prompt.text))
