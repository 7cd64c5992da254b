"""Why a run ended, what else its user should know, and the commands to run next."""

from __future__ import annotations

from typing import TYPE_CHECKING

from burnish.report.advice import recommendation
from burnish.report.figures import count
from burnish.report.wording import Fact, command, spending

if TYPE_CHECKING:
    from burnish.state.result import Result

_STOP_REASONS = {
    "stages done": "The search had tried everything in its plan.",
    "no gain": "A whole round of the search found nothing better.",
    "no failures": "The best prompt got every search row right, which left nothing to mend.",
    "budget": "The search had spent its budget. With a higher cap it would have tried more.",
}


def run_facts(result: Result) -> list[Fact]:
    """What the prompt holds, why the search stopped and what the run spent."""
    facts = [
        ("Your data", _rows_held(result)),
        ("Stopped", _STOP_REASONS.get(result.stop_reason or "", "")),
        ("Spent", spending(result.usage)),
    ]
    return [(label, text) for label, text in facts if text]


def next_commands(result: Result) -> list[Fact]:
    """Commands that act on the result, each with what it is for."""
    run = result.run
    if run is None:
        return []
    if result.proposal:
        return [
            ("Approve the proposal", command("resume", run, "--approve")),
            ("Or reject it", command("resume", run, "--reject", "REASON")),
        ]
    if result.verdict is None:
        return [("Carry on, without paying again for any reply", command("resume", run))]
    if recommendation(result) == "ship" and result.prompt.retrieval:
        return [
            ("Get the prompt", command("export", run, "--format", "python")),
            ("Get its pool.json", command("export", run, "--format", "pool")),
        ]
    if recommendation(result) == "ship":
        return [_export(result, run)]
    if result.returned != result.baseline:
        return [("Test it on new rows", command("evaluate", run, "--data", "NEW_ROWS"))]
    return [("See what the search tried", command("inspect", run))]


def _export(result: Result, run: str) -> Fact:
    if result.prompt.form == "app":
        return "Get the prompts for your app", command("export", run, "--format", "context")
    if result.prompt.file:
        return "Get a patch for your prompt file", command("export", run, "--format", "diff")
    return "Get the prompt", command("export", run, "--format", "source")


def _rows_held(result: Result) -> str:
    if result.returned == result.baseline:
        return ""
    if retrieval := result.prompt.retrieval:
        return (
            f"The prompt needs a pool of {len(retrieval.pool):,} of your rows, "
            f"and shows the {retrieval.count} nearest to each input."
        )
    examples = [each for prompt in result.returned.values() for each in prompt.examples]
    written = sum(each.synthetic for each in examples)
    # An old run did not count its rows.
    own = result.rows_shown or len(examples) - written
    holds = "The prompts hold" if len(result.returned) > 1 else "The prompt holds"
    rows = f"{own:,} of your rows word for word" if own else "none of your rows"
    others = f", and {count(written, 'model-written example')}" if written else ""
    return f"{holds} {rows}{others}."
