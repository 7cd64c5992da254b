"""Holds a run's real spending to its cap, across threads, processes and crashes."""

from secrets import token_hex
from threading import Condition, Lock
from typing import NamedTuple

from langgraph.store.base import BaseStore, PutOp

from burnish.models.account import (
    Account,
    Attempt,
    Share,
    Shares,
    add_up,
    close_account,
    last_recorded,
    lease_share_name,
    read_account,
)
from burnish.models.journal import Journal
from burnish.models.request import Reply
from burnish.state.endpoint import Endpoint
from burnish.state.usage import Limits, Usage, total

__all__ = ["Account", "CapReachedError", "Ledger", "close_account", "read_account"]

OVERRUN_MARGIN = 2
"""A reply that no limit holds is reserved at this many times the longest such reply so far."""


class CapReachedError(Exception):
    """The call cannot be paid for, even with nothing else in flight."""


class _Call(NamedTuple):
    attempt: str
    model: str
    limit: int | None


class Ledger:
    """Stores each call's worst cost before the call is sent, so that no fault can hide it.

    It then reads what other ledgers of the run have stored, and withdraws if the sum passes the
    cap. Of two that reserve at once, at least one sees the other.

    An attempt that is never answered stays reserved. When its repeat is answered, it is taken to
    have cost the same.
    """

    def __init__(self, store: BaseStore, run_id: str, cap: Limits) -> None:
        self.cap = cap
        self.journal = Journal(store, run_id)
        self._full_cap = cap
        self._store = store
        self._stored = Shares(store, run_id)
        self._name = lease_share_name(self)
        self._others = self._stored.read_all()
        self._own = self._others.pop(self._name, Share())
        # Attempts that other ledgers make from now on are in flight, not lost.
        self._inherited = {
            name: attempt.key
            for share in self._others.values()
            for name, attempt in share.unsettled.items()
        }
        self._in_flight: dict[str, _Call] = {}
        self._changed = Condition()
        self._writing = Lock()
        self._unwritten: list[PutOp] = []
        self._changes = self._changes_written = self._last_reservation = 0

    @property
    def account(self) -> Account:
        return add_up(self._shares)

    @property
    def notes(self) -> list[str]:
        """What every step of the run has noted, and whether the cap was passed."""
        notes = list(dict.fromkeys(note for share in self._shares for note in share.notes))
        overran = any(any(share.overruns.values()) for share in self._shares)
        if overran and not self._full_cap.allow(self.account.paid):
            notes.append(
                f"The run passed its cap of {self._full_cap}, because a reply that no limit held "
                "was far longer than any before it."
            )
        return notes

    def note(self, sentence: str) -> None:
        """Keep a sentence for the result. It is stored with the next change to the account."""
        with self._changed:
            if sentence not in self._own.notes:
                self._change(notes=(*self._own.notes, sentence))

    def reserve(
        self,
        key: str,
        endpoint: Endpoint,
        input_tokens: int,
        limit: int | None,
        *,
        wait: bool = True,
    ) -> None:
        """Wait until the cap has room for a call, and hold that room. Raises CapReachedError.

        A model may ignore its output limit or have none, so its first call goes alone. Once a
        reply has overrun, later calls reserve by the longest.
        Without `wait`, a call that does not fit beside those in flight is refused at once.
        """

        def worst() -> Usage:
            longest = max(share.overruns.get(endpoint.name, 0) for share in self._shares)
            output_tokens = max(limit or endpoint.output_limit, OVERRUN_MARGIN * longest)
            return endpoint.usage(input_tokens, output_tokens)

        while True:
            with self._changed:
                while wait and self._must_wait(key, endpoint.name, worst()):
                    self._changed.wait()
                attempt = Attempt(key=key, worst=worst())
                if not self._fits(attempt.worst):
                    raise CapReachedError
                call = self._in_flight[key] = _Call(token_hex(6), endpoint.name, limit)
                change = self._change(unsettled={**self._own.unsettled, call.attempt: attempt})
                self._last_reservation = change
                others = self._others
            try:
                self._write(change)
            except BaseException:
                self.release(key, maybe_billed=True)
                raise
            if self._others is others or self._fits(Usage()):
                return
            self.release(key, maybe_billed=False)

    def settle(
        self, key: str, usage: Usage, reply: Reply | None = None, *, wasted: bool = False
    ) -> None:
        """Charge for an answered call. Its reply goes to the journal in the same write."""
        with self._changed:
            self._record_overrun(self._land(key), usage)
            own = self._own
            repeated = {name for share in self._shares for name in share.repeated}
            unsettled = {
                name: attempt
                for name, attempt in own.unsettled.items()
                if attempt.key != key or name in repeated
            }
            charged = [usage] * (len(own.unsettled) - len(unsettled))
            waste = charged if wasted else charged[1:]
            inherited = [name for name, of in self._inherited.items() if of == key]
            if reply:
                self._unwritten.append(self.journal.put_op(key, reply))
            change = self._change(
                paid=total([own.paid, *charged]),
                wasted=total([own.wasted, *waste]) if waste else own.wasted,
                unsettled=unsettled,
                repeated=dict.fromkeys(inherited, usage) | own.repeated,
            )
        self._write(change)

    def release(self, key: str, *, maybe_billed: bool) -> None:
        """End a call that failed. One that may have been billed stays reserved."""
        with self._changed:
            call = self._land(key)
            if maybe_billed:
                return
            unsettled = dict(self._own.unsettled)
            del unsettled[call.attempt]
            change = self._change(unsettled=unsettled)
        self._write(change)

    def catch_up(self, spent: Usage) -> None:
        """Charge for the steps that ran on another store, such as another process's memory."""
        with self._changed:
            known = last_recorded(self._shares)
            if spent.calls <= known.calls:
                return
            # An edited state must not be able to earn a refund.
            difference = total([spent], less=[known])
            missed = Usage(**{name: each and max(0, each) for name, each in difference})
            change = self._change(paid=self._own.paid + missed, recorded=spent)
        self._write(change)

    def record(self, spent: Usage) -> None:
        """Mark the state's count of spending as already charged, at the end of a step."""
        with self._changed:
            if spent.calls <= last_recorded(self._shares).calls:
                return
            change = self._change(recorded=spent)
        self._write(change)

    @property
    def _shares(self) -> list[Share]:
        return [self._own, *self._others.values()]

    def _must_wait(self, key: str, model: str, worst: Usage) -> bool:
        if not self._in_flight:
            return False
        # Beside other calls, leave room for one more: a kill then cannot block the resume.
        return key in self._in_flight or self._untried(model) or not self._fits(worst * 2)

    def _untried(self, model: str) -> bool:
        """Whether the cap depends on the length of replies, and this model has given none."""
        if self.cap.tokens is None and self.cap.cost is None:
            return False
        return not any(model in share.overruns for share in self._shares)

    def _fits(self, usage: Usage) -> bool:
        account = self.account
        held = [worst for attempts in account.unsettled.values() for worst in attempts]
        return self.cap.allow(total([account.paid, *held, usage]))

    def _land(self, key: str) -> _Call:
        self._changed.notify_all()
        return self._in_flight.pop(key)

    def _record_overrun(self, call: _Call, usage: Usage) -> None:
        if not usage.output_tokens:
            return
        overrun = usage.output_tokens if usage.output_tokens > (call.limit or 0) else 0
        if overrun > self._own.overruns.get(call.model, -1):
            self._change(overruns=self._own.overruns | {call.model: overrun})
        if overrun and call.limit:
            self.note(f"{call.model} wrote past its output limit.")

    def _change(self, **fields: object) -> int:
        """Change this ledger's share in memory, and number the change."""
        self._own = self._own.but(**fields)
        self._changes += 1
        return self._changes

    def _write(self, change: int) -> None:
        """Return once the change is in the store. Calls that wait here together share a write."""
        with self._writing:
            if change <= self._changes_written:
                return
            with self._changed:
                latest, replies, own = self._changes, list(self._unwritten), self._own
                reserving = self._last_reservation > self._changes_written
            self._store.batch([self._stored.put_op(self._name, own), *replies])
            others = self._others | self._stored.read_others(self._name) if reserving else None
            with self._changed:
                self._changes_written = latest
                del self._unwritten[: len(replies)]
                if others and others != self._others:
                    self._others = others
