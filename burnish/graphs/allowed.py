"""What an untrusted caller may set. A key that is added elsewhere is refused until it is listed."""

from collections.abc import Collection, Iterable

from pydantic import BaseModel

from burnish.scoring.metrics import METRIC_NAMES
from burnish.state.errors import InputError
from burnish.state.prompt import Prompt

PLAIN_KEYS = {
    *("description", "prompt", "template_format", "answer_format", "keep", "formula"),
    *("examples", "inputs", "answer", "threshold", "reasoning", "label_names"),
    *("metric", "fields", "rubric", "recipe", "seed", "goal", "margin"),
}
"""The task keys that name no file, model or code, and that cannot raise the spending."""
CAP_KEYS = {"max_calls", "max_tokens", "max_cost"}
FILE_KEYS = {"data", "test_data", "pinned"}
MODEL_KEYS = {"model", "optimizer", "judge", "reference_model"}

TOOL_KEYS = PLAIN_KEYS | CAP_KEYS | {"test_data", "pinned"}
SERVED_KEYS = {
    *PLAIN_KEYS,
    *CAP_KEYS,
    *FILE_KEYS,
    *MODEL_KEYS,
    *("encoding", "header", "sheet", "model_options", "optimizer_options"),
    *("settings", "review", "concurrency", "price", "reference_price"),
}
SERVED_CONTEXT = MODEL_KEYS | {"cap"}
SERVED_SETUP = {
    *SERVED_KEYS,
    *("run_id", "usable_rows", "answers_from", "labels", "endpoints", "recipe_name"),
    *("cap", "own_cap", "costs", "estimate", "notes"),
    *("pool_size", "dev_size", "test", "test_size", "test_reused"),
}
"""The fields of the state's `setup`, which a server's caller can edit."""


def require_only(allowed: Collection[str], given: BaseModel) -> None:
    """Refuse any other field that is not at its default."""
    for key, field in type(given).model_fields.items():
        if key not in allowed and getattr(given, key) != field.default:
            raise InputError(f"This server takes no '{key}'.")


def require_built_in(metric: str) -> None:
    if metric not in METRIC_NAMES:
        raise InputError(
            f"This server has no metric '{metric}'. Choose from: {', '.join(METRIC_NAMES)}."
        )


def require_no_jinja2(prompts: Iterable[Prompt]) -> None:
    if any(prompt.uses_jinja2 for prompt in prompts):
        raise InputError("This server takes no jinja2 template, because one is code.")
