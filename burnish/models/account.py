"""How a run's spending is stored.

A LangGraph store has no transactions, so no item has two writers. Each ledger writes a share of
its own, and the account is the sum of the shares.
"""

import os
from collections.abc import Collection, Mapping
from queue import Empty, SimpleQueue
from secrets import token_hex
from weakref import finalize

from langgraph.store.base import BaseStore, PutOp

from burnish.state.usage import Usage, total
from burnish.state.value import Value

_ALL = 1_000_000
_EARLIER = "earlier"
_free_names: dict[int, SimpleQueue[str]] = {}


class Account(Value):
    paid: Usage = Usage()
    wasted: Usage = Usage()
    """The part of `paid` that bought no usable reply: lost, empty, or cut off and asked again."""
    unsettled: dict[str, list[Usage]] = {}
    """For each request, the most that each of its unanswered attempts can have cost."""


class Attempt(Value):
    key: str
    worst: Usage


class Share(Value):
    paid: Usage = Usage()
    wasted: Usage = Usage()
    unsettled: dict[str, Attempt] = {}
    """The attempts that are in flight or were lost, by id."""
    repeated: dict[str, Usage] = {}
    """What other shares' lost attempts are taken to have cost, by id."""
    overruns: dict[str, int] = {}
    """For each model that has replied, the tokens of its longest reply that no limit held."""
    recorded: Usage = Usage()
    """The most that the graph's state has counted of calls that are in this account."""
    notes: tuple[str, ...] = ()


def add_up(shares: Collection[Share]) -> Account:
    repeated = {name: usage for share in shares for name, usage in share.repeated.items()}
    lost: list[Usage] = []
    unsettled: dict[str, list[Usage]] = {}
    for share in shares:
        for name, attempt in share.unsettled.items():
            if name in repeated:
                lost.append(repeated[name])
            else:
                unsettled.setdefault(attempt.key, []).append(attempt.worst)
    return Account.model_construct(
        paid=total([*(share.paid for share in shares), *lost]),
        wasted=total([*(share.wasted for share in shares), *lost]),
        unsettled=unsettled,
    )


def last_recorded(shares: Collection[Share]) -> Usage:
    return max((share.recorded for share in shares), key=lambda usage: usage.calls)


def read_account(store: BaseStore, run_id: str) -> Account:
    return add_up(Shares(store, run_id).read_all().values())


def close_account(store: BaseStore, run_id: str) -> None:
    """Forget the spending, and keep the replies."""
    stored = Shares(store, run_id)
    shares = stored.read_all()
    # What the state has counted so far must not be charged again as steps that ran elsewhere.
    opening = Share(recorded=last_recorded(shares.values()))
    deletions = [stored.put_op(name, None) for name in shares]
    store.batch([*deletions, stored.put_op("opening", opening)])
    store.delete(("burnish", run_id), "account")


class Shares:
    """Reads and writes the shares of one run."""

    def __init__(self, store: BaseStore, run_id: str) -> None:
        self._store = store
        self._run_id = run_id
        self._namespace = ("burnish", run_id, "account")
        self._parsed: dict[str, tuple[Mapping[str, object], Share]] = {}

    def read_all(self) -> dict[str, Share]:
        return {_EARLIER: self._read_earlier()} | self.read_others("")

    def read_others(self, own: str) -> dict[str, Share]:
        """Every share in the current format but one. Only those that changed are parsed."""
        for item in self._store.search(self._namespace, limit=_ALL):
            known = self._parsed.get(item.key)
            if item.key != own and (known is None or known[0] != item.value):
                self._parsed[item.key] = item.value, Share.model_validate(item.value)
        return {name: share for name, (_, share) in self._parsed.items() if name != own}

    def put_op(self, name: str, share: Share | None) -> PutOp:
        return PutOp(self._namespace, name, share.model_dump() if share else None, index=False)

    def _read_earlier(self) -> Share:
        """Run formats 1 and 2 kept the whole account in one item, and `recorded` in another."""
        item = self._store.get(("burnish", self._run_id), "account")
        account = Account.model_validate(item.value if item else {})
        logbook = self._store.get(("burnish-logbook",), self._run_id)
        unsettled = {
            f"{key}.{number}": Attempt(key=key, worst=worst)
            for key, attempts in account.unsettled.items()
            for number, worst in enumerate(attempts)
        }
        recorded = Usage.model_validate(logbook.value.get("spent", {}) if logbook else {})
        return Share(
            paid=account.paid, wasted=account.wasted, unsettled=unsettled, recorded=recorded
        )


def lease_share_name(holder: object) -> str:
    """A name that nothing else uses while `holder` lives.

    Names are used again within a process, so a run has a few shares and not one for each step.
    """
    free = _free_names.setdefault(os.getpid(), SimpleQueue())
    try:
        name = free.get_nowait()
    except Empty:
        name = token_hex(8)
    finalize(holder, free.put, name)
    return name
