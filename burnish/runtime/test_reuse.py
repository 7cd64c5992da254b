"""Whether another branch of a thread has already taken a finalist to the same test rows."""

from hashlib import sha256

from langgraph.store.base import BaseStore

from burnish.state.candidate import Prompts

_KEY = "finalists"


def note_finalist(store: BaseStore, run_id: str, prompts: Prompts | None) -> bool:
    """Record a finalist, and say whether any other has been tested. None is another run's."""
    text = "".join(prompt.text for prompt in prompts.values()) if prompts else ""
    item = store.get(("burnish", run_id), _KEY)
    digests = {*(item.value["digests"] if item else ())}
    digests.add(sha256(text.encode(errors="replace")).hexdigest())
    store.put(("burnish", run_id), _KEY, {"digests": sorted(digests)}, index=False)
    return len(digests) > 1
