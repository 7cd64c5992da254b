"""The checks that every proposal passes, whoever wrote it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from burnish.nodes.answer_format import answer_wrapper
from burnish.nodes.purse import prompt_tokens
from burnish.nodes.question import question_suits
from burnish.state.candidate import Candidate
from burnish.state.example import Example, input_key
from burnish.state.prompt import Layout, Prompt
from burnish.state.search import Search, Update

# A shorter input is too likely to turn up by chance, unless it is in quotation marks.
TELLING_LENGTH = 20
OPENING_COMPARED = 80
_REFUSAL = re.compile(r"(I'm sorry|I am sorry|Sorry,|I can(not|'t)|I'm unable|As an AI)|<string>")


@dataclass(frozen=True)
class Draft:
    prompt: Prompt
    origin: str
    parent: int
    critique: str = ""


def propose(state: Search, drafts: Iterable[Draft], *changed: Candidate) -> Update:
    """Put the drafts up for scoring, and keep what has been learnt of other candidates."""
    return {"candidates": state.with_changed(*changed, *admit(state, drafts, changed))}


def admit(
    state: Search, drafts: Iterable[Draft], changed: Sequence[Candidate] = ()
) -> list[Candidate]:
    """A candidate for each draft. A prompt that was seen before comes back with its marks."""
    known = {each.prompt.text: each for each in state.with_changed(*changed)}
    next_id = len(state.candidates)
    # A former leader has lost on scores already, unless the paper's recipe replaced it unscored.
    second_chance = ["passed over", *["adopted"] * (state.recipe.scoring == "batch")]
    admitted = []
    for draft in drafts:
        prompt = with_kept_passages(state, draft.prompt)
        if prompt.question and (not question_suits(prompt) or objection(state, prompt)):
            prompt = with_kept_passages(state, draft.prompt.but(question=""))
        if not (candidate := known.get(prompt.text)):
            fault = objection(state, prompt)
            candidate = Candidate(
                id=next_id,
                prompt=prompt,
                parent=draft.parent,
                stage=state.stage or "review",
                origin=draft.origin,
                critique=draft.critique,
                status="rejected" if fault else "proposed",
                objection=fault,
            )
            next_id += 1
        elif candidate.id != state.leader and candidate.status in second_chance:
            candidate = candidate.but(status="proposed")
        known[prompt.text] = candidate
        admitted.append(candidate)
    return admitted


def objection(state: Search, prompt: Prompt) -> str:
    """Why the prompt cannot stand, or nothing."""
    seed, setup = state.seed.prompt, state.setup
    if lost := set(seed.variables) - set(prompt.variables):
        return f"It loses the variable {{{min(lost)}}}."
    if invented := set(prompt.variables) - set(seed.variables):
        return f"It has a variable, {{{min(invented)}}}, that the starting prompt lacks."
    for passage in (*setup.keep, *setup.answer_format):
        if not prompt.says(passage):
            return f"It does not keep the passage {passage!r}."
    if seed.instruction and not prompt.instruction:
        return "Its instruction is empty."
    if any(map(_REFUSAL.match, {prompt.instruction, prompt.persona} - {seed.instruction})):
        return "It is a refusal or a blank form, not an instruction."
    if prompt_tokens(prompt) - prompt_tokens(seed) > state.recipe.max_prompt_tokens:
        return f"It adds more than {state.recipe.max_prompt_tokens:,} tokens (max_prompt_tokens)."
    if copied := _copied_input(state, prompt):
        return f"It copies a training input into the instruction: {copied!r}."
    return ""


def reworded(prompt: Prompt, instruction: str) -> Prompt:
    """The frame holds the variables, so one that the optimizer wrote is dropped or named."""
    for name in prompt.variables:
        slot = rf"[\"']?\{{+{re.escape(name)}\}}+[\"']?"
        instruction = re.sub(rf"(?m)(^[\w ]{{0,20}}:|(?<=[.?!:])|^) *{slot} *$", "", instruction)
        instruction = re.sub(rf"(?i)(\bthe )?{slot}", f"the {name.replace('_', ' ')}", instruction)
    return prompt.but(instruction=instruction.strip())


def showing(
    state: Search, prompt: Prompt, examples: Iterable[Example], layout: Layout = "turns"
) -> Prompt:
    """Turns are imitated closely, so they are used only when they can show the user's format."""
    wrapper = answer_wrapper(state)
    return prompt.but(
        examples=tuple(examples),
        layout=layout if wrapper else "inline",
        wrapper=wrapper or ("", ""),
    )


def with_kept_passages(state: Search, prompt: Prompt) -> Prompt:
    for passage in (*state.setup.keep, *state.setup.answer_format):
        if not prompt.says(passage) and not any(f"{{{v}}}" in passage for v in prompt.variables):
            prompt = prompt.but(rules=(*prompt.rules, passage))
    return prompt


def _copied_input(state: Search, prompt: Prompt) -> str | None:
    written = input_key([prompt.but(examples=()).text]).replace("'", '"')
    # Listing the classes copies nothing, even where a class is also some row's input.
    labels = [f'"{label}"' for label in state.setup.labels or ()]
    given = input_key([state.seed.prompt.text, *labels]).replace("'", '"')
    for example in state.pool:
        for text in example.inputs.values():
            key = input_key([text[: 2 * OPENING_COMPARED]])[:OPENING_COMPARED].replace("'", '"')
            telltale = key.rstrip(".?!") if len(key) >= TELLING_LENGTH else f'"{key}"'
            if telltale in written and telltale not in given:
                return text[:OPENING_COMPARED]
    return None
