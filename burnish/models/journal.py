"""The replies that a run has paid for, kept in a LangGraph store under their requests' keys."""

from collections.abc import Mapping, Sequence

from langgraph.store.base import BaseStore, GetOp, Item, PutOp

from burnish.models.request import Reply

_ALL = 10_000_000


class Journal:
    def __init__(self, store: BaseStore, run_id: str) -> None:
        self._store = store
        self._namespace = ("burnish", run_id)

    def recall(self, keys: Sequence[str]) -> dict[str, Reply]:
        """The stored replies to those of the requests that have one."""
        found = self._store.batch([GetOp(self._namespace, key) for key in keys])
        items = [item for item in found if isinstance(item, Item)]
        return {item.key: Reply.model_validate(item.value) for item in items}

    def remember(self, key: str, reply: Reply) -> None:
        self._store.batch([self.put_op(key, reply)])

    def read_all(self) -> dict[str, Reply]:
        items = self._store.search(self._namespace, limit=_ALL)
        own = [item for item in items if item.namespace == self._namespace and "text" in item.value]
        return {item.key: Reply.model_validate(item.value) for item in own}

    def inherit(self, replies: Mapping[str, Reply]) -> None:
        """Store replies that another run paid for."""
        self._store.batch(
            [self.put_op(key, each.but(inherited=True)) for key, each in replies.items()]
        )

    def put_op(self, key: str, reply: Reply) -> PutOp:
        """The write that stores a reply, for a caller that batches it with others."""
        return PutOp(self._namespace, key, reply.model_dump(), index=False)
