"""The `gepa` package on an app, through its own `LangChainAdapter`."""

# The peers are no dependency of the project, so their types are unknown here.
# mypy: disable-error-code="import-not-found, misc"

import json
from collections.abc import Sequence
from typing import Any

import gepa
from gepa.adapters.langchain_adapter import LangChainAdapter, make_reflection_lm

from benchmarks.app_task import AppTrial, Prompts, run_row
from benchmarks.task import Row

METRIC_CALLS = 400

Data = dict[str, Any]


def optimize(trial: AppTrial) -> tuple[Prompts, None]:
    task, models = trial.task, trial.models
    app = task.build(models.target)

    def roll_out(prompts: Prompts, example: Data) -> Data:
        return {"messages": run_row(app, prompts, example["input"])}

    def grade(example: Data, state: Data) -> tuple[float, str]:
        # The adapter would score a lost connection as a wrong answer.
        if "error" in state:
            raise state["error"]
        right = task.read(state["messages"]) == example["answer"]
        verdict = "correct" if right else "incorrect"
        return float(right), f"The answer is {verdict}. The correct one is {example['answer']}."

    half = len(task.train) // 2
    result = gepa.optimize(
        task.prompts,
        trainset=_examples(task.train[:half]),
        valset=_examples(task.train[half:]),
        adapter=LangChainAdapter(
            roll_out, grade, models.concurrency, reflective_record_fn=_record, show_progress=False
        ),
        reflection_lm=make_reflection_lm(models.optimizer),
        max_metric_calls=trial.options.get("metric_calls", METRIC_CALLS),
        seed=trial.seed,
    )
    return dict(result.best_candidate), None


def _examples(rows: Sequence[Row]) -> list[Data]:
    return [{"input": row.inputs["request"], "answer": row.label} for row in rows]


def _record(example: Data, state: Data, score: float, feedback: str) -> Data:
    """Show every node's reply and tool calls. By default it would see only the last text."""
    steps = []
    for reply in state["messages"]:
        calls = [{"name": call["name"], "args": call["args"]} for call in reply.tool_calls]
        steps.append(f"{reply.name or 'agent'}: {json.dumps(calls) if calls else reply.text}")
    return {"Inputs": example["input"], "Generated Outputs": "\n".join(steps), "Feedback": feedback}
