"""The difference between two prompts, line by line, with the changed words picked out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher, unified_diff
from itertools import groupby, zip_longest
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from burnish.state.prompt import Prompt

Kind = Literal["kept", "removed", "added"]

CONTEXT_LINES = 2
LEAST_LIKENESS = 0.4
"""A passage that shares less than this with the one that it replaces counts as written anew."""

_WORD = re.compile(r" ?\S+|\s")
_PROMPT_HEADING = re.compile(r"@@ (?!-\d)(.*) @@")


class Span(NamedTuple):
    kind: Kind
    text: str


class Line(NamedTuple):
    kind: Kind | Literal["gap"]
    spans: list[Span]
    """For a gap, the name of the prompt that follows, if any."""


def source_diffs(
    prompts: Mapping[str, Prompt], baseline: Mapping[str, Prompt]
) -> dict[str, list[Line]]:
    """Each prompt's diff against the user's source, by name. Empty for an unchanged prompt."""
    return {
        name: text_diff(
            source_text(baseline[name], baseline[name]), source_text(each, baseline[name])
        )
        for name, each in prompts.items()
    }


def source_text(prompt: Prompt, baseline: Prompt) -> str:
    """The prompt as its file or text. Messages that came from no file are given as a transcript."""
    from burnish.runs.export import export_prompts
    from burnish.state.layout import arrange
    from burnish.state.template import transcript

    if (prompt.file or prompt.is_one_text) and not prompt.retrieval:
        return export_prompts({"": prompt}, {"": baseline}, "source")
    return transcript(arrange(prompt).all)


def text_diff(old: str, new: str) -> list[Line]:
    unified = unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=CONTEXT_LINES)
    return parse_diff("\n".join(list(unified)[2:]))


def parse_diff(diff: str) -> list[Line]:
    """Read a unified diff that has no file header."""
    blocks = [
        (sign, [line if sign == "@" else line[1:] for line in block])
        for sign, block in groupby(diff.split("\n"), lambda line: line[:1])
        if sign
    ]
    lines: list[Line] = []
    previous = ""
    for (sign, block), following in zip_longest(blocks, blocks[1:]):
        if sign == "@":
            names = [Span("kept", name) for name in _PROMPT_HEADING.findall(block[0])]
            if names or lines:
                lines.append(Line("gap", names))
        elif sign == "-" and following and following[0] == "+":
            spans = word_changes("\n".join(block), "\n".join(following[1]))
            lines += [*_side("removed", spans), *_side("added", spans)]
        elif (previous, sign) != ("-", "+"):
            kind: Kind = "added" if sign == "+" else "removed" if sign == "-" else "kept"
            lines += [Line(kind, [Span(kind, text)]) for text in block]
        previous = sign
    return lines


def word_changes(old: str, new: str) -> list[Span]:
    """Both texts as one sequence of kept, removed and added words."""
    spans = list(_spans(_WORD.findall(old), _WORD.findall(new)))
    shared = sum(len(span.text) for span in spans if span.kind == "kept")
    if shared < LEAST_LIKENESS * min(len(old), len(new)):
        spans = [Span("removed", old), Span("added", new)]
    return [span for span in spans if span.text]


def _spans(old: Sequence[str], new: Sequence[str]) -> Iterator[Span]:
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            yield Span("kept", "".join(old[start:end]))
        else:
            yield Span("removed", "".join(old[start:end]))
            yield Span("added", "".join(new[new_start:new_end]))


def _side(kind: Kind, spans: Sequence[Span]) -> list[Line]:
    """The old or the new side of a replaced passage, split into its lines."""
    lines = [Line(kind, [])]
    for span in spans:
        if span.kind in ("kept", kind):
            first, *rest = span.text.split("\n")
            lines[-1].spans.append(Span(span.kind, first))
            lines += [Line(kind, [Span(span.kind, text)]) for text in rest]
    return lines
