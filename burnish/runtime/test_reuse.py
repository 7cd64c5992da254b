"""Whether another branch of a thread has already taken a finalist to the same test rows."""

from collections.abc import Iterable
from hashlib import sha256

from langgraph.store.base import BaseStore

from burnish.state.candidate import Prompts

_KEY = "finalists"


def note_finalist(store: BaseStore, run_id: str, prompts: Prompts | None) -> bool:
    """Record a finalist, and say whether any other has been tested. None is another run's."""
    text = "".join(prompt.identity for prompt in prompts.values()) if prompts else ""
    return len(note_digests(store, run_id, [sha256(text.encode(errors="replace")).hexdigest()])) > 1


def note_digests(store: BaseStore, run_id: str, new: Iterable[str]) -> set[str]:
    """Record the digests of finalists, and return all that are known."""
    item = store.get(("burnish", run_id), _KEY)
    digests = {*(item.value["digests"] if item else ()), *new}
    store.put(("burnish", run_id), _KEY, {"digests": sorted(digests)}, index=False)
    return digests
