"""The lettered options of a multiple-choice question."""

import re
from collections.abc import Iterable
from itertools import pairwise
from string import ascii_uppercase

_LETTER = re.compile(r"\(?([A-Za-z])[.)]?")
_MARKERS = (
    re.compile(r"^ *+\(?([A-Za-z])[.):]", re.M),
    re.compile(r"(?<!\S)\(?([A-Za-z])[.):]"),
)


def option_letter(answer: str) -> str | None:
    """`B` for `B`, `(b)` or `B.`, and None for anything longer."""
    letter = _LETTER.fullmatch(answer.strip())
    return letter[1].upper() if letter else None


def lettered_options(inputs: Iterable[str]) -> dict[str, str]:
    """The text of each option by its letter: one to a line, or else side by side."""
    text = "\n".join(inputs)
    for marker in _MARKERS:
        run = _last_run(marker.finditer(text))
        if run:
            ends = [following.start() for _, following in pairwise(run)] + [len(text)]
            return {
                each[1].upper(): text[each.end() : end].strip(" ,;\n").partition("\n")[0]
                for each, end in zip(run, ends, strict=True)
            }
    return {}


def _last_run(markers: Iterable[re.Match[str]]) -> list[re.Match[str]]:
    """The last markers that count A, B and so on."""
    runs: list[list[re.Match[str]]] = []
    for marker in markers:
        place = ascii_uppercase.index(marker[1].upper())
        if place == 0:
            runs.append([marker])
        elif runs and place == len(runs[-1]):
            runs[-1].append(marker)
    return next((run for run in reversed(runs) if len(run) > 1), [])
