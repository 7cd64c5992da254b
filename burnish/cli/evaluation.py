"""How the terminal shows what `evaluate`, `grade` and `compare` found."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from burnish.cli.screen import Screen
from burnish.report.figures import dollars, percent, points
from burnish.report.next_steps import pinned_tally
from burnish.report.wording import Fact, note_facts, one_line, spending
from burnish.state.counts import count

if TYPE_CHECKING:
    from burnish.state.evaluation import Comparison, Evaluation, GradedRow, Scored, Side

_ROWS_SHOWN = 10
_COLOURS = {"better": "green", "equivalent": "green", "worse": "red", "unclear": "yellow"}


def show_evaluation(screen: Screen, evaluation: Evaluation) -> None:
    rows, cases = evaluation.rows, evaluation.pinned
    short = sorted((row for row in rows if row.score < 1), key=lambda row: row.score)
    illegal = sum(not row.legal for row in short)
    right, wrong = len(rows) - len(short), len(short) - illegal
    failed = [case for case in cases if case.score < 1]
    low, high = map(percent, evaluation.score_interval)
    screen.say(f"Scored {percent(evaluation.score)} on {count(len(rows), 'row')}.", "bold")
    facts = [
        ("Interval", f"{low} to {high}, at 90% confidence"),
        ("Answers", f"{right:,} right, {wrong:,} wrong, {illegal:,} with no valid answer"),
    ]
    if cases:
        facts.append(("Pinned", f"{len(cases) - len(failed):,} of {len(cases):,} pass"))
    _show_facts(screen, facts, evaluation)
    _show_graded(screen, "Lowest scores" if short else "As extracted", short or rows)
    _show_graded(screen, "Pinned cases that fail", failed)


def show_comparison(screen: Screen, comparison: Comparison) -> None:
    screen.say(comparison.summary, f"bold {_COLOURS[comparison.verdict]}")
    screen.gap()
    columns = map(_column, comparison.sides, comparison.scores, strict=True)
    labels = ("Prompt", "Model", "Score", "Tokens a call", "Cost of 1,000 calls")
    screen.table(zip(labels, *columns, strict=True), header=["", "A", "B"], align="<<<")
    screen.gap()
    low, high = map(points, comparison.difference_interval)
    differing = comparison.differing
    losses = sum(row.change < 0 for row in differing)
    facts = [
        ("Verdict", comparison.verdict),
        ("Change", f"{points(comparison.difference)} points (90% interval {low} to {high})"),
        ("Rows", f"B wins {len(differing) - losses:,} and loses {losses:,}"),
        ("Cost", f"B costs {comparison.cost_ratio:.2f} times as much as A"),
    ]
    if comparison.pinned:
        facts.append(("Pinned", pinned_tally(comparison.pinned)))
    _show_facts(screen, facts, comparison)

    header = ["Gold", "A", "B", "Input"]
    changed = [[row.a.gold, row.a.answer, row.b.answer, row.a.text] for row in differing]
    _show_rows(screen, "Rows that differ", header, changed)
    broken = [
        [case.example.answer, case.before.answer, case.after.answer, case.example.text]
        for case in comparison.pinned
        if case.before and case.after and case.outcome == "broken"
    ]
    _show_rows(screen, "Pinned cases that B breaks", header, broken)


def _column(side: Side, score: float) -> list[str]:
    cost = side.cost_per_call and 1000 * side.cost_per_call
    return [side.name, side.model, percent(score), count(side.tokens_per_call), dollars(cost)]


def _show_facts(screen: Screen, facts: Sequence[Fact], scored: Scored) -> None:
    spent = [("Spent", spending(scored.usage))] if scored.usage.calls else []
    screen.facts([*facts, ("Metric", scored.metric), *spent, *note_facts(scored.notes)])


def _show_graded(screen: Screen, title: str, rows: Sequence[GradedRow]) -> None:
    cells = [[f"{row.score:.2f}", row.answer, row.gold, row.text, row.reason] for row in rows]
    _show_rows(screen, title, ["Score", "Answer", "Gold", "Input", "Reason"], cells)


def _show_rows(
    screen: Screen, title: str, header: Sequence[str], rows: Sequence[Sequence[str]]
) -> None:
    """The first few rows, with most of the room for the last column."""
    if not rows:
        return
    screen.heading(title, "--json has every row" if len(rows) > _ROWS_SHOWN else "")
    shown = [
        [*(one_line(cell, 30) for cell in first), one_line(last, 160)]
        for *first, last in rows[:_ROWS_SHOWN]
    ]
    screen.table(shown, header, align="<" * len(header))
