"""What an operator lets the callers of a server use: models, files and spending."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, PositiveInt, field_validator

from burnish.models import local
from burnish.runtime.budget import DEFAULT_CAP
from burnish.runtime.context import Context
from burnish.scoring.metrics import METRIC_NAMES
from burnish.state.errors import InputError
from burnish.state.setup import Setup
from burnish.state.task import Task
from burnish.state.usage import Limits
from burnish.state.value import Value

EMBEDDED_MODEL = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"
MODEL_WITH_A_KEY = "openai:gpt-4o-mini"
NO_APPS = "This server runs no 'app', because an app is code."


class OperatorPolicy(Value):
    models: tuple[str, ...] = Field(alias="BURNISH_MODELS", min_length=1)
    """The first is the default."""
    folder: Path = Field(Path("examples"), alias="BURNISH_DATA")
    max_calls: PositiveInt = Field(5_000, alias="BURNISH_MAX_CALLS")
    max_tokens: PositiveInt = Field(2_000_000, alias="BURNISH_MAX_TOKENS")

    @field_validator("models", mode="before")
    @classmethod
    def _split_at_commas(cls, specs: str) -> list[str]:
        return [spec.strip() for spec in specs.split(",") if spec.strip()]

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        names = [field.alias or name for name, field in cls.model_fields.items()]
        settings = {name: environment[name] for name in names if environment.get(name)}
        # An image built from langgraph.json has no extras, so it cannot run the embedded model.
        models = [EMBEDDED_MODEL] if local.is_installed() else []
        if environment.get("OPENAI_API_KEY") or not models:
            models.append(MODEL_WITH_A_KEY)
        return cls.parse({"BURNISH_MODELS": ",".join(models)} | settings)

    @property
    def ceiling(self) -> Limits:
        """Not in dollars, because a caller can name the price."""
        return Limits(calls=self.max_calls, tokens=self.max_tokens)

    def admit(self, task: Task, context: Context) -> Task:
        if task.app or task.prompts or task.app_context or context.app is not None:
            raise InputError(NO_APPS)
        task = task.but(model=task.model or self.models[0])
        named = (
            task.model,
            task.optimizer,
            task.judge,
            task.reference_model,
            context.reference_model,
        )
        for spec in filter(None, (*named, context.model, context.optimizer, context.judge)):
            self._require_model(spec)
        _require_built_in(task.metric)
        if task.answer_pattern:
            # One slow regular expression would stop the whole process.
            raise InputError("This server takes no 'answer_pattern'. Send the answers themselves.")
        task = task.but(data=self._confined(task.data), test_data=self._confined(task.test_data))
        task = task.but(pinned=self._confined(task.pinned))
        if not task.cap and self.ceiling.lowered_to(DEFAULT_CAP) == DEFAULT_CAP:
            return task
        cap = self._within_ceiling(task.cap or DEFAULT_CAP.lowered_to(self.ceiling))
        return task.but(max_calls=cap.calls, max_tokens=cap.tokens)

    def check(self, setup: Setup) -> Setup:
        if setup.app:
            raise InputError(NO_APPS)
        for endpoint in setup.endpoints.values():
            self._require_model(endpoint.name)
        _require_built_in(setup.metric)
        Task.parse({"concurrency": setup.concurrency})
        cap = self._within_ceiling(setup.cap)
        return setup.but(cap=cap)

    def _require_model(self, spec: object) -> None:
        if spec not in self.models:
            raise InputError(
                f"This server does not offer the model '{spec}'. Choose from: "
                f"{', '.join(self.models)}. Its operator sets these in BURNISH_MODELS."
            )

    def _confined(self, source: Any) -> Any:
        """A file's real place, or inline rows as they are."""
        if not isinstance(source, str):
            return source
        folder = self.folder.resolve()
        try:
            path = (folder / source).resolve(strict=True)
            if path.is_relative_to(folder) and path.is_file():
                return str(path)
        except (OSError, RuntimeError, ValueError):
            pass
        # One message for every cause, so that it tells nothing of the files outside.
        raise InputError(
            f"There is no file {source!r} in this server's data folder. Give a path relative to "
            "that folder, or send the rows as 'examples'."
        )

    def _within_ceiling(self, cap: Limits) -> Limits:
        """The cap, with the ceiling for each measure that it leaves free."""
        if (cap.calls or 0) > self.max_calls or (cap.tokens or 0) > self.max_tokens:
            raise InputError(f"This server allows a run at most {self.ceiling}. Lower the cap.")
        return cap.lowered_to(self.ceiling)


def _require_built_in(metric: str) -> None:
    if metric not in METRIC_NAMES:
        raise InputError(
            f"This server has no metric '{metric}'. Choose from: {', '.join(METRIC_NAMES)}."
        )
