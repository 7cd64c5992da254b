"""A prompt as parts that can each be taken out: sentences, rules, blocks and examples."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

from burnish.programs.matching import without
from burnish.state.errors import EditError
from burnish.state.layout import instruction_indexes, regions
from burnish.state.prompt import Prompt
from burnish.state.regions import Span, enclosures
from burnish.state.template import transcript

_LONGEST_WHOLE_ELEMENT = 300
"""An XML element of up to this many characters is never divided. Nor is any fenced block."""
_CAPTION_LEVEL = 7
_HEADING = re.compile(r"(#{1,6}) .*|\*\*[^*]{1,60}\*\*:?|[A-Z][A-Z &/-]{3,60}:?|.{1,48}[:\uff1a]")
_LONE_TAG = re.compile(r"</?[A-Za-z][\w-]*( [^<>]*)?>")
_LIST_ITEM = re.compile(r"([-*+•]|\d+[.)]) ")
_LABELLED = re.compile(r"[\w ]{1,20}:|.*(->|=>|→)")
_SENTENCE_GAP = re.compile(r"(?<=\w\w[.?!])\s+(?=[A-Z])|(?<=[。\uff1f\uff01])(?=\S)")


class Break(IntEnum):
    """What divides a part from the one before it, from the strongest down."""

    MESSAGE = 0
    SECTION = 1
    PARAGRAPH = 2
    SENTENCE = 3


@dataclass(frozen=True)
class Part:
    """A span of a message, or else some example turns, or else one of the chosen examples."""

    text: str
    after: Break
    message: int = 0
    span: Span | None = None
    heading: str = ""
    turns: range = range(0)
    example: int | None = None


def parts_of(prompt: Prompt) -> list[Part]:
    """In reading order. Template syntax, and the text that goes with it, is in no part."""
    texts = [part for at in instruction_indexes(prompt) for part in _text_parts(prompt, at)]
    examples = [
        Part(f"{each.text}\n{each.answer}", Break.PARAGRAPH if at else Break.MESSAGE, example=at)
        for at, each in enumerate(prompt.examples)
    ]
    return [*texts, *_example_turns(prompt), *examples]


def without_parts(prompt: Prompt, dropped: Collection[Part]) -> Prompt:
    """The prompt less these parts, and less the headings and tags that held nothing else."""
    source = list(prompt.source)
    for at, message in enumerate(prompt.source):
        if not (spans := [part.span for part in dropped if part.span and part.message == at]):
            continue
        content = message.content
        for span in sorted([*spans, *_emptied_frames(prompt, at, spans)], reverse=True):
            content = without(content, span.start, min(span.end, len(content)))
        if not content.strip():
            raise EditError(f"It would leave the {message.role} message empty.")
        source[at] = message.but(content=content)
    turns = {at for part in dropped for at in part.turns}
    examples = {part.example for part in dropped}
    return prompt.but(
        source=tuple(each for at, each in enumerate(source) if at not in turns),
        file=prompt.file and prompt.file.without_messages(turns),
        examples=tuple(each for at, each in enumerate(prompt.examples) if at not in examples),
    )


def passages_of(prompt: Prompt, parts: Sequence[Part]) -> list[str]:
    """The parts' texts, with neighbours in one paragraph joined as the source has them."""
    passages: list[str] = []
    last: Part | None = None
    for part in parts:
        if part.after == Break.SENTENCE and part.span and last and last.span:
            gap = prompt.source[part.message].content[last.span.end : part.span.start]
            if last.message == part.message and not gap.strip():
                passages[-1] += gap + part.text
                last = part
                continue
        passages.append(part.text)
        last = part
    return passages


def _text_parts(prompt: Prompt, at: int) -> Iterator[Part]:
    source = prompt.source[at].content
    after, heading, end = Break.MESSAGE, "", 0
    for block in _blocks(prompt, at):
        text = source[block.start : block.end]
        if _is_frame(text):
            after, heading = min(after, Break.SECTION), text
            continue
        if text.count("```") % 2:
            continue  # The rest of this fenced block goes with an input.
        if source.count("\n", end, block.start) > 1:
            after = min(after, Break.PARAGRAPH)
        for span in _sentences(source, block):
            yield Part(source[span.start : span.end], after, at, span, heading)
            after = Break.SENTENCE
        end = block.end


