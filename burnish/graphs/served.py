"""The graph for LangGraph Studio and LangGraph Server, whose callers are not its operator."""

import os
from collections.abc import Collection
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, computed_field, create_model, model_validator
from pydantic.json_schema import SkipJsonSchema

from burnish.graphs.adapter import NodeAdapter
from burnish.graphs.allowed import SERVED_CONTEXT, SERVED_KEYS, require_no_jinja2
from burnish.graphs.compiled import BurnishGraph
from burnish.graphs.main import assemble
from burnish.graphs.policy import OperatorPolicy
from burnish.runtime.context import Context
from burnish.runtime.factory import RuntimeFactory
from burnish.scoring.metrics import METRIC_NAMES
from burnish.state.result import Result
from burnish.state.task import Task

_Hidden = SkipJsonSchema[Any]


class ServedResult(Result):
    """A caller gets JSON, so what Python reads as a property has to be a key."""

    model_config = ConfigDict(extra="ignore")

    @model_validator(mode="after")
    def _holds_no_code(self) -> Self:
        """A caller can write a result into the state, and reading it back compiles its prompts."""
        require_no_jinja2([*self.returned.values(), *self.baseline.values()])
        return self

    @computed_field  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        return super().summary

    @computed_field  # type: ignore[prop-decorator]
    @property
    def messages(self) -> list[dict[str, Any]]:
        return super().messages

    @computed_field  # type: ignore[prop-decorator]
    @property
    def prompts(self) -> dict[str, Any]:
        return self.sources


def build_served_graph(policy: OperatorPolicy, **persistence: Any) -> BurnishGraph:
    """`persistence` is a `checkpointer` and a `store`, which LangGraph Server brings itself."""
    assembled = assemble(
        NodeAdapter(RuntimeFactory(), policy),
        input_schema=_input_form(policy),
        context_schema=_context_form(policy),
        **persistence,
    )
    return BurnishGraph.of(assembled, ServedResult)


def _input_form(policy: OperatorPolicy) -> type[Task]:
    """The input's schema. It only guides a caller, and the policy decides."""
    ceiling = "A hard cap on {}, of at most {:,}. Default: sized from the data."
    fields: dict[str, Any] = {
        "data": _field(str, "A file of examples, as a path within the server's data folder."),
        "template_format": _choice(("f-string", "mustache"), "The prompt's syntax."),
        "metric": _choice(METRIC_NAMES, "How a reply is graded.", default="auto"),
        "max_calls": _field(int, ceiling.format("model calls", policy.max_calls)),
        "max_tokens": _field(int, ceiling.format("tokens, read and written", policy.max_tokens)),
        "model": _choice(policy.models, "The model that the prompt is for.", policy.models[0]),
        "optimizer": _choice(policy.models, "The model that writes candidates. Default: `model`."),
        "judge": _choice(policy.models, "The model that applies the rubric. Default: `optimizer`."),
        "reference_model": _choice(policy.models, "The model that runs the starting prompt today."),
    }
    return create_model("Task", __base__=Task, **fields, **_hidden(Task, SERVED_KEYS))


def _context_form(policy: OperatorPolicy) -> type[Context]:
    fields: dict[str, Any] = {
        role: _choice(policy.models, f"Takes the place of the input's `{role}`.")
        for role in ("model", "optimizer", "judge", "reference_model")
    }
    return create_model("Context", __base__=Context, **fields, **_hidden(Context, SERVED_CONTEXT))


def _hidden(form: type[BaseModel], shown: Collection[str]) -> dict[str, Any]:
    """The fields that the policy refuses. They stay in the form, so that it can say so."""
    return {
        key: (_Hidden, field.default)
        for key, field in form.model_fields.items()
        if key not in shown
    }


def _field(kind: type, description: str) -> tuple[Any, Any]:
    return kind | None, Field(None, description=description)


def _choice(
    names: tuple[str, ...], description: str, default: str | None = None
) -> tuple[Any, Any]:
    options: list[Any] = [*names, *([] if default else [None])]
    return str | None, Field(default, description=description, json_schema_extra={"enum": options})


graph = build_served_graph(OperatorPolicy.from_environment(os.environ))
