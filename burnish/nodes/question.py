"""Asking the question after the input, where a small model heeds it far better than before it."""

import re

from burnish.models.request import BYTES_A_TOKEN, size_of
from burnish.state.prompt import Prompt
from burnish.state.template import slots

# Every example repeats the question, so only a short one is worth its tokens.
LONGEST_QUESTION = 100
MOST_TOKENS_REPEATED = 800

# As in "the following text" and "the text below", but not "the following day" or "below average".
_POINTS_AHEAD = re.compile(
    r"(?<=\bthe )following(?! (morning|day|week|month|quarter|year))"
    r"|(?<!\bor )(?<!\band )\bbelow(?=[.,:;?!]|$| (and|as|for|in|into|is|to|with)\b)",
    re.I,
)


def question_last(prompt: Prompt) -> Prompt:
    """The prompt with its question after each input, or with none if that would not suit it."""
    frame = prompt.frame
    question = prompt.question or _POINTS_AHEAD.sub("above", prompt.instruction)
    tokens = size_of(" ".join([question, *prompt.rules])) / BYTES_A_TOKEN
    is_short = tokens <= LONGEST_QUESTION and tokens * len(prompt.examples) <= MOST_TOKENS_REPEATED
    # Text of the user's own around the input is repeated already, and may well be the question.
    has_room = frame.query_is_bare and slots(frame.query)
    return prompt.but(question=question if is_short and has_room else "")
