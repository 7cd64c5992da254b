"""What `evaluate` and `grade` found."""

from __future__ import annotations

from typing import TYPE_CHECKING

from burnish.cli.screen import Screen
from burnish.report.figures import count, percent
from burnish.report.wording import note_facts, one_line, spending

if TYPE_CHECKING:
    from burnish.state.evaluation import Evaluation

_ROWS_SHOWN = 10


def show_evaluation(screen: Screen, evaluation: Evaluation) -> None:
    rows = evaluation.rows
    short = sorted((row for row in rows if row.score < 1), key=lambda row: row.score)
    illegal = sum(not row.legal for row in short)
    screen.say(f"Scored {percent(evaluation.score)} on {count(len(rows), 'row')}.", "bold")
    answers = (
        f"{len(rows) - len(short):,} right, {len(short) - illegal:,} wrong, {illegal:,} illegal"
    )
    facts = [("Metric", evaluation.metric), ("Answers", answers)]
    if evaluation.usage.calls:
        facts.append(("Spent", spending(evaluation.usage)))
    screen.facts([*facts, *note_facts(evaluation.notes)])

    shown = (short or rows)[:_ROWS_SHOWN]
    aside = "--json has every row" if len(shown) < len(rows) else ""
    screen.heading("Lowest scores" if short else "As extracted", aside)
    screen.table(
        (
            [
                f"{row.score:.2f}",
                one_line(row.answer, 22),
                one_line(row.gold, 22),
                one_line(row.reason, 160),
            ]
            for row in shown
        ),
        header=["Score", "Answer", "Gold", "Reason" if short else ""],
        align="><<<",
    )
