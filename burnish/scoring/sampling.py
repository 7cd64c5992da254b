"""Ways to choose which rows a prompt shows. Each gives places in the pool, the best first."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from math import sqrt

from burnish.state.example import Example

# A bound on the greedy search, whose time grows with rows times picks.
ROWS_SEARCHED = 1000


def balanced(pool: Sequence[Example], order: Iterable[int], count: int) -> list[int]:
    """The classes take turns, each giving its rows in this order."""
    classes = defaultdict(list)
    for row in order:
        classes[pool[row].answer].append(row)
    turns = chain.from_iterable(zip_longest(*classes.values()))
    return [row for row in turns if row is not None][:count]


def diverse(pool: Sequence[Example], order: Sequence[int], count: int) -> list[int]:
    """Greedy cover of the pool's vocabulary: each pick adds the most common words not yet shown."""
    words = {row: _words(pool[row]) for row in order[:ROWS_SEARCHED]}
    uncovered = Counter(chain.from_iterable(words.values()))
    picks: list[int] = []
    while words and len(picks) < count:
        # Long rows hold more words by length alone, and cost more to show.
        pick = max(
            words,
            key=lambda row: sum(uncovered[word] for word in words[row]) / sqrt(len(words[row])),
        )
        picks.append(pick)
        for word in words.pop(pick):
            del uncovered[word]
    return picks


def _words(example: Example) -> set[str]:
    text = " ".join(example.inputs.values()).casefold()
    return {*re.findall(r"[^\W\d]+", text), f"={example.answer}"}
