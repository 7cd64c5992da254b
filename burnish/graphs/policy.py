"""What an operator lets the callers of a server use: models, files and spending."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from pydantic import Field, PositiveInt, field_validator

from burnish.graphs.allowed import (
    FILE_KEYS,
    MODEL_KEYS,
    SERVED_CONTEXT,
    SERVED_KEYS,
    SERVED_SETUP,
    require_built_in,
    require_no_jinja2,
    require_only,
)
from burnish.models import local
from burnish.nodes.prepare import Start, prepare
from burnish.runtime.budget import DEFAULT_CAP, PLANNED_SHARE
from burnish.runtime.context import Context
from burnish.state.errors import InputError
from burnish.state.search import Search
from burnish.state.setup import Setup
from burnish.state.task import Task
from burnish.state.usage import Limits
from burnish.state.value import Value

EMBEDDED_MODEL = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"
MODEL_WITH_A_KEY = "openai:gpt-4o-mini"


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
        """The most that a run may spend. Not in dollars, since a caller can name the price."""
        return Limits(calls=self.max_calls, tokens=self.max_tokens)

    def prepare(self, task: Task, context: Context) -> Start:
        task = self._admitted(task, context)
        if not task.cap:
            # A cap also sets how much a search spends, so the ceiling is one only if it has to be.
            start = prepare(task, context, allow_jinja2=False)
            setup = start.state.setup
            cap = setup.cap.lowered_to(self.ceiling)
            if cap == setup.cap or cap.scaled(PLANNED_SHARE).allow(setup.estimate):
                return replace(start, state=start.state.but(setup=setup.but(cap=cap)))
        cap = self._within_ceiling(task.cap or DEFAULT_CAP.lowered_to(self.ceiling))
        capped = task.but(max_calls=cap.calls, max_tokens=cap.tokens)
        return prepare(capped, context, allow_jinja2=False)

    def check(self, state: Search, context: Context) -> Setup:
        setup = state.setup
        require_only(SERVED_SETUP, setup)
        self._check_context(context)
        for endpoint in setup.endpoints.values():
            self._require_model(endpoint.name)
        require_built_in(setup.metric)
        for candidate in state.candidates:
            require_no_jinja2(candidate.prompts.values())
        Task.parse({"concurrency": setup.concurrency})
        return setup.but(cap=self._within_ceiling(setup.cap))

    def _admitted(self, task: Task, context: Context) -> Task:
        require_only(SERVED_KEYS, task)
        self._check_context(context)
        require_built_in(task.metric)
        self._require_models(task)
        files = {key: self._confined(source) for key, source in task if key in FILE_KEYS}
        return task.but(model=task.model or self.models[0], **files)

    def _check_context(self, context: Context) -> None:
        require_only(SERVED_CONTEXT, context)
        self._require_models(context)

    def _require_models(self, given: Task | Context) -> None:
        for key, spec in given:
            if key in MODEL_KEYS and spec:
                self._require_model(spec)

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
        except OSError, RuntimeError, ValueError:
            pass
        # One message for every cause, so that it tells nothing of the files outside.
        raise InputError(
            f"There is no file {source!r} in this server's data folder. Give a path relative to "
            "that folder, or send what the file holds."
        )

    def _within_ceiling(self, cap: Limits) -> Limits:
        """The cap, with the ceiling for each measure that it leaves free."""
        if (cap.calls or 0) > self.max_calls or (cap.tokens or 0) > self.max_tokens:
            raise InputError(f"This server allows a run at most {self.ceiling}. Lower the cap.")
        return cap.lowered_to(self.ceiling)
