"""The end of a run in the terminal: the changes, what they mean, and what to do next."""

from pathlib import Path
from typing import TYPE_CHECKING

from burnish.cli.formula import show_formula
from burnish.cli.passages import show_lines
from burnish.cli.screen import Screen, styled
from burnish.report import advice
from burnish.report.diffs import source_diffs
from burnish.report.next_steps import next_commands, run_facts
from burnish.report.outcomes import score_table
from burnish.report.wording import command, note_facts
from burnish.state.counts import count

if TYPE_CHECKING:
    from burnish.state.result import Result

_COLOURS = {"ship": "green", "test_more": "yellow", "keep": ""}
_QUESTION_WIDTH = 20


def show_summary(screen: Screen, result: Result) -> None:
    """Show a finished run. The advice comes last, so that a long diff cannot scroll it away."""
    from burnish.runs.folder import REPORT

    colour = _COLOURS[result.recommendation or "keep"]
    screen.gap()
    screen.say(result.summary, f"bold {colour}")
    _show_changes(screen, result)
    if result.formula:
        show_formula(screen, result.formula)
    _show_scores(screen, result)
    _show_advice(screen, result, colour)

    screen.gap()
    verdict = ("Verdict", styled(str(result.verdict), colour))
    screen.facts([verdict, *run_facts(result), *note_facts(result.notes)])
    screen.to_copy([("Report", str(Path(result.run or "", REPORT)))])
    for purpose, line in next_commands(result):
        screen.heading(purpose)
        screen.verbatim(line)


def _show_changes(screen: Screen, result: Result) -> None:
    aside = "" if advice.ships(result) else "not yet shown to be worth shipping"
    for name, lines in source_diffs(result.returned, result.baseline).items():
        if lines:
            subject = name if len(result.returned) > 1 else "your prompt"
            screen.heading(f"Changes to {subject}", aside)
            screen.rule()
            show_lines(screen, lines, command("export", result.run, "--format", "diff"))
            screen.rule()


def _show_scores(screen: Screen, result: Result) -> None:
    if not result.pairs:
        return
    header = [f"On {count(result.test_examples, 'held-out example')}", *advice.side_names(result)]
    rows = [row[: len(header)] for row in score_table(result)]
    screen.gap()
    screen.table(rows, header, align="<>>"[: len(header)])


def _show_advice(screen: Screen, result: Result, colour: str) -> None:
    decision = advice.decision(result)
    facts = [(decision.question, styled(decision.short, f"bold {colour}"))]
    answers = [advice.confidence(result), advice.cost(result), advice.breakage(result)]
    for question, short, detail in filter(None, answers):
        facts.append((question, styled(f"{short}. ", "bold") + styled(detail, "not bold")))
    screen.gap()
    screen.facts(facts, _QUESTION_WIDTH)
