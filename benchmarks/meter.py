"""An OpenAI endpoint on loopback that passes calls on, counts them and remembers their replies."""

import json
import sqlite3
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from hashlib import sha256
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self

import httpx

from burnish.state.usage import Usage

Json = dict[str, Any]
Upstream = Callable[[Json], tuple[int, Json]]

PATIENCE = 36_000
"""Seconds to wait for a reply. A model on a shared CPU is slow, and a retry would count twice."""


def openai_server(url: str, key: str, model: str) -> Upstream:
    client = httpx.Client(
        base_url=url,
        headers={"Authorization": f"Bearer {key}"},
        timeout=PATIENCE,
        limits=httpx.Limits(max_keepalive_connections=0),
    )

    def send(request: Json) -> tuple[int, Json]:
        response = client.post("chat/completions", json=request | {"model": model})
        return response.status_code, response.json()

    return send


class ReplyCache:
    """One model's replies on disk, which any number of processes may share."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT)")

    def get(self, key: str) -> Json | None:
        found = self._execute("SELECT reply FROM replies WHERE key = ?", key)
        return json.loads(found[0]) if found else None

    def keep(self, key: str, reply: Json) -> None:
        self._execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", key, json.dumps(reply))

    def _execute(self, statement: str, *values: str) -> Any:
        with closing(sqlite3.connect(self.path, timeout=600)) as database, database:
            return database.execute(statement, values).fetchone()


class Meter:
    """The endpoint of one run. A remembered reply is counted as if it had been paid for again."""

    def __init__(self, upstream: Upstream, cache: ReplyCache, seed: int) -> None:
        self.upstream, self.cache, self.seed = upstream, cache, seed
        self.usage = Usage(cost=None)
        self.unanswered: dict[str, Json] = {}
        """The error for each request that failed and has not since been retried with success."""
        self._samples: Counter[str] = Counter()
        self._lock = threading.Lock()

    def complete(self, request: Json) -> tuple[int, Json]:
        key = digest = _digest(request)
        if request.get("temperature") != 0:
            # A sampled reply is reused only under the same seed, at the same repeat of its request.
            with self._lock:
                self._samples[digest] += 1
                key = f"{digest} {self.seed} {self._samples[digest]}"
        reply = self.cache.get(key)
        if reply is None:
            status, reply = self._send(request)
            if status != HTTPStatus.OK:
                # A rejected request, such as one past the context, is the method's own doing.
                if status != HTTPStatus.BAD_REQUEST:
                    self.unanswered[digest] = reply
                return status, reply
            self.cache.keep(key, reply)
        read, written = reply["usage"]["prompt_tokens"], reply["usage"]["completion_tokens"]
        with self._lock:
            self.unanswered.pop(digest, None)
            self.usage += Usage(calls=1, input_tokens=read, output_tokens=written)
        return HTTPStatus.OK, reply

    def _send(self, request: Json) -> tuple[int, Json]:
        try:
            return self.upstream(request)
        except (httpx.HTTPError, json.JSONDecodeError) as error:
            return HTTPStatus.BAD_GATEWAY, {"error": {"message": repr(error)}}

    def __enter__(self) -> Self:
        meter = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, reply = meter.complete(request)
                body = json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: object) -> None:
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 256

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()


def _digest(request: Json) -> str:
    """The same for requests that differ only in how their clients spell them."""
    same = {name: value for name, value in request.items() if name not in ("model", "stream")}
    same["max_tokens"] = same.pop("max_completion_tokens", same.get("max_tokens"))
    if "temperature" in same:
        same["temperature"] = float(same["temperature"])
    return sha256(json.dumps(same, sort_keys=True).encode()).hexdigest()
