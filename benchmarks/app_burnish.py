"""Burnish on an app, through its public API."""

from typing import Any

import burnish
from benchmarks.app_task import AppTrial, Prompts
from benchmarks.endpoint import TIMEOUT
from benchmarks.with_burnish import TASK_KEYS


def optimize(trial: AppTrial) -> tuple[Prompts, str | None]:
    task, models, settings = trial.task, trial.models, dict(trial.options)
    keys: dict[str, Any] = {key: settings.pop(key) for key in TASK_KEYS if key in settings}
    result = burnish.optimize(
        app=task.build(models.target),
        examples=[{**row.inputs, "label": row.label} for row in task.train],
        answer="label",
        optimizer=models.optimizer,
        optimizer_options={"timeout": TIMEOUT},
        concurrency=models.concurrency,
        settings=settings,
        seed=trial.seed,
        run=str(trial.folder / "run"),
        progress=False,
        **keys,
    )
    return result.prompts, result.verdict
