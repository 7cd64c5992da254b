"""The one way to a model: journal, caps, retries, concurrency and usage."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import as_completed
from threading import Event

from langchain_core.runnables.config import ContextThreadPoolExecutor

from burnish.models.client import Client
from burnish.models.ledger import CapReachedError, Ledger
from burnish.models.request import Reply, Request
from burnish.state.endpoint import Endpoint
from burnish.state.errors import ProviderError
from burnish.state.setup import Role
from burnish.state.usage import Usage, total

MOST_ATTEMPTS = 24


class Gateway:
    """Serves one step of the graph."""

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
        """This step's distinct requests, whether they were sent or replayed."""
        self._clients = clients
        self._on_call = on_call
        self._replies: dict[str, Reply] = {}
        self._stop = Event()

    def send(self, requests: Sequence[Request]) -> list[Reply | None]:
        """Each request's reply, or None where the cap cannot pay for one."""
        keys = [request.key(self.endpoints[request.role]) for request in requests]
        new = {
            key: each for key, each in zip(keys, requests, strict=True) if key not in self._replies
        }
        replies = self.ledger.journal.recall(list(new))
        if unsent := {key: request for key, request in new.items() if key not in replies}:
            replies.update(self._call_all(unsent))
        self._replies |= replies
        self.spent += total(replies[key].usage for key in new if key in replies)
        return [self._replies.get(key) for key in keys]

    def _call_all(self, requests: Mapping[str, Request]) -> Iterator[tuple[str, Reply]]:
        clients = {request.role: self._clients(request.role) for request in requests.values()}
        # This executor carries the caller's callbacks and tracing into its threads.
        pool = ContextThreadPoolExecutor(max(each.throttle.widest for each in clients.values()))
        try:
            calls = {
                pool.submit(self._call, clients[request.role], request, key): key
                for key, request in requests.items()
            }
            for call in as_completed(calls):
                if reply := call.result():
                    self._on_call()
                    yield calls[call], reply
        except BaseException as error:
            self._stop.set()
            for client in clients.values():
                client.throttle.reopen()
            # Calls in flight are paid for, so wait for their replies, except at Ctrl-C.
            pool.shutdown(wait=isinstance(error, Exception), cancel_futures=True)
            raise
        pool.shutdown(wait=False)

    def _call(self, client: Client, request: Request, key: str) -> Reply | None:
        name = self.endpoints[request.role].name
        fault = None
        for _ in range(MOST_ATTEMPTS):
            with client.throttle.slot() as began:
                if self._stop.is_set():
                    return None
                try:
                    outcome = client.attempt(request, key, self.ledger)
                except CapReachedError:
                    if fault and fault.maybe_billed:
                        break
                    return None
                if isinstance(outcome, Reply):
                    client.throttle.succeed()
                    return outcome
                repeated, fault = outcome == fault, outcome
                if fault.kind == "bad request" and not repeated and client.adapt(fault):
                    continue
                if not fault.passes or not client.throttle.back_off(fault, began):
                    self._stop.set()
                    break
        raise ProviderError(f"{name} failed: {fault and fault.message}")
