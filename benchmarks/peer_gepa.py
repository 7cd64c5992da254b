"""The `gepa` package, through an adapter that rewrites the seed prompt's instruction in place."""

# The peers are no dependency of the project, so their types are unknown here.
# mypy: disable-error-code="import-not-found, misc"

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import gepa

from benchmarks.trial import Trial, Tuned
from burnish.state.example import Example

DEFAULT_WORKERS = 10
"""As in GEPA's own default adapter, whose reflective records these also follow."""


class Adapter(gepa.GEPAAdapter):
    def __init__(self, trial: Trial) -> None:
        self.trial = trial

    def serving(self, candidate: dict[str, str]) -> Tuned:
        return self.trial.serving(self.trial.problem.prompt.but(**candidate))

    def evaluate(
        self, batch: list[Example], candidate: dict[str, str], capture_traces: bool = False
    ) -> Any:
        with ThreadPoolExecutor(self.trial.concurrency or DEFAULT_WORKERS) as pool:
            replies = list(pool.map(self.serving(candidate).answer, [row.inputs for row in batch]))
        scores, records = [], []
        for row, reply in zip(batch, replies, strict=True):
            score, feedback = self.trial.problem.feedback(reply, row)
            scores.append(score)
            records.append({"Inputs": row.text, "Generated Outputs": reply, "Feedback": feedback})
        return gepa.EvaluationBatch(replies, scores, records if capture_traces else None)

    def make_reflective_dataset(
        self, candidate: dict[str, str], eval_batch: Any, components_to_update: list[str]
    ) -> dict[str, Any]:
        return dict.fromkeys(components_to_update, eval_batch.trajectories)


def optimize(trial: Trial) -> Tuned:
    def reflect(request: str) -> str:
        messages = [{"role": "user", "content": request}]
        return trial.chat("optimizer", messages, max_tokens=trial.optimizer_tokens)

    rows, adapter = list(trial.problem.train), Adapter(trial)
    result = gepa.optimize(
        {"instruction": trial.problem.prompt.instruction},
        trainset=rows[: len(rows) // 2],
        valset=rows[len(rows) // 2 :],
        adapter=adapter,
        reflection_lm=reflect,
        max_metric_calls=trial.options.get("metric_calls", 600),
        seed=trial.seed,
    )
    return adapter.serving(result.best_candidate)
