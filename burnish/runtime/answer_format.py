"""The form of the starting prompt's replies, which examples show and candidates must keep."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from burnish.scoring.metrics import reply_fields
from burnish.state.results import RowResult

# The share of replies that must have a form before a program is taken to rely on it.
USUAL = 0.75
TOLERANCE = 0.9
# A reply that gives the right label and then runs on is graded right, but no longer parses.
MORE_CUT_OFF = 0.25

_SENTENCE = re.compile(r"\S.*?(?:[.?!](?=\s)|\n\n(?![{`<\[])|\Z)", re.S)
_COMMAND = re.compile(
    r"\b(answer|repl(y|ies)|respon(d|se)|output|return|format|wrap|put|end|give|write)\b", re.I
)
_FORM = re.compile(r"\b(only|format|nothing else|(one|single) \w+|(lower|upper).?case)\b", re.I)
_NOTATION = re.compile(r'\b(JSON|YAML|XML)\b|\{\s*"|\\boxed', re.I)
_MARKUP = re.compile(_NOTATION.pattern + r"|<\w+>|```|####|\w: ?[<\[]|[\"'`]\w[\w ]*:", re.I)
_ALLOWS_REASONING = re.compile(r"reason|step|think|\bend\b|final", re.I)
_STRUCTURED_REPLY = re.compile(r'^\W*(json\s*)?\{\s*"|</\w+>|<\w+END>')


@dataclass(frozen=True)
class AnswerFormat:
    prompt: str
    """The starting prompt's text."""
    replies: Sequence[RowResult]
    """The starting prompt's results."""

    @cached_property
    def stated(self) -> str:
        """The prompt's sentences that seem to say how to answer. They are hints, not locks."""
        return " ".join(
            sentence
            for sentence in _SENTENCE.findall(self.prompt)
            if _COMMAND.search(sentence) and (_FORM.search(sentence) or _MARKUP.search(sentence))
        )

    @cached_property
    def fields(self) -> dict[str, float]:
        """The fields that its JSON replies usually have, each with how often it does."""
        shares = _field_shares(self.replies)
        return {name: share for name, share in shares.items() if share >= USUAL}

    @cached_property
    def structure(self) -> float:
        return _structured_share(self.replies)

    @property
    def allows_reasoning(self) -> bool:
        if self.stated:
            return bool(_ALLOWS_REASONING.search(self.stated))
        return self.structure < USUAL

    @property
    def wrapper(self) -> tuple[str, str] | None:
        """What stands before and after a bare answer, or None if that cannot be told."""
        stated = self.stated
        if not _MARKUP.search(stated) and self.structure < USUAL:
            return "", ""
        is_tagged = not _NOTATION.search(stated)
        match list(dict.fromkeys(re.findall(r"</?(\w+)>", stated))):
            case [name] if is_tagged and not re.search(rf":\W*<{name}>\W*$", stated):
                return f"<{name}>", f"</{name}>"
            case [start, end] if end.upper() == start.upper().replace("START", "END"):
                return f"<{start}>", f"<{end}>"
            case [] if "\\boxed" in stated:
                return "\\boxed{", "}"
        read = [each for each in self.replies if each.legal and each.answer]
        shapes = Counter(each.reply.rpartition(each.answer)[::2] for each in read)
        for (before, after), count in shapes.most_common(1):
            if before and count > len(read) / 2:
                return before, after
        return None

    def objection(self, replies: Iterable[RowResult]) -> str:
        """Why a program that reads the starting prompt's replies could not read these."""
        answered = [each for each in replies if not each.refused]
        if _cut_off_share(answered) > _cut_off_share(self.replies) + MORE_CUT_OFF:
            return "Its replies run on to the output limit, where the starting prompt's end."
        if not answered or self.structure < USUAL:
            return ""
        if _structured_share(answered) < TOLERANCE * self.structure:
            return "Its replies lose the JSON or the tags that the starting prompt's have."
        shares = _field_shares(answered)
        for name, usual in self.fields.items():
            if shares.get(name, 0) < TOLERANCE * usual:
                return f"Its replies lose the field '{name}', which the starting prompt's have."
        return ""


def _cut_off_share(results: Sequence[RowResult]) -> float:
    return fmean([each.cut_off for each in results] or [0])


def _structured_share(results: Sequence[RowResult]) -> float:
    replies = [each.reply for each in results if not each.refused]
    return fmean([bool(_STRUCTURED_REPLY.search(reply)) for reply in replies] or [0])


def _field_shares(results: Sequence[RowResult]) -> dict[str, float]:
    replies = [each.reply for each in results if not each.refused]
    counts = Counter(name for reply in replies for name in sorted(reply_fields(reply)))
    return {name: count / len(replies) for name, count in counts.items()}
