"""The one way to a model: journal, caps, retries, concurrency and usage."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, as_completed
from contextlib import suppress
from threading import Event

from langchain_core.runnables.config import ContextThreadPoolExecutor

from burnish.models.client import Client
from burnish.models.faults import Fault
from burnish.models.ledger import CapReachedError, Ledger
from burnish.models.request import Reply, Request
from burnish.state.endpoint import Endpoint
from burnish.state.errors import ProviderError
from burnish.state.setup import ANSWERING, Role
from burnish.state.usage import Usage, total

MOST_ATTEMPTS = 32
EMPTY_WAITS = (0.1, 0.4)
"""Seconds before each retry of an empty or unreadable reply."""
MOST_EMPTY_AT_START = 8
"""A run stops when this many requests have come to nothing, and none has had a reply."""


class Gateway:
    """Sends the requests of one step of the graph."""

    def __init__(
        self,
        endpoints: Mapping[Role, Endpoint],
        clients: Callable[[Role], Client],
        ledger: Ledger,
        on_call: Callable[[], None],
    ) -> None:
        self.endpoints = endpoints
        self.ledger = ledger
        self.spent = Usage()
        """This step's distinct requests, whether sent or replayed, but not an earlier run's."""
        self.cap_reached = False
        """Whether the cap has turned a request away in this step."""
        self._clients = clients
        self._on_call = on_call
        self._replies: dict[str, Reply] = {}
        self._stop = Event()
        self._empty = 0

    @property
    def notes(self) -> list[str]:
        """Sentences for the result, from every step of the run so far."""
        return self.ledger.notes

    def send(self, requests: Sequence[Request]) -> list[Reply | None]:
        """Each request's reply, or None where the cap cannot pay for one."""
        keys = [request.key(self.endpoints[request.role]) for request in requests]
        new = {
            key: each for key, each in zip(keys, requests, strict=True) if key not in self._replies
        }
        replies = self._recall(new)
        self._replies |= replies
        if unsent := {key: request for key, request in new.items() if key not in replies}:
            replies.update(self._call_all(unsent))
        self._replies |= replies
        self.spent += total(each.usage for each in replies.values() if not each.inherited)
        return [self._replies.get(key) for key in keys]

    def _recall(self, requests: Mapping[str, Request]) -> dict[str, Reply]:
        """The journal's replies, except answers cut off by a limit that can now be raised."""
        growing = [role for role, each in self.endpoints.items() if each.highest_limit]
        asked_again = set(growing).intersection(ANSWERING)
        replies = self.ledger.journal.recall(list(requests))
        return {
            key: reply
            for key, reply in replies.items()
            if reply.outcome != "cut off" or requests[key].role not in asked_again
        }

    def _call_all(self, requests: Mapping[str, Request]) -> Iterator[tuple[str, Reply]]:
        clients = {request.role: self._clients(request.role) for request in requests.values()}
        # This executor carries the caller's callbacks and tracing into its threads.
        pool = ContextThreadPoolExecutor(max(each.throttle.widest for each in clients.values()))
        try:
            calls = {
                pool.submit(self._call, clients[request.role], request, key): key
                for key, request in requests.items()
            }
            for call in _as_completed(calls):
                if reply := call.result():
                    self._on_call()
                    if reply.outcome == "empty":
                        self._require_some_reply(requests[calls[call]], reply)
                    yield calls[call], reply
        except BaseException as error:
            self._stop.set()
            for client in clients.values():
                client.throttle.reopen()
            # Calls in flight are paid for, so wait for their replies, except at Ctrl-C.
            pool.shutdown(wait=isinstance(error, Exception), cancel_futures=True)
            raise
        pool.shutdown(wait=False)

    def _require_some_reply(self, request: Request, empty: Reply) -> None:
        """Stop a run whose model has nothing to say, before its budget goes on retries."""
        self._empty += 1
        account = self.ledger.account
        if self._empty < MOST_EMPTY_AT_START or account.paid.calls > account.wasted.calls:
            return
        if all(reply.outcome == "empty" for reply in self._replies.values()):
            name = self.endpoints[request.role].name
            raise ProviderError(f"{name} gave no reply that could be used. {empty.text}")

    def _call(self, client: Client, request: Request, key: str) -> Reply | None:
        faults: list[Fault] = []
        waits = iter(EMPTY_WAITS)
        while len(faults) < MOST_ATTEMPTS:
            with client.throttle.slot() as began:
                if self._stop.is_set():
                    return None
                try:
                    outcome = client.attempt(request, key, self.ledger)
                except CapReachedError:
                    if faults and faults[-1].maybe_billed:
                        break
                    self.cap_reached = True
                    return None
                if isinstance(outcome, Reply):
                    client.throttle.succeed()
                    return outcome
                faults.append(outcome)
                if not _can_go_on(client, outcome, began):
                    self._stop.set()
                    break
            wait = next(waits, None) if outcome.kind == "empty" else 0
            if wait is None or outcome.kind == "unfinished":
                # This is not journaled, so that a resumed run asks again.
                usage = total(fault.usage for fault in faults)
                return Reply(text=outcome.message, outcome="empty", usage=usage)
            self._stop.wait(wait)
        raise ProviderError(f"{self.endpoints[request.role].name} failed: {faults[-1].advised}")


def _as_completed[T](calls: Iterable[Future[T]]) -> Iterator[Future[T]]:
    """Yield each call as it ends. Wakes every second, as a wait can sleep through Ctrl-C."""
    pending = set(calls)
    while pending:
        with suppress(TimeoutError):
            for call in as_completed(pending, timeout=1):
                pending.remove(call)
                yield call


def _can_go_on(client: Client, fault: Fault, began: float) -> bool:
    """Adapt to a fault or back off from it, and say whether the run can go on."""
    if fault.passes:
        return client.throttle.back_off(fault, began)
    if fault.kind == "bad request":
        return client.adapt(fault)
    return fault.kind in ("empty", "wrong limit", "unfinished")
