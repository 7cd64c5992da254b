"""Finding the user's answer format, so that rewrites keep it and examples show it."""

import re
from collections import Counter

from burnish.state.prompt import Prompt
from burnish.state.search import Search

_SENTENCE = re.compile(r"\S.*?(?:[.?!](?=\s)|$)", re.M)
_COMMAND = re.compile(
    r"\b(answer|repl(y|ies)|respon(d|se)|output|return|format|wrap|put|end|give|write)\b", re.I
)
_FORM = re.compile(r"\b(only|format|nothing else|(one|single) \w+|(lower|upper).?case)\b", re.I)
_MARKUP = re.compile(
    r"\b(JSON|YAML|XML|tags?)\b|\{|<\w+>|```|####|\b\w+: ?[<\[]|[\"'`]\w[\w ]*:", re.I
)
_TAG = re.compile(r"</?\w+>")
_ALLOWS_REASONING = re.compile(r"reason|step|think|\bend\b|final", re.I)


def format_passages(seed: Prompt, stated: str) -> tuple[str, ...]:
    """The sentences that say how to answer. One with markup takes the rest of its paragraph."""
    passages = [stated] if stated else []
    text = "\n\n".join(message.content for message in seed.messages if message.role != "assistant")
    # A NUL marks each variable: text that touches one is part of the frame, and safe already.
    text = text.format_map(dict.fromkeys(seed.variables, "\0"))
    for paragraph in re.split(r"\n\s*\n(?![{`<\[])|[^\n]*\0[^\n]*", text):
        for sentence in _SENTENCE.finditer(paragraph):
            if not _COMMAND.search(sentence[0]):
                continue
            rest = paragraph[sentence.start() :].strip()
            if _MARKUP.search(sentence[0]) or (sentence[0].endswith(":") and _MARKUP.search(rest)):
                passages.append(rest)
                break
            if _FORM.search(sentence[0]):
                passages.append(sentence[0])
    return tuple(dict.fromkeys(passages))


def allows_reasoning(state: Search) -> bool:
    stated = " ".join(state.setup.answer_format)
    if state.setup.endpoints["model"].options.json_mode:
        return False
    return not stated or bool(_ALLOWS_REASONING.search(stated))


def answer_wrapper(state: Search) -> tuple[str, str] | None:
    """What surrounds an answer in the user's format, or None if that cannot be told."""
    setup = state.setup
    stated = " ".join(setup.answer_format)
    is_plain = not _MARKUP.search(stated) and not setup.endpoints["model"].options.json_mode
    if is_plain or setup.metric == "json":
        return "", ""
    if len(tags := list(dict.fromkeys(_TAG.findall(stated)))) == 2:
        return tags[0], tags[1]
    if "\\boxed" in stated:
        return "\\boxed{", "}"
    marks = [mark for mark in state.seed.marks.values() if mark.legal and mark.answer]
    shapes = Counter(mark.reply.rpartition(mark.answer)[::2] for mark in marks)
    for (before, after), count in shapes.most_common(1):
        if before and count > len(marks) / 2:
            return before, after
    return None
