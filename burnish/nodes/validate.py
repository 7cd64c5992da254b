"""Validate: no new example teaches an answer or an argument that fails a check."""

from collections.abc import Sequence

from burnish.prompts import examples
from burnish.prompts.briefing import without_inputs
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft, admit, as_main
from burnish.state.example import Example
from burnish.state.search import Search, Update


def validate(state: Search, runtime: NodeRuntime) -> Update:
    """Drop reasoning that misses its answer, and synthetic rows that a fresh solve disputes.

    If the validator gives no usable reply, nothing has been disputed and nothing is dropped.
    """
    if not state.recipe.validate_examples or not state.pending:
        return {}
    subject = state.pending[0]
    parent = state.candidates[subject.parent or 0]
    shown, trusted = subject.prompt.examples, parent.prompt.examples
    instruction = without_inputs(state.baseline.prompt)
    new = [example for example in shown if example not in trusted]
    solved_before = {example.key for example in trusted}
    unsolved = [each for each in new if each.synthetic and each.key not in solved_before]
    disputed = runtime.disputed(instruction, unsolved)
    disputed += _badly_reasoned(runtime, instruction, [each for each in new if each.reasoning])
    if not disputed:
        return {}

    kept = [example for example in shown if example not in disputed]
    fault = f"{len(shown) - len(kept)} of its {len(shown)} examples failed validation."
    rejected = subject.but(status="rejected", objection=fault)
    if all(example in trusted for example in kept):
        return {"candidates": state.with_changed(rejected)}
    prompt = subject.prompt.but(examples=tuple(kept))
    rows = sorted(subject.learned_from)
    draft = Draft(parent, as_main(parent, prompt), "validated examples", rows, critique=fault)
    return {"candidates": state.with_changed(rejected, *admit(state, runtime.guards, [draft]))}


def _badly_reasoned(
    runtime: NodeRuntime, instruction: str, rows: Sequence[Example]
) -> list[Example]:
    reply = runtime.optimizer.ask(examples.follow_reasoning(instruction, rows)) if rows else None
    if not reply:
        return []
    reached = [each.answer if each.coherent else "" for each in reply.answers]
    sound = runtime.evaluator.agreeing(rows, reached)
    return [row for row in rows if row not in sound]
