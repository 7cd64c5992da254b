"""A time limit on a whole call. HTTP clients time each read, so a reply can trickle for ever.

The call runs on another thread, which is abandoned if it is late. These are daemon threads, unlike
an executor's, so that an abandoned call cannot keep the process from ending.
"""

import os
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

_Inbox = SimpleQueue[tuple[Callable[[], Any], Future[Any]]]

# By process id, since threads do not survive a fork.
_idle: dict[int, SimpleQueue[_Inbox]] = {}


def call_within[T](seconds: float, call: Callable[[], T]) -> T:
    """Return what `call` returns, or raise TimeoutError."""
    idle = _idle.setdefault(os.getpid(), SimpleQueue())
    try:
        inbox = idle.get_nowait()
    except Empty:
        inbox = SimpleQueue()
        Thread(target=_work, args=[inbox, idle], daemon=True).start()
    context = copy_context()
    outcome: Future[T] = Future()
    inbox.put((lambda: context.run(call), outcome))
    try:
        outcome.exception(seconds)
    except TimeoutError:
        raise TimeoutError(f"No whole reply came within {seconds:g} seconds.") from None
    return outcome.result()


def _work(inbox: _Inbox, idle: SimpleQueue[_Inbox]) -> None:
    while True:
        _run(*inbox.get())
        idle.put(inbox)


def _run[T](call: Callable[[], T], outcome: Future[T]) -> None:
    try:
        outcome.set_result(call())
    except BaseException as error:
        outcome.set_exception(error)
