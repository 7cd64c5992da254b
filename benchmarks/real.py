"""One run on a real model: search through the meter, then answer the rows that no method saw."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from shutil import rmtree
from statistics import fmean
from typing import Any

from benchmarks.meter import PATIENCE, Json, Meter, ReplyCache, Upstream, openai_server
from benchmarks.methods import Method
from benchmarks.problem import Problem
from benchmarks.record import Record, slug, write
from benchmarks.trial import Trial
from burnish.state.errors import InputError, ProviderError
from burnish.state.usage import Usage
from burnish.state.value import Value

LOCAL_REPLY_TOKENS = 24
LOCAL_OPTIMIZER_TOKENS = 300
LITELLM_PROVIDERS = {"azure_openai": "azure", "google_genai": "gemini", "ollama": "ollama_chat"}


class Transcript(Value):
    """Enough to grade a run again with no model. It quotes the data, so it stays in the cache."""

    messages: list[dict[str, Any]]
    """The resulting prompt, around the first test row."""
    replies: list[str]
    usage: Usage
    verdict: str | None


@dataclass
class Bench:
    spec: str
    server: str | None
    cache: Path
    concurrency: int | None
    reply_tokens: int | None
    optimizer_tokens: int | None

    def __post_init__(self) -> None:
        self.provider, _, self.name = self.spec.partition(":")
        if not self.name:
            raise InputError(f"'{self.spec}' names no model. Write provider:name.")
        if self.provider == "local":
            self.reply_tokens = self.reply_tokens or LOCAL_REPLY_TOKENS
            self.optimizer_tokens = self.optimizer_tokens or LOCAL_OPTIMIZER_TOKENS
            self.concurrency = self.concurrency or 1
        self.folder = self.cache / slug(self.spec)
        self.folder.mkdir(exist_ok=True)

    def run(self, problem: Problem, method: Method, seed: int, draw: int, again: bool) -> Record:
        home = self.folder / slug(problem.name) / slug(f"{method.label}.{seed}.{draw}")
        path = home / "transcript.json"
        if again or not path.exists():
            # An interrupted search starts over, and is counted in full, on remembered replies.
            rmtree(home, ignore_errors=True)
            transcript = self._measure(problem, method, seed, draw, home / "run")
            write(path, transcript.model_dump_json(indent=1))
        transcript = Transcript.model_validate_json(path.read_bytes())
        scores = [grade.score for grade in map(problem.grade, transcript.replies, problem.test)]
        return Record(
            task=problem.name,
            method=method.label,
            seed=seed,
            draw=draw,
            accuracy=round(fmean(scores), 4),
            scores=tuple(int(score) if score in (0, 1) else round(score, 3) for score in scores),
            usage=transcript.usage,
            verdict=transcript.verdict,
        )

    def _measure(
        self, problem: Problem, method: Method, seed: int, draw: int, folder: Path
    ) -> Transcript:
        replies = ReplyCache(self.folder / "replies.sqlite")
        with Meter(self._upstream, replies, seed) as meter, redirect_stdout(sys.stderr):
            trial = Trial(
                problem,
                meter.url,
                seed,
                str(folder),
                reply_tokens=self.reply_tokens,
                optimizer_tokens=self.optimizer_tokens,
                concurrency=self.concurrency,
                structured=self.provider in ("local", "openai", "azure_openai", "ollama"),
            )
            tuned = method.run(trial, draw)
            spent = meter.usage
            with ThreadPoolExecutor(self.concurrency or 8) as pool:
                answers = list(pool.map(tuned.answer, [row.inputs for row in problem.test]))
        if meter.unanswered:
            # The peers score a failed call as a wrong answer, which would count against them.
            raise ProviderError(
                f"{len(meter.unanswered)} calls of {method.label} got no reply. Run the command "
                f"again. The last error: {list(meter.unanswered.values())[-1]}"
            )
        shown = [dict(message) for message in tuned.render(problem.test[0].inputs)]
        return Transcript(messages=shown, replies=answers, usage=spent, verdict=tuned.verdict)

    @cached_property
    def _upstream(self) -> Upstream:
        if self.server:
            return openai_server(self.server, "none", self.name)
        if self.provider == "local":
            from burnish.models.local import serve

            server = serve(self.name)
            return openai_server(server.url, server.key, self.name)
        if self.provider == "openai":
            if "OPENAI_API_KEY" not in os.environ:
                raise InputError(f"{self.spec} needs a key. Set OPENAI_API_KEY.")
            url = os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1")
            return openai_server(url, os.environ["OPENAI_API_KEY"], self.name)
        return _litellm(f"{LITELLM_PROVIDERS.get(self.provider, self.provider)}/{self.name}")


def _litellm(model: str) -> Upstream:
    """Any other provider, translated by the library that the peers bring with them."""
    import litellm  # type: ignore[import-not-found]
    from openai import OpenAIError

    def send(request: Json) -> tuple[int, Json]:
        try:
            reply = litellm.completion(**request | {"model": model}, timeout=PATIENCE)
        except OpenAIError as error:
            status = getattr(error, "status_code", HTTPStatus.BAD_GATEWAY)
            return status, {"error": {"message": str(error)}}
        return HTTPStatus.OK, reply.model_dump()

    return send
