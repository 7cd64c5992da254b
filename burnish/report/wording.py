"""How plans, progress and costs are put into words, for plain lines and the terminal alike."""

import re
import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from burnish.report.figures import dollars
from burnish.state.counts import count

if TYPE_CHECKING:
    from burnish.state.plan import Plan
    from burnish.state.progress import Progress
    from burnish.state.usage import Limits, Usage

Fact = tuple[str, str]

LABEL_WIDTH = 11
_CLASSES_SHOWN = 12
# C0 but for tab and line feed, C1, line separators, bidirectional controls, and lone surrogates.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WITHOUT_ANSWERS = {
    "rubric": "none: a judge scores each reply against the rubric",
    "model": "none: a model writes them, so they are model-labelled",
    "synthesis": "none: the optimizer model writes examples from the description",
}
_STAGE_PHRASES = {
    "baseline": "Scoring the starting prompt",
    "format": "Fixing the answer format",
    "formula": "Trying standard phrasings",
    "shots": "Comparing sets of examples",
    "examples": "Choosing examples",
    "refine": "Learning from mistakes",
    "instruction": "Rewriting the instruction",
    "sequential": "Improving examples and wording",
    "reasoning": "Adding reasoning to examples",
    "framing": "Trying a persona and a purpose",
    "drop": "Dropping what earns nothing",
    "shorten": "Trying shorter wording",
    "review": "Scoring your edit",
}
_NODE_PHRASES = {
    "label": "Labelling the rows",
    "verify": "Testing on held-out rows",
    "evaluate": "Scoring the prompt",
    "compare": "Scoring A and B",
}
# Candidates keep the papers' terms for their origins.
_PLAIN_ORIGINS = {
    "few-shot: ": "a random set of examples: ",
    "mutation: ": "a rewording: ",
    "task intent": "a statement of the task's purpose",
    "synthetic examples": "model-written examples",
}


def command(*words: object) -> str:
    """A command that can be pasted into a shell."""
    return shlex.join(["burnish", *map(str, words)])


def stage_phrase(stage: str) -> str:
    """What a stage does, in words for users."""
    return _STAGE_PHRASES.get(stage, stage.capitalize())


def origin_phrase(origin: str) -> str:
    """How a candidate came about, in words for users."""
    for term, plain in _PLAIN_ORIGINS.items():
        if origin.startswith(term):
            origin = plain + origin.removeprefix(term)
    return origin[:1].upper() + origin[1:]


def printable(text: str) -> str:
    """The text with every character that a terminal would act on spelled out, such as `\\x1b`."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 3] + "..."


def spending(usage: Usage, cap: Limits | None = None) -> str:
    """Calls, tokens and cost, each against its limit if it has one."""
    if not usage.calls:
        return "no calls yet"
    calls, tokens = count(usage.calls, "call"), count(usage.tokens, "token")
    cost = "cost unknown" if usage.cost is None else dollars(usage.cost)
    if cap and cap.calls is not None:
        calls = f"{usage.calls:,} of {count(cap.calls, 'call')}"
    if cap and cap.tokens is not None:
        tokens = f"{usage.tokens:,} of {count(cap.tokens, 'token')}"
    if cap and cap.cost is not None:
        cost = f"{cost} of {dollars(cap.cost)}"
    return f"{calls}, {tokens}, {cost}"


def activity(event: Progress) -> str | None:
    """What the run is doing, or None on its way from one stage to the next."""
    if event.node == "score" and event.stage is None:
        return stage_phrase("review" if event.candidates > 1 else "baseline")
    if event.node in _NODE_PHRASES:
        return _NODE_PHRASES[event.node]
    return stage_phrase(event.stage) if event.stage else None


def _app_facts(plan: Plan) -> list[Fact]:
    if not plan.prompts:
        return []
    are_traced = any(plan.prompts.values())
    unread = " (no node names it)" if are_traced else ""
    prompts = [
        f"{name} (in {', '.join(nodes)})" if nodes else name + unread
        for name, nodes in plan.prompts.items()
    ]
    warning = "They really run, for each row and candidate."
    tools = f"{', '.join(plan.tools)}. {warning}" if plan.tools else "None found. Any would run."
    return [("Prompts", ", ".join(prompts)), ("Output", plan.output or ""), ("Tools", tools)]


def plan_facts(plan: Plan) -> list[Fact]:
    split = f"{plan.search_examples:,} for the search, {plan.test_examples:,} held out for the test"
    unpriced = " (give --price IN,OUT)" if plan.estimate.cost is None else ""
    stages = ", ".join(stage_phrase(stage).lower() for stage in plan.stages)
    facts = [
        ("Data", f"{count(plan.examples, 'row')}: {split}" if plan.examples else "none"),
        ("Inputs", ", ".join(plan.inputs)),
        ("Answer", _WITHOUT_ANSWERS.get(plan.answers_from, plan.answer or "")),
        ("Classes", _some(plan.labels or ())),
        ("Metric", plan.metric),
        *((role.capitalize(), name) for role, name in plan.models.items()),
        *_app_facts(plan),
        ("Recipe", f"{plan.recipe}: {stages or 'no search'}"),
        ("Estimate", spending(plan.estimate) + unpriced),
        ("Cap", str(plan.cap)),
        ("Run", plan.run or ""),
        *note_facts(plan.notes),
    ]
    return [(label, text) for label, text in facts if text]


def note_facts(notes: Sequence[str]) -> list[Fact]:
    return [("Note", note) for note in notes]


def _some(labels: Sequence[str]) -> str:
    shown = ", ".join(one_line(label, 40) for label in labels[:_CLASSES_SHOWN])
    rest = len(labels) - _CLASSES_SHOWN
    return f"{shown} and {rest:,} more" if rest > 0 else shown
