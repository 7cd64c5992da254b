"""A task's seed prompt and rows, fixed on first use so that every method meets the same ones."""

import functools
from pathlib import Path
from typing import Any, Self

from benchmarks.record import slug, write
from burnish.data.load import load_dataset
from burnish.data.split import count_distinct, split
from burnish.data.task_file import make_task, read_task_file
from burnish.scoring.metrics import choose_metric, find_labels, load_metric
from burnish.state.errors import InputError
from burnish.state.example import Example, Grade
from burnish.state.prompt import Prompt
from burnish.state.template import Message, slots
from burnish.state.value import Value

TASKS = Path(__file__).parent / "tasks"
GROUPS = {
    "tuning": ["snli", "bbh/hyperbaton", "bbii/taxonomy_animal"],
    "reporting": ["ethos", "commonsenseqa", "bbii/antonyms"],
}
"""Named before any run. The default recipe is tuned on the first group alone."""
ROWS = 100
"""To optimize on, and as many again to score on. A smaller data set is halved."""


class Problem(Value):
    name: str
    messages: tuple[Message, ...]
    metric: str
    labels: tuple[str, ...] | None
    train: tuple[Example, ...]
    test: tuple[Example, ...]

    @classmethod
    def frozen(cls, task: str, cache: Path) -> Self:
        """`task` is the path of a task file, or its name within the benchmark's own tasks."""
        is_path = task.endswith((".yaml", ".yml"))
        file, name = (Path(task), Path(task).stem) if is_path else (TASKS / f"{task}.yaml", task)
        path = cache / "tasks" / f"{slug(name)}.json"
        if not path.exists():
            write(path, cls._draw(name, file).model_dump_json(indent=1))
        return cls.model_validate_json(path.read_bytes())

    @classmethod
    def _draw(cls, name: str, file: Path) -> Self:
        task = make_task(read_task_file(file)[0])
        dataset = load_dataset(task)
        if not dataset.answer:
            raise InputError(f"{file} has no answers to score against.")
        answers = [row.answers for row in dataset.rows]
        metric = choose_metric(answers) if task.metric == "auto" else task.metric
        labels = find_labels(answers, metric)
        load_metric(metric, labels)
        distinct, own_test = count_distinct(dataset)
        rows = split(
            dataset,
            test_size=min(ROWS, own_test or distinct // 2),
            pool_size=ROWS,
            seed=0,
            classes=bool(labels),
            balanced=metric == "balanced_accuracy",
        )
        return cls(
            name=name,
            messages=tuple(dataset.messages),
            metric=metric,
            labels=labels,
            train=rows.pool,
            test=rows.test,
        )

    @property
    def prompt(self) -> Prompt:
        return Prompt.of(self.messages)

    @property
    def prose(self) -> str:
        """The seed without its variables and their captions, for a peer that lays those out."""
        instruction = self.prompt.instruction
        lines = [line for message in self.messages for line in message.content.splitlines()]
        plain = [line.format() for line in lines if not slots(line)]
        return "\n".join(
            line for line in plain if line in instruction or line.count(" ") > 2
        ).strip()

    def task_keys(self) -> dict[str, Any]:
        """The seed, the training rows and the metric, as `burnish.optimize` takes them."""
        answer = "gold answer"
        return {
            "prompt": [message.model_dump() for message in self.messages],
            "examples": [
                {**row.inputs, answer: list(row.answers) if row.answers[1:] else row.answer}
                for row in self.train
            ],
            "answer": answer,
            "metric": self.metric,
        }

    def grade(self, reply: str, row: Example) -> Grade:
        return _metric(self.metric, self.labels)(reply, row)

    def feedback(self, reply: str, row: Example) -> tuple[float, str]:
        """A score with the words that a reflective optimizer learns from."""
        grade = self.grade(reply, row)
        verdict = "The reply is right." if grade.score == 1 else "The reply is wrong."
        unreadable = "" if grade.legal else f" {grade.reason}"
        return grade.score, f"{verdict}{unreadable} The correct answer is '{row.answer}'."


_metric = functools.cache(load_metric)
