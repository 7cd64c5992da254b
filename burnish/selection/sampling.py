"""Ways to choose rows for a prompt or a critic to see. Each gives the best row first."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, zip_longest
from math import sqrt

from burnish.state.example import Example

# A bound on the greedy search, whose time grows with rows times picks.
ROWS_SEARCHED = 1000


def grouped(rows: Iterable[Example], key: Callable[[Example], Hashable]) -> list[list[Example]]:
    """The rows that share each key, with the largest group first."""
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return sorted(groups.values(), key=len, reverse=True)


def in_turns(groups: Iterable[Sequence[Example]]) -> list[Example]:
    """The first row of each group, then the second of each, and so on."""
    return [row for row in chain.from_iterable(zip_longest(*groups)) if row is not None]


def balanced(rows: Iterable[Example], count: int) -> list[Example]:
    """The same number of rows from each class, as nearly as the rows allow."""
    return in_turns(grouped(rows, lambda row: row.answer))[:count]


def diverse(rows: Sequence[Example], count: int) -> list[Example]:
    """Greedy cover of the rows' vocabulary: each pick adds the most common words not yet shown."""
    words = dict(enumerate(map(_words, rows[:ROWS_SEARCHED])))
    uncovered = Counter(chain.from_iterable(words.values()))
    picks: list[Example] = []
    while words and len(picks) < count:
        # Long rows hold more words by length alone, and cost more to show.
        pick = max(
            words, key=lambda at: sum(uncovered[word] for word in words[at]) / sqrt(len(words[at]))
        )
        picks.append(rows[pick])
        for word in words.pop(pick):
            del uncovered[word]
    return picks


def _words(example: Example) -> set[str]:
    return {*re.findall(r"[^\W\d]+", example.key), f"={example.answer}"}
