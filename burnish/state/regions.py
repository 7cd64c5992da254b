"""Which parts of a message carry its inputs, and which are its instruction."""

import re
from collections.abc import Collection
from typing import NamedTuple

from burnish.state.syntax import Syntax

MAX_CLOSING_TEXT = 300
"""Longer text after the inputs is an instruction, not a closing question."""
_MAX_CAPTION = 48
_MAX_LEAD_IN = 120
_MAX_ENCLOSED_TEXT = 200
_COLONS = (":", "\uff1a")

CAPTION = re.compile(r"(\S+ ){0,2}\S+[:\uff1a]|#+( \S+){1,3}|</?\w+>|[^\w]*[A-Za-z]*")
_LIST_ITEM = re.compile(r"([-*+•]|\d+[.)]) +\w")
_CUE = re.compile(r"^[^\n{}]{1,80}[:\uff1a]\s*\Z", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=\w\w[.?!]) +|(?<=[。\uff1f\uff01])")
_FENCED = re.compile(r"(```|~~~|\"\"\").*?\1", re.DOTALL)
_XML_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)(?: [^<>]*)?>")


class Span(NamedTuple):
    start: int
    end: int


class Regions:
    """A message's source, divided by where its tags stand."""

    def __init__(self, source: str, syntax: Syntax) -> None:
        self.source = source
        self.syntax = syntax
        self.blocks = self._blocks()
        """Each outermost slot, comment or whole block."""
        self._enclosures = enclosures(source)

    def carrying(self, ignored: Collection[str] | None = None) -> list[Span]:
        """The sentences that hold a variable, with their captions, tags and fences.

        Without `ignored`, a set of variables to pass over, every tag counts.
        """
        spans: list[Span] = []
        for block in self.blocks:
            if ignored is not None and not self._reads(block) - set(ignored):
                continue
            start, end = self._with_surroundings(block)
            if spans and not self.source[spans[-1].end : start].strip():
                last = spans.pop()
                start, end = min(last.start, start), max(last.end, end)
            spans.append(Span(start, end))
        return spans

    def prose(self) -> list[Span]:
        """The passages that hold no tag, nor anything that belongs to one."""
        edges = [0, *(edge for span in self.carrying() for edge in span), len(self.source)]
        spans = [self._stripped(*pair) for pair in zip(edges[::2], edges[1::2], strict=True)]
        return [span for span in spans if span.start < span.end]

    def closing_cue(self) -> int:
        """Where a last line such as `Answer:` starts, or else the end of the text."""
        cue = _CUE.search(self.source)
        if cue and (not self.blocks or self.blocks[-1].end <= cue.start()):
            return cue.start()
        return len(self.source)

    def end_of_instruction(self, ignored: Collection[str]) -> int:
        """Where more instruction goes: before the inputs, unless the instruction follows them."""
        inputs = self.carrying(ignored)
        cue = self.closing_cue()
        if not inputs:
            return cue
        following = self.source[inputs[-1].end : cue].strip()
        return cue if len(following) > MAX_CLOSING_TEXT else self.before(inputs[-1])

    def before(self, inputs: Span) -> int:
        """The last place before these inputs that parts nothing from them."""
        start = self._outside(inputs.start)
        end = len(self.source[:start].rstrip())
        lead_in = Span(self._sentence_start(end), end)
        if self._is_free(lead_in) and self._text(lead_in).endswith(_COLONS):
            return self._outside(lead_in.start)
        return start

    def _blocks(self) -> list[Span]:
        blocks, depth, start = [], 0, 0
        for tag in self.syntax.tags(self.source):
            if not depth:
                start = tag.start
            depth += self.syntax.nesting(tag.text)
            if not depth:
                blocks.append(Span(start, tag.end))
        return blocks

    def _reads(self, block: Span) -> set[str]:
        return set(self.syntax.names(self._text(block)))

    def _sentence(self, block: Span) -> Span:
        newline = self.source.find("\n", block.end)
        end = len(self.source) if newline < 0 else newline
        if stop := _SENTENCE_END.search(self.source, block.end, end):
            end = stop.start()
        return self._whole(Span(self._sentence_start(block.start), end))

    def _sentence_start(self, at: int) -> int:
        start = self.source.rfind("\n", 0, at) + 1
        ends = [stop.end() for stop in _SENTENCE_END.finditer(self.source, start, at)]
        return max([start, *ends])

    def _whole(self, span: Span) -> Span:
        """The span, widened so that it cuts no block."""
        start, end = span
        for block in self.blocks:
            if block.start < end and start < block.end:
                start, end = min(start, block.start), max(end, block.end)
        return Span(start, end)

    def _with_surroundings(self, block: Span) -> Span:
        start, end = self._sentence(block)
        lead_in = self.source[start : block.start].rstrip()
        is_instruction = not start and len(lead_in) > _MAX_CAPTION and lead_in.endswith(_COLONS)
        if is_instruction or len(lead_in) > _MAX_LEAD_IN:
            start = self._whole(Span(self.source.rfind(" ", 0, block.start) + 1, end)).start
        for outer in self._enclosures:
            encloses = outer.start <= block.start and block.end <= outer.end
            if encloses and self._prose_length(outer) <= _MAX_ENCLOSED_TEXT:
                start, end = self._whole(Span(min(start, outer.start), max(end, outer.end)))
        for _ in range(2):
            if self._is_caption(line := self._line_before(start)):
                start = line.start
        return self._stripped(start, end)

    def _is_caption(self, line: Span) -> bool:
        text = self._text(line)
        if not self._is_free(line) or _LIST_ITEM.match(text):
            return False
        if any(each.start < line.start < each.end <= line.end for each in self._enclosures):
            return False
        is_first = not self.source[: line.start].strip()
        if text.endswith(_COLONS) and not is_first:
            return len(text) <= _MAX_CAPTION and not _SENTENCE_END.search(text)
        return bool(CAPTION.fullmatch(text)) and (
            text[-1] in (*_COLONS, ">") or not text[0].isalpha()
        )

    def _line_before(self, at: int) -> Span:
        """The last line with text, if `at` starts a line."""
        head = self.source[:at]
        if head.rstrip(" \t")[-1:] != "\n":
            return Span(at, at)
        end = len(head.rstrip())
        return self._stripped(head.rfind("\n", 0, end) + 1, end)

    def _is_free(self, span: Span) -> bool:
        overlaps = (each.start < span.end and span.start < each.end for each in self.blocks)
        return span.start < span.end and not any(overlaps)

    def _outside(self, at: int) -> int:
        around = [*self._enclosures, *self.blocks]
        starts = [span.start for span in around if span.start < at < span.end]
        return self._outside(min(starts)) if starts else at

    def _prose_length(self, span: Span) -> int:
        inside = [each for each in self.blocks if span.start <= each.start < span.end]
        return span.end - span.start - sum(each.end - each.start for each in inside)

    def _stripped(self, start: int, end: int) -> Span:
        text = self.source[start:end]
        return Span(end - len(text.lstrip()), start + len(text.rstrip()))

    def _text(self, span: Span) -> str:
        return self.source[span.start : span.end]


def enclosures(source: str) -> list[Span]:
    """Each fence and each XML element."""
    spans = [Span(*fence.span()) for fence in _FENCED.finditer(source)]
    opened: dict[str, list[int]] = {}
    for tag in _XML_TAG.finditer(source):
        starts = opened.setdefault(tag[2], [])
        if not tag[1]:
            starts.append(tag.start())
        elif starts:
            spans.append(Span(starts.pop(), tag.end()))
    return spans


def inserted(source: str, at: int, addition: str, gap: str = "\n") -> str:
    """The source with an addition on lines of its own, parted from the text before it by `gap`."""
    newline = "\r\n" if "\r\n" in source else "\n"
    head = source[:at].rstrip()
    space, rest = source[len(head) : at], source[at:]
    addition = re.sub(r"\r?\n", newline, addition)
    gap = gap.replace("\n", newline)
    if not head:
        return f"{space}{addition}{newline * 2 if rest else ''}{rest}"
    if not rest.strip():
        return f"{head}{gap}{addition}{space}{rest}"
    if "\n" not in space:
        return f"{head}{space}{gap}{addition}{gap}{rest}"
    padding = newline * max(0, gap.count("\n") - space.count("\n"))
    return f"{head}{gap}{addition}{padding}{space}{rest}"
