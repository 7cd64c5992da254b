"""Where a reply gives its answer: in tags, a JSON field or a box, or after "the answer is"."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

from burnish.scoring.extract.prose import unfenced, without_explanation, without_thinking
from burnish.scoring.extract.structure import as_text, extract_json
from burnish.scoring.extract.tokens import plain

_END_OF_TURN = re.compile(r"<\|(?:im_end|im_start|endoftext|eot_id)\|>")
_NEW_TURN = re.compile(
    r"\n[#* ]{0,8}(?P<heading>"
    r"(?:q|question|problem|input|user|human|example|exercise)(?: \d++)?(?=\*{0,2}:)"
    r"|(?<=\n\n)(?!answer)\w++(?=: (?:[^\n]*+\n){1,3}(?:answer|label|output):))",
    re.I,
)
_PREAMBLE = re.compile(r"#|(?:sure|ok|okay|certainly|of course|let's|here)\b", re.I)
_TURNS_CONSIDERED = 3
_TAG = re.compile(
    r"(?P<open><(?:ANS_START|(?:final_)?answer|label|output|result)>)"
    r"|<ANS_END>|</(?:ANS_START|ANS_END|(?:final_)?answer|label|output|result)>",
    re.I,
)
_BOX_OR_BRACE = re.compile(r"\\(?:boxed|fbox) ?\{|[{}]")
_PHRASE = re.compile(
    r"(?<!wrong )(?<!incorrect )(?<!if the )(?<!whether the )(?<!your )(?<!this )"
    r"\b(?:answer(?: to (?:the|this|your) (?:question|problem))?"
    r"|(?:correct|best|right|closest) (?:option|choice|label))"
    r"\*{0,2}(?: (?:is|would be|should be|must be|will be)\b(?!n't| not\b)"
    r"(?:,? (?:therefore|thus|then|indeed)\b,?)?(?:\*{0,2} ?:)?| ?[:=])"
    r"|^[#* ]{0,8}(?:final )?(?:answer\*{0,2}$|"
    r"(?:label|output|(?<=final )result|verdict|category|class|classification|prediction)\*{0,2}:)"
    r"|^#### (?=[-$]?\d[\d,.]*+ *+$)",
    re.I | re.M,
)
_LONE_BULLET = re.compile(r"\A[* ]*+\n++- (?=[^\n]*+\s*+\Z)")
_ALTERNATIVE = re.compile(r"[\s$,]*+(?:or|and|/)?[\s$]*+")
# A refusal, or a formula that cannot be read, overrules what came before it.
_FINAL = re.compile(r"\W*+(?:none|neither|unknown|unclear|impossible|cannot)\b|\S{0,20}\d", re.I)
_ANSWER_KEYS = ("finalanswer", "answer", "label", "result", "output", "prediction", "category")
_COMMENT = re.compile(
    r"reason|expla|rationale|thought|think|step|analy|justif|confiden|solution|correct", re.I
)


class Reply(NamedTuple):
    body: str
    """What the model wrote for its reader, up to any turn that it went on to invent."""
    statements: list[str]
    """The passages that are marked as the answer, the most binding first."""

    fields: list[str]
    """The values of a JSON object that may be its answer."""

    def read[T](
        self, stated: Callable[[str], Sequence[T]], whole: Callable[[str], T | None]
    ) -> Sequence[T] | None:
        """Return the answers of the most binding statement, or the fields that are `whole` ones.

        None leaves the prose to be read.
        """
        for statement in self.statements:
            if (found := stated(statement)) or _FINAL.match(statement):
                return found
        values = [value for field in self.fields if (value := whole(field)) is not None]
        return values if self.fields else None


def parse_reply(reply: str) -> Reply:
    body = _first_turn(plain(_END_OF_TURN.split(without_thinking(reply), maxsplit=1)[0]))
    return Reply(unfenced(body), _statements(body), _fields(extract_json(body) or {}))


def _first_turn(text: str) -> str:
    """A small model answers, then makes up another question and answers that too."""
    turns = (turn for turn in _NEW_TURN.finditer(text) if not _COMMENT.search(turn["heading"]))
    for turn in islice(turns, _TURNS_CONSIDERED):
        before = text[: turn.start()].strip()
        is_bare_answer = len(before.split()) <= 3 and ":" not in before
        if _statements(before) or (is_bare_answer and not _PREAMBLE.match(before)):
            return before
    return text


def _statements(text: str) -> list[str]:
    # A later box or phrase corrects an earlier one.
    in_prose = sorted([*_joined(text, _boxes(text)), *_phrases(text)], reverse=True)
    tagged = reversed(_joined(text, _tags(text)))
    fields = _fields(extract_json(text) or {})
    in_json = fields if len(fields) == 1 else []
    found = [*(each.text for each in tagged), *in_json, *(each.text for each in in_prose)]
    return [statement for each in found if (statement := each.strip())]


class _Span(NamedTuple):
    start: int
    end: int
    text: str


def _joined(text: str, spans: Iterator[_Span]) -> list[_Span]:
    """Marked answers that stand side by side are one statement, which names several."""
    groups: list[list[_Span]] = []
    for span in spans:
        if groups and _ALTERNATIVE.fullmatch(text, groups[-1][-1].end, span.start):
            groups[-1].append(span)
        elif span.text.strip(". \n"):
            groups.append([span])
    return [
        _Span(group[0].start, group[-1].end, " or ".join(dict.fromkeys(s.text for s in group)))
        for group in groups
    ]


def _tags(text: str) -> Iterator[_Span]:
    for tag, following in pairwise([*_TAG.finditer(text), None]):
        if tag and tag["open"] and not (following and following["open"]):
            stop, end = following.span() if following else (len(text), len(text))
            yield _Span(tag.start(), end, text[tag.end() : stop].strip())


def _boxes(text: str) -> Iterator[_Span]:
    box, depth = None, 0
    for mark in _BOX_OR_BRACE.finditer(text):
        if len(mark[0]) > 1:
            box, depth = mark, 1
        elif box:
            depth += 1 if mark[0] == "{" else -1
            if depth == 0:
                yield _Span(box.start(), mark.end(), text[box.end() : mark.start()])
                box = None


def _phrases(text: str) -> Iterator[_Span]:
    for phrase, following in pairwise([*_PHRASE.finditer(text), None]):
        if phrase:
            end = following.start() if following else len(text)
            said = _LONE_BULLET.sub("", text[phrase.end() : end])
            # Emphasis that began before the phrase closes after it, or after the answer.
            if said.partition("\n")[0].count("**") % 2:
                said = said.replace("**", "", 1)
            yield _Span(phrase.start(), end, without_explanation(said))


def _fields(record: dict[str, Any]) -> list[str]:
    """Return the answer field of a JSON object, or else each field that is not a comment."""
    fields = {re.sub(r"[\W_]", "", key.casefold()): value for key, value in record.items()}
    named = [key for key in _ANSWER_KEYS if key in fields]
    values = [fields[key] for key in named[:1] or fields if not _COMMENT.search(key)]
    nested = (_fields(each) if isinstance(each, dict) else [as_text(each)] for each in values)
    return list(chain.from_iterable(nested))
