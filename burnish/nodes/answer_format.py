"""Finding the user's answer format, so that rewrites keep it and examples show it."""

import re
from collections import Counter
from statistics import fmean

from burnish.state.candidate import Candidate
from burnish.state.prompt import Prompt, plain_spans
from burnish.state.search import Search

# Of the seed's replies, before their structure counts as something that a program relies on.
USUAL = 0.75

_SENTENCE = re.compile(r"\S.*?(?:[.?!](?=\s)|$)", re.M)
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n(?![{`<\[])")
_COMMAND = re.compile(
    r"\b(answer|repl(y|ies)|respon(d|se)|output|return|format|wrap|put|end|give|write)\b", re.I
)
_FORM = re.compile(r"\b(only|format|nothing else|(one|single) \w+|(lower|upper).?case)\b", re.I)
_NOTATION = re.compile(r'\b(JSON|YAML|XML)\b|\{\s*"|\\boxed', re.I)
_MARKUP = re.compile(_NOTATION.pattern + r"|\{|<\w+>|```|####|\w: ?[<\[]|[\"'`]\w[\w ]*:", re.I)
_ALLOWS_REASONING = re.compile(r"reason|step|think|\bend\b|final", re.I)
_STRUCTURED_REPLY = re.compile(r'^\W*(json\s*)?\{\s*"|</\w+>|<\w+END>')


def format_passages(seed: Prompt, stated: str) -> tuple[str, ...]:
    """The sentences that say how to answer. One with markup takes the rest of its paragraph."""
    paragraphs = [
        paragraph
        for message in seed.messages
        if message.role != "assistant"
        for start, end in plain_spans(message.content)
        for paragraph in _PARAGRAPH_BREAK.split(message.content[start:end].format())
    ]
    passages = [stated] if stated else []
    for paragraph in paragraphs:
        for found in _SENTENCE.finditer(paragraph):
            sentence, rest = found[0], paragraph[found.start() :].strip()
            commands = _COMMAND.search(sentence)
            if (_MARKUP if commands else _NOTATION).search(
                rest if sentence[-1] == ":" else sentence
            ):
                passages.append(rest)
                break
            if commands and _FORM.search(sentence):
                passages.append(sentence)
    return tuple(dict.fromkeys(passages))


def allows_reasoning(state: Search) -> bool:
    stated = " ".join(state.setup.answer_format)
    if state.setup.endpoints["model"].options.json_mode:
        return False
    return bool(_ALLOWS_REASONING.search(stated)) if stated else _structure(state.seed) < USUAL


def answer_wrapper(state: Search) -> tuple[str, str] | None:
    """What surrounds an answer in the user's format, or None if that cannot be told."""
    stated = " ".join(state.setup.answer_format)
    is_plain = not _MARKUP.search(stated) and _structure(state.seed) < USUAL
    if is_plain or state.setup.metric == "json":
        return "", ""
    match list(dict.fromkeys(re.findall(r"</?(\w+)>", stated))):
        case [name] if not _NOTATION.search(stated) and not re.search(rf":\W*<{name}>\W*$", stated):
            return f"<{name}>", f"</{name}>"
        case [start, end] if end.upper() == start.upper().replace("START", "END"):
            return f"<{start}>", f"<{end}>"
        case [] if "\\boxed" in stated:
            return "\\boxed{", "}"
    marks = [mark for mark in state.seed.marks.values() if mark.legal and mark.answer]
    shapes = Counter(mark.reply.rpartition(mark.answer)[::2] for mark in marks)
    for (before, after), count in shapes.most_common(1):
        if before and count > len(marks) / 2:
            return before, after
    return None


def keeps_structure(state: Search, candidate: Candidate) -> bool:
    """Extraction forgives a bare answer, but the program that reads the seed's JSON would not."""
    usual = _structure(state.seed)
    return usual < USUAL or _structure(candidate) >= usual * 0.9


def _structure(candidate: Candidate) -> float:
    """The share of its replies that are JSON or tagged."""
    replies = [mark.reply for mark in candidate.marks.values() if not mark.refused]
    return fmean([bool(_STRUCTURED_REPLY.search(reply)) for reply in replies] or [0])
