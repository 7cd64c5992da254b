"""Why a run ended, what else its user should know, and the commands to run next."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from burnish.report.advice import ships
from burnish.report.wording import Fact, command, spending
from burnish.state.counts import count

if TYPE_CHECKING:
    from burnish.state.pinned import PinnedCase
    from burnish.state.result import Result

# A search that the budget ended says so in its notes.
_STOP_REASONS = {
    "stages done": "The search had tried everything in its plan.",
    "no gain": "A whole round of the search found nothing better.",
    "no failures": "The best prompt got every search row right, which left nothing to mend.",
    "no rows": "Too few unused search rows were left to compare candidates on.",
}


def run_facts(result: Result) -> list[Fact]:
    """What the prompt holds, why the search stopped and what the run spent."""
    facts = [
        ("Your data", _rows_held(result)),
        ("Removed", _removed(result)),
        ("Pinned", pinned_tally(result.pinned)),
        ("Stopped", _STOP_REASONS.get(result.stop_reason or "", "")),
        ("Spent", spending(result.usage)),
    ]
    return [(label, text) for label, text in facts if text]


def pinned_tally(cases: Iterable[PinnedCase]) -> str:
    """Such as "2 held, 1 fixed"."""
    outcomes = Counter(case.outcome for case in cases)
    return ", ".join(f"{n:,} {outcome}" for outcome, n in outcomes.items())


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
    if ships(result):
        return _exports(result, run) if result.finalist else []
    if result.verdict == "unchanged" or not (result.finalist or result.migration):
        return [_search_again(result, run)]
    return [_test_again(result, run)]


def _test_again(result: Result, run: str) -> Fact:
    needed = f"about {result.examples_needed:,} " if result.examples_needed else ""
    line = command("compare", run, "--data", "NEW_ROWS")
    return f"Compare the two on {needed}new rows", line


def _search_again(result: Result, run: str) -> Fact:
    options = ["--goal", "cost"] if result.goal == "cost" else []
    if result.migration:
        options += ["--reference-model", result.migration.reference_model]
    if result.stop_reason == "budget":
        purpose = "Search again with a higher cap"
        options += _higher_cap(result)
    else:
        purpose = "Search again when you have more rows"
    return purpose, command("optimize", "--from", run, "--data", "ALL_ROWS", *options)


def _higher_cap(result: Result) -> list[str]:
    """Three times the spending. A cap on calls alone would leave the bill open."""
    if cost := result.usage.cost:
        return ["--max-cost", f"{max(0.01, 3 * cost):.2f}"]
    return ["--max-tokens", str(3 * result.usage.tokens)]


def _exports(result: Result, run: str) -> list[Fact]:
    formats = {"source": "Get the prompt"}
    if result.prompt.retrieval:
        formats = {"python": "Get the prompt", "pool": "Get its pool.json"}
    elif result.prompt.form == "app":
        formats = {"context": "Get the prompts for your app"}
    elif result.prompt.file:
        formats = {"diff": "Get a patch for your prompt file"}
    return [(why, command("export", run, "--format", name)) for name, why in formats.items()]


def _removed(result: Result) -> str:
    if not result.removed:
        return ""
    passages = count(len(result.removed), "passage")
    return f"{passages} dropped or reworded. A rule that no row needs goes too, so read them."


def _rows_held(result: Result) -> str:
    if result.verdict is None or result.returned == result.baseline:
        return ""
    if retrieval := result.prompt.retrieval:
        return (
            f"The prompt needs a pool of {len(retrieval.pool):,} of your rows, "
            f"and shows the {retrieval.count} nearest to each input."
        )
    examples = [each for prompt in result.returned.values() for each in prompt.examples]
    written = sum(each.synthetic for each in examples)
    own = result.rows_shown
    holds = "The prompts hold" if len(result.returned) > 1 else "The prompt holds"
    rows = f"{own:,} of your rows word for word" if own else "none of your rows"
    others = f", and {count(written, 'model-written example')}" if written else ""
    return f"{holds} {rows}{others}."
