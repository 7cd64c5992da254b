"""The parts of a reply: its thinking, its sentences and its explanation."""

import re

_THINKING_END = re.compile(r"</think(?:ing)?>", re.I)
_THINKING_START = re.compile(r"<think(?:ing)?>", re.I)
_EXPLANATION = re.compile(
    r"(?<=\s)[#*(]{0,4}(?:explanation|reason|reasoning|rationale|justification|note|confidence)"
    r"\*{0,2}:",
    re.I,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s++(?![a-z])|\n")
_FINISHED = re.compile(r"""[.!?\u3002][\s"')*`}]*+\Z""")
_FENCED = re.compile(r"```(?:[\w+-]*+\n)?(.*?)(?:```|\Z)", re.S)
_STEP_NUMBER = re.compile(r"^[#* ]{0,8}(?:step (\d++)[.:]?|(\d{1,2})[.)](?= ++\S))", re.I | re.M)


def without_thinking(reply: str) -> str:
    """The reply after its thinking. Thinking that was cut off leaves nothing."""
    return _THINKING_START.split(_THINKING_END.split(reply)[-1], maxsplit=1)[0].strip()


def without_explanation(text: str) -> str:
    return _EXPLANATION.split(text.strip(), maxsplit=1)[0].strip()


def without_step_numbers(text: str) -> str:
    """`1.` numbers a step only if there is a second step. Alone, it may be the answer."""
    numbers = {named or bare for named, bare in _STEP_NUMBER.findall(text)}
    return _STEP_NUMBER.sub("", text).strip() if {"1", "2"} <= numbers else text


def unfenced(text: str) -> str:
    """The content of the code fence that the text starts with, or else the text."""
    fenced = _FENCED.match(text)
    return fenced[1].strip() if fenced else text


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def first_sentence(text: str) -> str:
    return _SENTENCE_END.split(text.strip(), maxsplit=1)[0].strip()


def is_unfinished(text: str) -> bool:
    """Whether prose of several sentences breaks off in the middle of one."""
    return len(sentences(text)) > 1 and not _FINISHED.search(text[-8:])
