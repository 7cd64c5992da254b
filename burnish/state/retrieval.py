"""A pool of examples, from which a prompt shows those nearest to each input."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from itertools import islice
from operator import not_
from typing import Any

from pydantic import Field, PositiveInt

from burnish.state.embeddings import kept, name_in
from burnish.state.errors import ProviderError
from burnish.state.example import Example
from burnish.state.nearest import bm25_ranker, embedding_ranker, text_of
from burnish.state.value import Value

RETRIEVED = "retrieved_examples"
"""The variable of the placeholder that the examples fill."""

RowTest = Callable[[Example], bool]

_QUERIES_REMEMBERED = 2048


class Retrieval(Value):
    pool: tuple[Example, ...] = ()
    count: PositiveInt
    """How many examples a call shows."""
    variables: tuple[str, ...]
    """The inputs that are compared."""
    embeddings: str = Field(default="", exclude_if=not_)
    """The key of the user's embeddings. Without any, BM25 ranks the pool."""

    @cached_property
    def texts(self) -> tuple[str, ...]:
        return tuple(self._text(row.inputs) for row in self.pool)

    def nearest(self, inputs: Mapping[str, Any], skip: RowTest | None = None) -> list[int]:
        """The places in the pool of the examples for these inputs, with the nearest last."""
        ranked = self._ranked(self._text(inputs))
        allowed = (int(at) for at in ranked if not (skip and skip(self.pool[at])))
        return list(islice(allowed, self.count))[::-1]

    def _ranked(self, query: str) -> Iterable[int]:
        if not (key := self.embeddings):
            return _by_words(self.texts)(query)
        identity = id(kept(key))
        try:
            return _by_meaning(self.texts, key, identity)(query)
        except Exception as error:  # The user's embeddings can raise anything.
            raise ProviderError(f"{name_in(key)} raised {type(error).__name__}: {error}") from error

    def _text(self, inputs: Mapping[str, Any]) -> str:
        return text_of([inputs.get(name, "") for name in self.variables])


@lru_cache(4)
def _by_words(texts: tuple[str, ...]) -> Callable[[str], Iterable[int]]:
    return bm25_ranker(texts)


@lru_cache(4)
def _by_meaning(texts: tuple[str, ...], key: str, identity: int) -> Callable[[str], Iterable[int]]:
    """A ranker by embeddings. `identity` lets new embeddings replace the cached ones."""
    # Every candidate meets the same rows, and each query is a call that the user pays for.
    return lru_cache(_QUERIES_REMEMBERED)(embedding_ranker(texts, kept(key)))
