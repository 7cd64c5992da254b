"""The methods to compare, and how one is named: `burnish,few_shot_count=0,max_tokens=90000`."""

from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from random import Random
from typing import Any, Self

import yaml

from benchmarks.trial import Trial, Tuned

Methods = dict[str, tuple[str, set[str] | None]]

# Each is imported on use, so that Burnish and its peers can have environments of their own.
METHODS: Methods = {
    "start": ("benchmarks.methods:starting_prompt", set()),
    "random": ("benchmarks.methods:random_examples", {"examples"}),
    "mipro": ("benchmarks.peer_dspy:optimize", set()),
    "gepa": ("benchmarks.peer_gepa:optimize", {"metric_calls"}),
    "burnish": ("benchmarks.with_burnish:optimize", None),
}
"""Each method's function and options. Burnish checks its own options."""


def starting_prompt(trial: Trial) -> Tuned:
    return Tuned(partial(trial.task.messages, instruction=trial.task.instruction))


def random_examples(trial: Trial) -> Tuned:
    task = trial.task
    examples = Random(trial.seed).sample(task.train, trial.options.get("examples", 8))
    return Tuned(partial(task.messages, instruction=task.instruction, examples=examples))


@dataclass(frozen=True)
class Method:
    label: str
    function: str
    options: dict[str, Any]

    @classmethod
    def parse(cls, label: str, methods: Methods = METHODS) -> Self:
        name, *pairs = label.split(",")
        if name not in methods:
            raise ValueError(f"Unknown method '{name}'. Choose from: {', '.join(methods)}.")
        texts = dict(pair.partition("=")[::2] for pair in pairs)
        options = {key: yaml.safe_load(text.replace("+", " ")) for key, text in texts.items()}
        function, known = methods[name]
        if known is not None and (unknown := options.keys() - known):
            raise ValueError(f"{name} has no option '{min(unknown)}'.")
        return cls(label, function, options)

    def run(self, trial: Trial) -> Tuned:
        tuned: Tuned = resolve_name(self.function)(trial)
        return tuned
