"""The close of a run: the verdict, the evidence, the prompt and what to do next."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from burnish.cli.formula import show_formula
from burnish.cli.passages import show_prompt
from burnish.cli.screen import Screen, command, styled
from burnish.report.figures import count, dollars, p_value, percent, points
from burnish.report.wording import note_facts, spending

if TYPE_CHECKING:
    from burnish.state.result import Measurement, Result

_COLOURS = {"improved": "green", "unproven": "yellow", "unmeasured": "yellow"}
_MEASURES = (
    "Score",
    "Score without normalization",
    "Right answers",
    "Wrong answers",
    "Illegal answers",
    "Tokens for 1,000 calls",
    "Cost of 1,000 calls",
)


def show_summary(screen: Screen, result: Result) -> None:
    from burnish.runs.folder import REPORT

    run, colour = result.run or "", _COLOURS.get(result.verdict or "", "")
    screen.gap()
    screen.say(result.summary, f"bold {colour}")
    _show_evidence(screen, result)
    if result.formula:
        show_formula(screen, result.formula)
    if result.notes:
        screen.gap()
        screen.facts(note_facts(result.notes))

    text = result.prompt.text
    screen.heading(
        "The starting prompt" if result.prompt == result.seed_prompt else "The new prompt",
        "literal braces are doubled" if "{{" in text or "}}" in text else "",
    )
    screen.rule()
    show_prompt(screen, text, in_full=command("export", run))
    screen.rule()

    screen.gap()
    screen.facts(
        [("Verdict", styled(_in_brief(result), colour)), ("Spent", spending(result.usage))]
    )
    screen.to_copy([("Report", str(Path(run, REPORT)))])
    screen.heading("Next")
    screen.to_copy(
        [
            ("Export", command("export", run, "--format", "messages")),
            ("Evaluate", command("evaluate", run, "--data", "FILE")),
            ("Inspect", command("inspect", run)),
        ]
    )


def _in_brief(result: Result) -> str:
    """The verdict again, because a long prompt scrolls the first one away."""
    if result.verdict == "unchanged" or result.seed_score is None or result.score is None:
        return str(result.verdict)
    return f"{result.verdict}, from {percent(result.seed_score)} to {percent(result.score)}"


def _show_evidence(screen: Screen, result: Result) -> None:
    if not (result.before and result.after) or result.seed_score is None or result.score is None:
        return
    columns = {"Before": _measures(result.seed_score, result.before)}
    if result.finalist:
        title = "Candidate" if result.verdict == "unchanged" else "After"
        columns[title] = _measures(result.score, result.after)
    screen.gap()
    screen.table(
        zip(_MEASURES, *columns.values(), strict=True),
        header=[f"On {count(result.test_examples, 'held-out example')}", *columns],
        align="<" + ">" * len(columns),
    )
    if result.finalist and result.gain_interval and result.p_value is not None:
        low, high = map(points, result.gain_interval)
        gain = points(result.score - result.seed_score)
        chance = p_value(result.p_value)
        screen.gap()
        screen.say(f"The change is {gain} points (90% interval {low} to {high}, {chance}).")


def _measures(score: float, measured: Measurement) -> list[str]:
    errors, usage = measured.errors, measured.per_thousand
    counts = (errors.right, errors.wrong, errors.illegal, usage.tokens)
    scores = (score, errors.raw_score)
    return [*map(percent, scores), *map(count, counts), dollars(usage.cost)]
