"""DSPy's MIPROv2 at its `light` setting, with replies held to a JSON schema."""

# The peers are no dependency of the project, so their types are unknown here.
# mypy: disable-error-code="import-not-found, misc"

import os
import sys
from functools import partial
from typing import Any, Literal

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"

import dspy
from dspy.adapters.base import prompt_to_openai_messages

from benchmarks.endpoint import TIMEOUT
from benchmarks.task import Messages, Row, Task, read_label
from benchmarks.trial import Trial, Tuned

JSON_TOKENS = 8
"""Extra room in a reply for the JSON around the label."""
MOST_TYPED_LABELS = 10
"""DSPy repeats a typed field's labels after every input, which a long list makes too slow."""

_spent: list[int] = []
"""The tokens of each call. DSPy's own usage tracker loses the calls that its threads make."""


class StructuredLM(dspy.LM):
    """DSPy looks a model's abilities up by its name, and does not know this server's names."""

    supports_response_schema = True

    @property
    def supported_params(self) -> set[str]:
        return {*super().supported_params, "response_format"}

    def update_history(self, entry: dict[str, Any]) -> None:
        _spent.append(entry["usage"]["prompt_tokens"] + entry["usage"]["completion_tokens"])


def optimize(trial: Trial) -> Tuned:
    task, server = trial.task, trial.server
    connect = partial(
        StructuredLM,
        api_base=server.url,
        api_key=server.key,
        model_type="chat",
        cache=False,
        timeout=TIMEOUT,
    )
    room = task.reply_tokens + JSON_TOKENS
    adapter = dspy.JSONAdapter()
    target = connect(f"openai/{server.target}", temperature=0, max_tokens=room)
    dspy.configure(lm=target, adapter=adapter)

    def metric(gold: Any, prediction: Any, trace: Any = None) -> bool:
        return bool(read_label(prediction.label, task.labels) == gold.label)

    tuner = dspy.MIPROv2(
        metric,
        auto="light",
        prompt_model=connect(f"openai/{server.optimizer}", temperature=1),
        seed=trial.seed,
        num_threads=server.concurrency,
        max_errors=sys.maxsize,
    )
    examples = [
        dspy.Example(**row.inputs, label=row.label).with_inputs(*row.inputs) for row in task.train
    ]
    _spent.clear()
    best = tuner.compile(dspy.Predict(_signature(task)), trainset=examples)

    def render(row: Row) -> Messages:
        prompt = adapter.format(best.signature, best.demos, row.inputs)
        return list(prompt_to_openai_messages(prompt))

    request = {"max_tokens": room, "response_format": _response_format(task)}
    return Tuned(render, len(_spent), sum(_spent), request=request)


def _signature(task: Task) -> Any:
    signature = dspy.Signature(f"{', '.join(task.train[0].inputs)} -> label", task.instruction)
    if len(task.labels) > MOST_TYPED_LABELS:
        return signature
    return signature.with_updated_fields("label", type_=Literal[tuple(task.labels)])


def _response_format(task: Task) -> dict[str, Any]:
    """Return the schema that DSPy derives from the signature."""
    choices = {"enum": list(task.labels)} if len(task.labels) <= MOST_TYPED_LABELS else {}
    schema = {
        "type": "object",
        "properties": {"label": {"type": "string", **choices}},
        "required": ["label"],
        "additionalProperties": False,
    }
    return {"type": "json_schema", "json_schema": {"name": "Output", "schema": schema}}
