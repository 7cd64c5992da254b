"""What a run is about to do: the answer to `--dry-run`, and the first thing that a run prints."""

from typing import Any, Self

from burnish.state.app import AppSetup
from burnish.state.recipe import Stage
from burnish.state.search import Search
from burnish.state.setup import AnswerSource, Role
from burnish.state.usage import Limits, Usage
from burnish.state.value import Value


class Plan(Value):
    examples: int
    """Usable rows in the data."""
    inputs: list[str]
    answer: str | None
    answers_from: AnswerSource
    metric: str
    labels: list[str] | None
    models: dict[Role, str]
    recipe: str
    stages: list[Stage]
    search_examples: int
    test_examples: int
    estimate: Usage
    cap: Limits
    notes: list[str]
    prompts: dict[str, list[str]] = {}
    """An app's prompts, each with the nodes that are known to read it."""
    tools: list[str] = []
    """An app's tools, which really run."""
    output: str | None = None
    run: str | None = None

    @classmethod
    def of(cls, state: Search, run: str | None = None) -> Self:
        setup, app = state.setup, state.setup.app or AppSetup()
        return cls(
            examples=setup.usable_rows,
            inputs=list(setup.inputs.values()),
            answer=setup.answer,
            answers_from=setup.answers_from,
            metric=setup.metric,
            labels=None if setup.labels is None else list(setup.labels),
            models={role: endpoint.name for role, endpoint in setup.endpoints.items()},
            recipe=setup.recipe_name,
            stages=setup.recipe.order,
            search_examples=setup.pool_size,
            test_examples=setup.test_size,
            estimate=setup.estimate,
            cap=setup.cap,
            notes=list(setup.notes),
            prompts={name: list(nodes) for name, nodes in app.nodes.items()},
            tools=list(app.tools),
            output=app.output,
            run=run,
        )

    def as_json(self) -> dict[str, Any]:
        usage = self.estimate
        estimate = {"calls": usage.calls, "tokens": usage.tokens, "cost": usage.cost}
        return self.model_dump(mode="json") | {"estimate": estimate}
