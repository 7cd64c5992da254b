"""The keyword arguments of `burnish.optimize` and its kin, so that an editor can complete them.

Each is a key of the task file, and `Task` describes it. None leaves a key at its default.
"""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

from langchain_core.embeddings import Embeddings

from burnish.models.specs import Model
from burnish.state.recipe import Goal, RecipeName
from burnish.state.task import ReviewMode
from burnish.state.template import TemplateFormat

File = str | PathLike[str]
Rows = Any
"""A file, a list of dicts, a DataFrame or one split of a Hugging Face dataset."""


class CapKeys(TypedDict, total=False):
    max_calls: int | None
    max_tokens: int | None
    max_cost: float | None


class ResumeKeys(CapKeys, total=False):
    app: Any
    """`file.py:name`, `langgraph.json:graph`, a Runnable, or a function of the prompts."""
    model: Model | None
    optimizer: Model | None
    judge: Model | None
    reference_model: Model | None
    embeddings: Embeddings | None
    metric: str | Callable[..., Any] | None


class ModelKeys(ResumeKeys, total=False):
    model_options: Mapping[str, Any] | None
    optimizer_options: Mapping[str, Any] | None
    price: str | tuple[float, float] | None
    concurrency: int | None
    seed: int | None


class ForkKeys(ModelKeys, total=False):
    recipe: RecipeName | None
    settings: Mapping[str, Any] | None
    review: ReviewMode | None
    run: File | None


class EvaluateKeys(ModelKeys, total=False):
    description: str | None
    template_format: TemplateFormat | None
    prompts: str | Sequence[str] | Mapping[str, Any] | None
    app_context: Mapping[str, Any] | None
    output: str | None
    data: Rows
    examples: Rows
    pinned: Rows
    encoding: str | None
    header: bool | None
    sheet: str | None
    inputs: str | Sequence[str] | Mapping[str, Any] | None
    answer: str | int | Literal["none"] | None
    answer_pattern: str | None
    threshold: float | None
    label_names: Mapping[Any, str] | Sequence[str] | None
    fields: str | Sequence[str] | None
    rubric: str | None


class TaskKeys(ForkKeys, EvaluateKeys, total=False):
    prompt: Any
    """Text, a list of messages, or a LangChain template."""
    prompt_file: File | None
    test_data: Rows
    start_from: File | None
    reference_price: str | tuple[float, float] | None
    goal: Goal | None
    margin: float | None
    reasoning: str | None
    answer_format: str | None
    keep: str | Sequence[str] | None
    formula: Mapping[str, Any] | None
