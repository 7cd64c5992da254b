"""Burnish, through its public API."""

import os
from collections.abc import Callable
from typing import Any

from langchain_core.messages import convert_to_openai_messages

import burnish
from benchmarks.endpoint import TIMEOUT
from benchmarks.task import Messages, Row
from benchmarks.trial import Trial, Tuned

TASK_KEYS = ("recipe", "max_calls", "max_tokens")
"""Options other than these, `optimizer` and `reply_tokens` are the recipe's settings."""


def optimize(trial: Trial) -> Tuned:
    task, server, settings = trial.task, trial.server, dict(trial.options)
    os.environ |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": server.key}
    optimizer = settings.pop("optimizer", server.optimizer)
    keys: dict[str, Any] = {key: settings.pop(key) for key in TASK_KEYS if key in settings}
    if server.concurrency:
        keys["concurrency"] = server.concurrency
    # A recipe that asks the model to reason needs more room than a bare label.
    limit = {"max_tokens": settings.pop("reply_tokens", task.reply_tokens)}
    result = burnish.optimize(
        prompt=[
            {"role": "system", "content": task.instruction},
            {"role": "user", "content": task.template},
        ],
        examples=[{**row.inputs, "label": row.label} for row in task.train],
        answer="label",
        model=f"openai:{server.target}",
        optimizer=f"openai:{optimizer}",
        model_options={"timeout": TIMEOUT, **limit},
        optimizer_options={"timeout": TIMEOUT},
        settings=settings,
        seed=trial.seed,
        run=str(trial.folder / "run"),
        progress=False,
        **keys,
    )
    usage = result.usage
    return Tuned(renderer(result.prompt), usage.calls, usage.tokens, result.verdict, limit)


def renderer(prompt: burnish.Prompt) -> Callable[[Row], Messages]:
    template = prompt.to_langchain()

    def render(row: Row) -> Messages:
        return list(convert_to_openai_messages(template.invoke(row.inputs).to_messages()))

    return render
