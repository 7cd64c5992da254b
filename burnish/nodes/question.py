"""Asking the question after the input, where a small model heeds it far better than before it."""

import re

from burnish.models.request import BYTES_A_TOKEN, size_of
from burnish.state.prompt import Prompt
from burnish.state.template import slots

# Every example repeats the question, so only a short one is worth its tokens.
LONGEST_QUESTION = 100
MOST_TOKENS_REPEATED = 800

_POINTS_AHEAD = re.compile(r"\b(following|follows|below)\b|:\Z", re.I)
_ONLY_A_PERSONA = re.compile(r"You are [^.?!\n]*\.?")
_CAPTION = r"[\w ]++:\s*+"
_INPUT = r"\{\w+\}|<(\w+)>\s*+\{\w+\}\s*+</\1>|(```|\"\"\")\s*+\{\w+\}\s*+\2"
_ONLY_INPUTS = re.compile(rf"(?:(?:{_CAPTION})?(?:{_INPUT})\s*+)++(?:(?<=\n){_CAPTION})?")


def question_last(prompt: Prompt) -> Prompt:
    """The prompt with its question after each input, or with none if that would not suit it."""
    asking = prompt.but(question=prompt.question or _question(prompt))
    return asking if question_suits(asking) else prompt.but(question="")


def question_suits(prompt: Prompt) -> bool:
    frame, inputs = prompt.frame, prompt.frame.inputs
    tokens = size_of(" ".join([prompt.question, *prompt.rules])) / BYTES_A_TOKEN
    return (
        tokens <= LONGEST_QUESTION
        and tokens * len(prompt.examples) <= MOST_TOKENS_REPEATED
        # Other text around the input is repeated already, and may well be the question.
        and bool(_ONLY_INPUTS.fullmatch(frame.query.strip()))
        and not (slots(frame.before) and slots(frame.after))
        and all(set(each.inputs) == inputs for each in prompt.examples)
    )


def _question(prompt: Prompt) -> str:
    """One that differs from the instruction leaves that in front, where "the text below" holds."""
    instruction = prompt.instruction.strip()
    if _ONLY_A_PERSONA.fullmatch(instruction):
        return ""
    if _POINTS_AHEAD.search(instruction) and not slots(prompt.frame.before):
        return "Reminder: " + re.sub(r":\Z", ".", instruction)
    return prompt.instruction