def _blocks(prompt: Prompt, at: int) -> Iterator[Span]:
    """Each heading, lone tag, list item and paragraph."""
    divided = regions(prompt, at)
    source = divided.source
    whole = [
        span
        for span in enclosures(source)
        if source[span.start] != "<" or span.end - span.start <= _LONGEST_WHOLE_ELEMENT
    ]
    for start, end in divided.prose():
        lines = [
            Span(*each.span()) for each in re.compile(r"\S(.*\S)?").finditer(source, start, end)
        ]
        first = start
        for line, following in pairwise(lines):
            is_inside = any(each.start < following.start < each.end for each in whole)
            if not is_inside and _starts_a_block(source, line, following):
                yield Span(first, line.end)
                first = following.start
        yield Span(first, end)


def _starts_a_block(source: str, previous: Span, line: Span) -> bool:
    gap, text = source[previous.end : line.start], source[line.start : line.end]
    if gap.count("\n") > 1 or _is_frame(text) or _is_frame(source[previous.start : previous.end]):
        return True
    return gap.endswith("\n") and bool(_LIST_ITEM.match(text))


def _sentences(source: str, block: Span) -> list[Span]:
    """A list item, an example and anything with markup stay in one piece."""
    text = source[block.start : block.end]
    is_example = "\n" in text and any(map(_LABELLED.match, text.splitlines()))
    if is_example or _LIST_ITEM.match(text) or re.search(r"[<{]|```|~~~|\"\"\"", text):
        return [block]
    gaps = [
        gap
        for gap in _SENTENCE_GAP.finditer(source, *block)
        if source.count('"', block.start, gap.start()) % 2 == 0
    ]
    edges = [block.start, *(edge for gap in gaps for edge in gap.span()), block.end]
    return [Span(*pair) for pair in zip(edges[::2], edges[1::2], strict=True)]


def _is_frame(text: str) -> bool:
    """Whether it is a heading or a lone tag, which goes only with all that it holds."""
    return bool(_LONE_TAG.fullmatch(text) or _HEADING.fullmatch(text))


def _emptied_frames(prompt: Prompt, at: int, dropped: Collection[Span]) -> set[Span]:
    source = prompt.source[at].content
    frames = [span for span in _blocks(prompt, at) if _is_frame(source[span.start : span.end])]
    emptied: set[Span] = set()
    # From the last to the first, so that a section is judged after its subsections.
    for frame in reversed(frames):
        scope = _scope(source, frame, frames)
        own = [each for each in frames if each == frame or each.end == scope.end]
        inside = [each for each in (*dropped, *emptied) if frame.end <= each.start < scope.end]
        gone = sum(_letters(source, each) for each in {*inside, *own})
        if inside and gone == _letters(source, scope):
            emptied.update(own)
    return emptied


def _scope(source: str, frame: Span, frames: Sequence[Span]) -> Span:
    """A tag's element, or a heading's section. A closing tag holds nothing."""
    if source[frame.start] == "<":
        return next((each for each in enclosures(source) if each.start == frame.start), frame)
    around = [each for each in enclosures(source) if each.start < frame.start < each.end]
    ends = [source.rfind("<", 0, each.end) for each in around]
    ends += [
        each.start
        for each in frames
        if each.start > frame.start and _level(source, each) <= _level(source, frame)
    ]
    text = source[frame.start : min(ends, default=len(source))]
    return Span(frame.start, frame.start + max(len(text.rstrip()), frame.end - frame.start))


def _level(source: str, frame: Span) -> int:
    heading = _HEADING.fullmatch(source, *frame)
    if not heading:
        return _CAPTION_LEVEL + 1
    return len(heading[1]) if heading[1] else _CAPTION_LEVEL


def _letters(source: str, span: Span) -> int:
    return len("".join(source[span.start : span.end].split()))


def _example_turns(prompt: Prompt) -> Iterator[Part]:
    """Each user's turn that holds no variable, with the replies to it."""
    source, after = prompt.source, Break.MESSAGE
    starts = [at for at, each in enumerate(source) if each.role not in ("assistant", "tool")]
    for start, end in pairwise([*starts, len(source)]):
        turns = source[start:end]
        has_tags = any(prompt.syntax(each).tags(each.content) for each in turns)
        is_instruction = start in instruction_indexes(prompt)
        if turns[0].role == "user" and len(turns) > 1 and not has_tags and not is_instruction:
            yield Part(transcript(turns), after, turns=range(start, end))
            after = Break.PARAGRAPH
