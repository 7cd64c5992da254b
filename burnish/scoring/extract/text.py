"""Answers in free text: a phrase, a passage or a list of items."""

import re

from burnish.scoring.extract.statements import parse_reply, sentences, without_explanation
from burnish.scoring.extract.structure import as_text, extract_json
from burnish.scoring.extract.tokens import unwrap

_FENCED = re.compile(r"```[\w+-]*+\n(.*?)(?:```|\Z)", re.S)
_LEAD_IN = re.compile(r"\A[^\n]{0,200}:\*{0,2} *+\n")
_REASON = re.compile(r",? (?:because|since)\b")
_BULLET = re.compile(r"^ *+(?:[-*\u2022]|\d++[.)]) +", re.M)
_SEPARATOR = re.compile(r"[;\n]|,(?!\d{3}\b)")
_LAST_ITEM = re.compile(r"(?:^| )and ")
_FEWEST_WORDS_OF_A_REMARK = 3


def extract_text(reply: str) -> str:
    """The passage that the reply marks as its answer, or else all of it."""
    body, statements = parse_reply(reply)
    text = statements[0] if statements else without_explanation(body)
    text = _LEAD_IN.sub("", text).strip() or text
    fenced = _FENCED.match(text)
    return (fenced[1] if fenced else text).strip()


def readings(reply: str) -> list[str]:
    """The answer with less and less of what follows it. Only remarks are ever cut away."""
    text = extract_text(reply)
    found = [text]
    for head in (text.partition("\n")[0], *sentences(text)[:1], _REASON.split(text)[0]):
        remark = sentences(text[len(head) :].lstrip(", \n"))[:1]
        if remark and len(remark[0].split()) >= _FEWEST_WORDS_OF_A_REMARK:
            found.append(head)
    return [unwrap(each) for each in sorted(found, key=len, reverse=True)]


def extract_items(reply: str) -> list[str]:
    """The items of a JSON array, of a list with bullets or numbers, or between commas."""
    text = extract_text(reply)
    if text.startswith("[") and (array := extract_json(text, list)) is not None:
        return [as_text(item) for item in array]
    lines = [_BULLET.sub("", line) for line in text.splitlines() if _BULLET.match(line)]
    if not lines:
        *lines, last = _SEPARATOR.split(unwrap(text.partition("\n\n")[0]))
        lines += _LAST_ITEM.split(last, maxsplit=1)
    return [item for line in lines if (item := unwrap(line))]
