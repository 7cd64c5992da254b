"""A user's app as a program: a graph, a function of several prompts, or a chain around one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.runnables import Runnable

from burnish.models.client import Client
from burnish.models.gateway import Gateway
from burnish.programs.app_client import AppClient, AppRequest, Built
from burnish.programs.attribution import is_unaffected, prompts_used
from burnish.state.candidate import ONLY_PROMPT, Prompts
from burnish.state.errors import InputError
from burnish.state.example import Example, RowId
from burnish.state.rollout import Rollout
from burnish.state.setup import Setup

Run = tuple[Prompts, Example]


@dataclass(frozen=True)
class AppProgram:
    build: Callable[[Prompts], Built]
    setup: Setup
    _traceable: set[str] = field(default_factory=set)

    def connect(self) -> Client:
        return AppClient(self.build, self.setup)

    def run(self, runs: Sequence[Run], gateway: Gateway) -> list[Rollout | None]:
        """Each row runs once first. Prompts that differ only where it never went share that run."""
        if any(prompt.retrieval for prompts, _ in runs for prompt in prompts.values()):
            raise InputError("A prompt that retrieves its examples needs a model, not a chain.")
        if all(len(prompts) == 1 for prompts, _ in runs):
            return self._send(runs, gateway)
        first: dict[RowId, int] = {}
        for at, (_, row) in enumerate(runs):
            first.setdefault(row.id, at)
        sent = self._send([runs[at] for at in first.values()], gateway)
        found = dict(zip(first.values(), sent, strict=True))
        self._traceable.update(prompts_used(each.steps for each in sent if each))
        for at, (prompts, row) in enumerate(runs):
            done, old = found[first[row.id]], runs[first[row.id]][0]
            is_whole = done and done.outcome == "complete"
            if done and is_whole and is_unaffected(done.steps, old, prompts, self._traceable):
                found[at] = done
        due = [at for at in range(len(runs)) if at not in found]
        found |= zip(due, self._send([runs[at] for at in due], gateway), strict=True)
        return [found[at] for at in range(len(runs))]

    def _send(self, runs: Sequence[Run], gateway: Gateway) -> list[Rollout | None]:
        # The metric decides which part of the app's output becomes the reply.
        requests = [
            AppRequest("model", (), sample=self.setup.metric, prompts=prompts, row=row)
            for prompts, row in runs
        ]
        return [reply.as_rollout() if reply else None for reply in gateway.send(requests)]


def build_app(app: Any, context: Mapping[str, Any], prompts: Prompts) -> Built:
    """Set an app's prompts: in a graph's context, or as a function's argument."""
    sources = {name: prompt.to_source() for name, prompt in prompts.items()}
    if isinstance(app, Runnable):
        return Built.of(app, {**context, **sources}, prompts)
    return Built.of(app(sources), context, prompts)


def build_chain(chain: Any, prompts: Prompts) -> Built:
    """Put the prompt before a Runnable, or call a function with its template."""
    template = prompts[ONLY_PROMPT].to_langchain(as_scored=True)
    built = template | chain if isinstance(chain, Runnable) else chain(template)
    return Built.of(built, {}, prompts)
