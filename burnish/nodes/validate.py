"""Validation: no example teaches an answer or an argument that fails a check."""

from collections.abc import Sequence

from burnish.nodes.guards import Draft, admit
from burnish.nodes.lab import Lab
from burnish.prompts import examples
from burnish.state.example import Example
from burnish.state.search import Search, Update

AGREEMENT = 0.75


def validate(state: Search, lab: Lab) -> Update:
    """Drop reasoning that misses its answer, and synthetic rows that a fresh solve disputes."""
    if not state.recipe.validate_examples:
        return {}
    # The paper adopts synthetic examples unchecked, so its leader is checked here in the end.
    subject = next(iter(state.pending), state.best if state.recipe.scoring == "batch" else None)
    if subject is None:
        return {}
    shown = subject.prompt.examples
    trusted = state.best.prompt.examples if state.recipe.scoring != "batch" else ()
    new = [example for example in shown if example not in trusted]
    instruction = state.seed.prompt.without_inputs
    sound = confirmed(lab, instruction, _well_reasoned(lab, instruction, new))
    kept = tuple(example for example in shown if example in trusted or example in sound)
    if kept == shown:
        return {}
    fault = f"{len(shown) - len(kept)} of its {len(shown)} examples failed validation."
    draft = Draft(subject.prompt.but(examples=kept), "validated examples", subject.id, fault)
    rejected = [subject.but(status="rejected", objection=fault)] if subject.pending else []
    return {"candidates": state.with_changed(*rejected, *admit(state, [draft], rejected))}


def confirmed(lab: Lab, instruction: str, rows: Sequence[Example]) -> list[Example]:
    """The real rows, and the synthetic ones whose answer an independent solve also reaches."""
    synthetic = [example for example in rows if example.synthetic]
    reply = lab.ask(examples.solve(instruction, synthetic)) if synthetic else None
    agreed = _agreeing(lab, synthetic, [each.answer for each in reply.answers]) if reply else []
    return [example for example in rows if not example.synthetic or example in agreed]


def _well_reasoned(lab: Lab, instruction: str, rows: Sequence[Example]) -> list[Example]:
    argued = [example for example in rows if example.reasoning]
    reply = lab.ask(examples.follow_reasoning(instruction, argued)) if argued else None
    reached = [each.answer if each.coherent else "" for each in reply.answers] if reply else []
    agreed = _agreeing(lab, argued, reached)
    return [example for example in rows if not example.reasoning or example in agreed]


def _agreeing(lab: Lab, rows: Sequence[Example], answers: Sequence[str]) -> list[Example]:
    given = [(answer, row) for answer, row in zip(answers, rows, strict=False) if answer]
    return [
        row
        for (_, row), trial in zip(given, lab.grade(given), strict=True)
        if trial and trial.mark.score >= AGREEMENT
    ]
