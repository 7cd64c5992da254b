"""Rank texts by their likeness to a query.

`burnish export` copies these functions into the user's code, so each does its own imports.
"""

from collections.abc import Callable, Sequence
from typing import Any


def text_of(value: Any) -> str:
    """The words in an input, which may be a record or a list of messages."""
    if isinstance(value, dict):
        return text_of(value.get("content", list(value.values())))
    if isinstance(value, list | tuple):
        return "\n".join(map(text_of, value))
    return str(getattr(value, "content", value))


def tokenize(text: str) -> list[str]:
    """Words and pieces of words, which need no stemmer or dictionary in any language."""
    from unicodedata import category, normalize

    letters = normalize("NFKC", text).casefold()
    words = "".join(" " if category(each)[0] == "P" else each for each in letters).split()
    tokens = list(words)
    for word in words:
        # The scripts from Thai onward have short words, often with no spaces between them.
        size = 2 if max(word) >= "\u0e00" else 4
        tokens += [word[at : at + size] for at in range(len(word) - size + 1)]
    return tokens


def bm25_ranker(texts: Sequence[str]) -> Callable[[str], Any]:
    """A function from a query to the places of the texts, nearest first."""
    import logging

    import bm25s

    logging.getLogger("bm25s").setLevel(logging.WARNING)  # It sets itself to DEBUG.
    index = bm25s.BM25()
    index.index([tokenize(text) or [" "] for text in texts], show_progress=False)

    def rank(query: str) -> Any:
        scores = index.get_scores_from_ids(index.get_tokens_ids(tokenize(query)))
        return (-scores).argsort(kind="stable")

    return rank


def embedding_ranker(texts: Sequence[str], embeddings: Any) -> Callable[[str], Any]:
    """A function from a query to the places of the texts, nearest first by cosine."""
    import numpy as np

    vectors = np.array(embeddings.embed_documents(list(texts)), dtype=float)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)

    def rank(query: str) -> Any:
        scores = vectors @ np.array(embeddings.embed_query(query))
        return (-scores).argsort(kind="stable")

    return rank
