"""The text that a reviewer is given to edit, and the draft that their edit makes."""

import re
from collections.abc import Mapping

import yaml

from burnish.programs.edits import EditError, instruction_of, replace_source, rewrite
from burnish.runtime.demonstrations import with_examples
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft
from burnish.runtime.rewording import is_short
from burnish.state.candidate import Candidate
from burnish.state.errors import InputError
from burnish.state.example import Example
from burnish.state.prompt import Prompt
from burnish.state.search import Search

ORIGIN = "the reviewer's edit"
_SLOT_OR_HEADING = re.compile(r"(?<![\\\w])\{+ ?[^\W\d][\w.]* ?\}|\A\[(system|user)\]\n")


def editable_text(state: Search, candidate: Candidate, older: Candidate, *, examples: bool) -> str:
    """The examples as YAML, a short prompt's instruction, or a long prompt whole."""
    prompt = candidate.prompts[candidate.first_change(older)]
    if examples and not prompt.retrieval:
        return _as_yaml(state, prompt)
    return instruction_of(prompt) if is_short(prompt) else prompt.editable_text


def reviewers_draft(
    state: Search, runtime: NodeRuntime, original: Candidate, older: Candidate, text: str
) -> Draft:
    """Read an edit as examples in YAML, as a whole prompt, or else as the instruction."""
    name = original.first_change(older)
    prompt = original.prompts[name]
    if (rows := _as_rows(state, text.strip())) is not None:
        layout = prompt.layout if prompt.examples else None
        return with_examples(state, runtime, original, rows, ORIGIN, layout=layout, reasoning=True)
    try:
        if _SLOT_OR_HEADING.search(text) or not is_short(prompt):
            return Draft(original, {name: replace_source(prompt, text.strip())}, ORIGIN)
        return Draft(original, {name: rewrite(prompt, text.strip())}, ORIGIN)
    except EditError as error:
        raise InputError(f"Your edit was not taken. {error}") from None


def _own_keys(state: Search) -> list[str]:
    """What an example's answer and reasoning are called. No variable has a space in its name."""
    return [f"the {key}" if key in state.setup.inputs else key for key in ("answer", "reasoning")]


def _as_yaml(state: Search, prompt: Prompt) -> str:
    answer, reasoning = _own_keys(state)
    rows = [
        each.inputs
        | ({reasoning: each.reasoning} if each.reasoning else {})
        | {answer: each.answer}
        for each in prompt.examples
    ]
    return yaml.safe_dump(rows, sort_keys=False, allow_unicode=True)


def _as_rows(state: Search, text: str) -> list[Example] | None:
    answer, reasoning = _own_keys(state)
    needed = [*state.setup.inputs, answer]
    if text != "[]" and not text.lstrip("- ").startswith(tuple(f"{key}:" for key in needed)):
        return None
    try:
        rows = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"Your examples are not valid YAML: {error}") from None
    if not isinstance(rows, list):
        return None
    for row in rows:
        is_whole = isinstance(row, Mapping) and row.keys() >= set(needed)
        if not is_whole or not isinstance(row[answer], str):
            raise InputError(f"Each example needs the keys {', '.join(needed)}.")
    return [
        Example(
            inputs={name: row[name] for name in state.setup.inputs},
            answers=(row[answer],),
            reasoning=str(row.get(reasoning, "")),
        )
        for row in rows
    ]
