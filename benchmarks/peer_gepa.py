"""The `gepa` package, which rewrites the starting prompt's system message."""

# The peers are no dependency of the project, so their types are unknown here.
# mypy: disable-error-code="import-not-found, misc"

from functools import partial
from typing import Any

import gepa

from benchmarks.endpoint import Client
from benchmarks.task import Row, Task, read_label
from benchmarks.trial import Trial, Tuned

METRIC_CALLS = 800


class Adapter(gepa.GEPAAdapter):
    """Follows gepa's default adapter, with the benchmark's client and grader."""

    def __init__(self, task: Task, client: Client) -> None:
        self.task, self.client = task, client

    def evaluate(
        self, batch: list[Row], candidate: dict[str, str], capture_traces: bool = False
    ) -> Any:
        requests = [self.task.messages(row, candidate["instruction"]) for row in batch]
        answers = self.client.answer_all(requests, max_tokens=self.task.reply_tokens)
        replies = [answer.text for answer in answers]
        scores, records = [], []
        for row, reply in zip(batch, replies, strict=True):
            right = read_label(reply, self.task.labels) == row.label
            scores.append(float(right))
            verdict = "correct" if right else "incorrect"
            records.append(
                {
                    "Inputs": self.task.question(row),
                    "Generated Outputs": reply,
                    "Feedback": f"The response is {verdict}. The correct answer is '{row.label}'.",
                }
            )
        return gepa.EvaluationBatch(replies, scores, records if capture_traces else None)

    def make_reflective_dataset(
        self, candidate: dict[str, str], eval_batch: Any, components_to_update: list[str]
    ) -> dict[str, Any]:
        return dict.fromkeys(components_to_update, eval_batch.trajectories)


def optimize(trial: Trial) -> Tuned:
    task, client = trial.task, Client(trial.server)

    def reflect(request: str) -> str:
        return client.chat(trial.server.optimizer, [{"role": "user", "content": request}]).text

    half = len(task.train) // 2
    result = gepa.optimize(
        {"instruction": task.instruction},
        trainset=list(task.train[:half]),
        valset=list(task.train[half:]),
        adapter=Adapter(task, client),
        reflection_lm=reflect,
        max_metric_calls=trial.options.get("metric_calls", METRIC_CALLS),
        seed=trial.seed,
    )
    render = partial(task.messages, instruction=result.best_candidate["instruction"])
    return Tuned(render, client.calls, client.input_tokens + client.output_tokens)
