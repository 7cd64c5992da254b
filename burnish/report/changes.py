"""The difference between two prompts, word by word."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

_WORD = re.compile(r" ?\S+|\s")
_LEAST_LIKENESS = 0.4


class Change(NamedTuple):
    kind: Literal["kept", "removed", "added"]
    text: str


def word_changes(old: str, new: str) -> list[Change]:
    """Lines are matched first, which keeps a long prompt quick and its diff readable."""
    changes = []
    for same, before, after in _blocks(old.splitlines(True), new.splitlines(True)):
        blocks = [(same, before, after)] if same else _reworded(before, after)
        for kept, removed, added in blocks:
            changes += (
                [Change("kept", added)]
                if kept
                else [Change("removed", removed), Change("added", added)]
            )
    return [change for change in changes if change.text]


def _reworded(old: str, new: str) -> list[tuple[bool, str, str]]:
    """A passage that was written anew is shown whole, not as a scatter of shared words."""
    blocks = list(_blocks(_WORD.findall(old), _WORD.findall(new)))
    shared = sum(len(text) for same, text, _ in blocks if same)
    return blocks if shared >= _LEAST_LIKENESS * min(len(old), len(new)) else [(False, old, new)]


def _blocks(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[bool, str, str]]:
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        yield tag == "equal", "".join(old[start:end]), "".join(new[new_start:new_end])
