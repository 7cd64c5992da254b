"""The reply journal and the account of real spending, both kept in a LangGraph store."""

from collections.abc import Sequence
from threading import Condition, Lock

from langgraph.store.base import BaseStore, GetOp, PutOp

from burnish.models.request import Reply
from burnish.state.usage import Limits, Usage, total
from burnish.state.value import Value


class CapReachedError(Exception):
    """The call cannot be paid for, even with nothing else in flight."""


class Account(Value):
    paid: Usage = Usage()
    wasted: Usage = Usage()
    """The part of `paid` whose replies never arrived."""
    unsettled: dict[str, list[Usage]] = {}
    """For each request, the most that each of its unanswered attempts can have cost."""


def read_account(store: BaseStore, run_id: str) -> Account:
    item = store.get(("burnish", run_id), "account")
    return Account.model_validate(item.value) if item else Account()


def close_account(store: BaseStore, run_id: str) -> None:
    """Forget the spending, and keep the replies."""
    store.delete(("burnish", run_id), "account")


class Ledger:
    """Writes each call's worst cost down before it is sent, so that no fault can hide it.

    An attempt that is never answered stays reserved. When its repeat is answered, it is taken to
    have cost the same.
    """

    def __init__(self, store: BaseStore, run_id: str, cap: Limits) -> None:
        self.cap = cap
        self.account = read_account(store, run_id)
        self._store = store
        self._namespace = ("burnish", run_id)
        self._reserved = total(each for held in self.account.unsettled.values() for each in held)
        self._in_flight = 0
        self._changed = Condition()
        self._writing = Lock()
        self._unwritten: dict[str, Reply] = {}
        self._changes = self._changes_written = 0

    def recall(self, keys: Sequence[str]) -> dict[str, Reply]:
        items = self._store.batch([GetOp(self._namespace, key) for key in keys])
        return {item.key: Reply.model_validate(item.value) for item in items if item}  # type: ignore[union-attr]

    def remember(self, key: str, reply: Reply) -> None:
        self._store.put(self._namespace, key, reply.model_dump(), index=False)

    def reserve(self, key: str, worst: Usage) -> None:
        with self._changed:
            # Beside other calls, leave room for one more: a kill then cannot block the resume.
            while self._in_flight and not self._fits(worst * 2):
                self._changed.wait()
            if not self._fits(worst):
                raise CapReachedError
            change = self._hold(key, [*self._attempts(key), worst])
            self._in_flight += 1
        try:
            self._write(change)
        except BaseException:
            self.release(key, maybe_billed=True)
            raise

    def settle(self, key: str, usage: Usage, reply: Reply | None = None) -> None:
        """The call was answered. Its reply and its cost are written in one batch."""
        with self._changed:
            self._land()
            waste = [usage] * (len(self._attempts(key)) - 1)
            paid = total([self.account.paid, usage, *waste])
            wasted = total([self.account.wasted, *waste]) if waste else self.account.wasted
            self.account = self.account.but(paid=paid, wasted=wasted)
            self._unwritten |= {key: reply} if reply else {}
            change = self._hold(key, [])
        self._write(change)

    def release(self, key: str, *, maybe_billed: bool) -> None:
        """The call failed."""
        with self._changed:
            self._land()
            if maybe_billed:
                return
            change = self._hold(key, self._attempts(key)[:-1])
        self._write(change)

    def _land(self) -> None:
        self._in_flight -= 1
        self._changed.notify_all()

    def _attempts(self, key: str) -> list[Usage]:
        return self.account.unsettled.get(key, [])

    def _fits(self, usage: Usage) -> bool:
        return self.cap.allow(total([self.account.paid, self._reserved, usage]))

    def _hold(self, key: str, attempts: list[Usage]) -> int:
        """Change what is reserved for a request, in memory, and number the change."""
        self._reserved = total([self._reserved, *attempts], less=self._attempts(key))
        unsettled = {**self.account.unsettled, key: attempts}
        if not attempts:
            del unsettled[key]
        self.account = self.account.but(unsettled=unsettled)
        self._changes += 1
        return self._changes

    def _write(self, change: int) -> None:
        """Return once the change is in the store. Calls that wait here together share a write."""
        with self._writing:
            if change <= self._changes_written:
                return
            with self._changed:
                latest, replies, account = self._changes, dict(self._unwritten), self.account
            values = {"account": account, **replies}
            self._store.batch(
                [
                    PutOp(self._namespace, at, each.model_dump(), False)
                    for at, each in values.items()
                ]
            )
            with self._changed:
                self._changes_written = latest
                for key in replies:
                    del self._unwritten[key]
