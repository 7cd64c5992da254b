"""Examples for a prompt inside an app: what its step read and wrote in runs that ended right."""

import json
from collections.abc import Iterator

from burnish.data.identifiers import has_identifier
from burnish.models.replies import without_thinking
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft
from burnish.runtime.traces import step_under
from burnish.selection.sampling import grouped, in_turns
from burnish.state.counts import count
from burnish.state.example import Example, RowId
from burnish.state.rollout import MARKER, Step
from burnish.state.search import Search

SET_SIZE = 12
PROMPTS_TRIED = 3
LONGEST_EXAMPLE = 2000


def step_example_sets(state: Search, runtime: NodeRuntime) -> Iterator[Draft]:
    """A set for each of the prompts that the most failures went through."""
    best, results = state.best, runtime.results.of(state.best_id)
    failed = [result for result in results.values() if result.score < 1]
    failures = {name: sum(bool(step_under(name, each)) for each in failed) for name in best.prompts}
    suspects = [name for name in best.prompts if failures[name] and not best.prompts[name].examples]
    for name in sorted(suspects, key=lambda name: -failures[name])[:PROMPTS_TRIED]:
        steps = {row: step_under(name, each) for row, each in results.items() if each.score == 1}
        shown = _chosen({row: step for row, step in steps.items() if step}, state, runtime)
        if shown:
            has_calls = any(step and step.reply.tool_calls for step in map(steps.get, shown))
            prompt = best.prompts[name].with_examples(shown.values(), tool_calls=has_calls)
            origin = f"{count(len(shown), 'example')} for '{name}'"
            yield Draft(best, {name: prompt}, origin, list(shown))


def _chosen(steps: dict[RowId, Step], state: Search, runtime: NodeRuntime) -> dict[RowId, Example]:
    """Examples of every kind of reply. Half of the rows are held back to score them on."""
    examples = {row: each for row, step in steps.items() if (each := _as_example(step))}
    rows = [runtime.pool[row] for row in state.rng("steps").sample(list(examples), len(examples))]
    spread = in_turns(grouped(rows, lambda row: examples[row.id].answer))
    size = min(state.recipe.few_shot_count or SET_SIZE, len(rows) // 2)
    return {row.id: examples[row.id] for row in state.rng("order").sample(spread[:size], size)}


def _as_example(step: Step) -> Example | None:
    """A step as an example. None if it is too long to show, or holds private data."""
    asked = [each for each in step.messages if each.role == "user"][-1:] or step.messages
    parts = [part.strip() for each in asked for part in MARKER.split(each.content)]
    question = "\n".join(filter(None, parts))
    calls = [{"name": call.name, "args": call.args} for call in step.reply.tool_calls]
    answer = (
        json.dumps(calls, ensure_ascii=False) if calls else without_thinking(step.reply.content)
    )
    text = f"{question}\n{answer}"
    if not (question and answer) or len(text) > LONGEST_EXAMPLE or has_identifier(text):
        return None
    return Example(inputs={"input": question}, answers=(answer,))
