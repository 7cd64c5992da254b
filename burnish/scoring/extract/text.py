"""Answers in free text: a phrase, a passage or a list of items."""

import re

from burnish.scoring.extract.prose import first_sentence, unfenced, without_explanation
from burnish.scoring.extract.statements import parse_reply
from burnish.scoring.extract.structure import as_text, extract_json
from burnish.scoring.extract.tokens import unwrap

_LEAD_IN = re.compile(r"\A[^\n]{0,200}:\*{0,2} *+\n")
_REASON = re.compile(r",? (?:because|since)\b")
_BULLET = re.compile(r"^ *+(?:[-*\u2022]|\d++[.)]) +", re.M)
_SEPARATOR = re.compile(r"[;\n]|,(?!\d{3}\b)")
_BRACKETED = re.compile(r"\A[(\[]([^()\[\]]*+)[)\]]\Z")
_FEWEST_WORDS_OF_A_REMARK = 3


def extract_text(reply: str) -> str:
    """The passage that the reply marks as its answer, or else all of it."""
    body, statements, _ = parse_reply(reply)
    text = statements[0] if statements else without_explanation(body)
    return unfenced(_LEAD_IN.sub("", text).strip() or text)


def readings(reply: str) -> list[str]:
    """The answer with less and less of what follows it. Only remarks are ever cut away."""
    text = extract_text(reply)
    found = [text]
    for head in (text.partition("\n")[0], first_sentence(text), _REASON.split(text)[0]):
        remark = first_sentence(text[len(head) :].lstrip(","))
        if len(remark.split()) >= _FEWEST_WORDS_OF_A_REMARK:
            found.append(head)
    return [unwrap(each) for each in sorted(found, key=len, reverse=True)]


def extract_items(reply: str) -> list[str]:
    """The items of a JSON array, of a list with bullets or numbers, or between commas."""
    text = extract_text(reply)
    if text.startswith("[") and (array := extract_json(text, list)) is not None:
        return [as_text(item) for item in array]
    lines = [_BULLET.sub("", line) for line in text.splitlines() if _BULLET.match(line)]
    if not lines:
        lines = _SEPARATOR.split(_BRACKETED.sub(r"\1", unwrap(text.partition("\n\n")[0])))
    return [item for line in lines if (item := unwrap(line))]
