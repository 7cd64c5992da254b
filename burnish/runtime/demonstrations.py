"""Rows as a prompt shows them: in the user's answer format, and with no private identifiers."""

import json
from collections.abc import Iterable, Sequence

from burnish.data.identifiers import has_identifier, masked
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft, as_main
from burnish.scoring.metrics import gold_calls, reply_fields
from burnish.state.candidate import Candidate
from burnish.state.example import Example
from burnish.state.prompt import Layout
from burnish.state.search import Search

ENOUGH_CLEAN_ROWS = 0.5


def showable(state: Search, runtime: NodeRuntime, rows: Iterable[Example]) -> list[Example]:
    """The rows that can serve as examples, in order, but with any that need masking last."""
    complete = [row for row in rows if _full_answer(row, state, runtime) is not None]
    clean = [row for row in complete if not has_identifier(f"{row.text}\n{row.answer}")]
    if len(clean) >= ENOUGH_CLEAN_ROWS * len(complete):
        return clean
    return [*clean, *(row for row in complete if row not in clean)]


def with_examples(
    state: Search,
    runtime: NodeRuntime,
    parent: Candidate,
    rows: Sequence[Example],
    origin: str,
    *,
    kept: Sequence[Example] = (),
    layout: Layout | None = None,
    reasoning: bool = False,
) -> Draft:
    """A draft whose examples are those `kept` from the parent, and then these rows."""
    examples = list(kept)
    for row in rows:
        if (answer := _full_answer(row, state, runtime)) is not None:
            shown = row.but(answers=(answer,), reasoning=row.reasoning if reasoning else "")
            examples.append(masked(shown))
    metric = state.setup.metric
    wrapper = ("", "") if metric in ("json", "tool_calls") else runtime.answer_format.wrapper
    prompt = parent.prompt.with_examples(
        examples,
        wrapper or ("", ""),
        # Turns are imitated closely, so they are used only where they can show the user's format.
        layout if wrapper else "inline",
        tool_calls=metric == "tool_calls" and _has_tools(state, runtime),
    )
    learned_from = [row.id for row in rows if row.id in runtime.pool]
    return Draft(parent, as_main(parent, prompt), origin, learned_from)


def _full_answer(row: Example, state: Search, runtime: NodeRuntime) -> str | None:
    """What the example should reply, or None if that would teach the model to drop a field."""
    if state.setup.metric == "tool_calls":
        return _calls_or_words(row, state, runtime)
    usual = runtime.answer_format.fields.keys()
    is_whole = usual <= reply_fields(row.answer)
    if is_whole or (state.setup.metric != "json" and len(usual) == 1):
        return row.answer
    for candidate in state.candidates if state.setup.metric == "json" else ():
        result = runtime.results.of(candidate.id).get(row.id)
        if result and result.score == 1 and usual <= reply_fields(result.answer):
            return result.answer
    return None


def _calls_or_words(row: Example, state: Search, runtime: NodeRuntime) -> str | None:
    """The right calls. Where there are none, words: the gold's, or those of a right reply."""
    calls = gold_calls(row.answer)
    if calls or not _has_tools(state, runtime):
        return json.dumps(calls, ensure_ascii=False)
    if not row.answer.startswith(("[", "{")):
        return row.answer
    for candidate in state.candidates:
        result = runtime.results.of(candidate.id).get(row.id)
        if result and result.score == 1 and result.steps and result.steps[-1].reply.content:
            return result.steps[-1].reply.content
    return None


def _has_tools(state: Search, runtime: NodeRuntime) -> bool:
    """Whether the model is offered tools. One that is not writes its calls as JSON text."""
    results = runtime.results.of(state.baseline.id).values()
    return any(step.schemas for result in results for step in result.steps)
