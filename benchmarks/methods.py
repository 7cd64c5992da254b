"""The methods to compare, and how one is named: `auto,skip=format+framing,max_tokens=9000`."""

import os
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any, Self

import yaml

import burnish
from benchmarks.meter import PATIENCE
from benchmarks.trial import Trial, Tuned, given
from burnish.nodes.question import question_last
from burnish.state.errors import InputError
from burnish.state.recipe import RECIPES
from burnish.state.value import suggest

FEW_SHOT_DRAWS = 3
CAPS = ("max_calls", "max_tokens")


def seed_prompt(trial: Trial) -> Tuned:
    return trial.serving(trial.problem.prompt)


def few_shot(trial: Trial) -> Tuned:
    rng = random.Random(f"{trial.seed} {trial.options['draw']}")
    rows = trial.problem.train
    examples = rng.sample(rows, min(trial.options.get("shots", 6), len(rows)))
    prompt = trial.problem.prompt.but(examples=tuple(examples))
    return trial.serving(question_last(prompt) if trial.options.get("question_last") else prompt)


def recipe(name: str, trial: Trial) -> Tuned:
    os.environ |= {"OPENAI_BASE_URL": trial.url, "OPENAI_API_KEY": "none"}
    caps = {key: value for key, value in trial.options.items() if key in CAPS}
    result = burnish.optimize(
        **trial.problem.task_keys(),
        **caps,
        **given(concurrency=trial.concurrency),
        model="openai:target",
        optimizer="openai:optimizer",
        model_options=given(max_tokens=trial.reply_tokens, timeout=PATIENCE),
        optimizer_options=given(max_tokens=trial.optimizer_tokens, timeout=PATIENCE),
        recipe=name,
        settings={key: value for key, value in trial.options.items() if key not in CAPS},
        seed=trial.seed,
        run=trial.folder,
        progress=False,
    )
    return trial.serving(result.prompt, result.verdict)


def peer(module: str, function: str, trial: Trial) -> Tuned:
    try:
        optimize: Callable[[Trial], Tuned] = getattr(import_module(module), function)
    except ImportError as error:
        raise InputError(f"{error}. Install benchmarks/requirements.txt.") from None
    return optimize(trial)


BASELINES: dict[str, tuple[Callable[[Trial], Tuned], set[str]]] = {
    "seed": (seed_prompt, set()),
    "few-shot": (few_shot, {"shots", "question_last"}),
    "mipro": (partial(peer, "benchmarks.peer_dspy", "mipro"), set()),
    "dspy-gepa": (partial(peer, "benchmarks.peer_dspy", "gepa"), set()),
    "gepa": (partial(peer, "benchmarks.peer_gepa", "optimize"), {"metric_calls"}),
}
"""Each with the options that it takes."""


@dataclass(frozen=True)
class Method:
    label: str
    name: str
    options: dict[str, Any]
    rows: int | None
    """How many of the training rows it is given. None is all of them."""

    @classmethod
    def parse(cls, label: str) -> Self:
        name, *pairs = label.split(",")
        texts = dict(pair.partition("=")[::2] for pair in pairs)
        options = {key: yaml.safe_load(text.replace("+", " ")) for key, text in texts.items()}
        rows = options.pop("rows", None)
        if name in RECIPES:
            RECIPES[name].with_settings({key: options[key] for key in options.keys() - CAPS})
        elif name not in BASELINES:
            raise InputError(f"Unknown method '{name}'. {suggest(name, [*BASELINES, *RECIPES])}")
        elif unknown := options.keys() - BASELINES[name][1]:
            raise InputError(f"{name} has no option '{min(unknown)}'.")
        return cls(label, name, options, rows)

    @property
    def draws(self) -> range:
        return range(FEW_SHOT_DRAWS if self.name == "few-shot" else 1)

    def run(self, trial: Trial, draw: int) -> Tuned:
        problem = trial.problem.but(train=trial.problem.train[: self.rows], test=())
        options = self.options | ({"draw": draw} if self.name == "few-shot" else {})
        optimize = BASELINES[self.name][0] if self.name in BASELINES else partial(recipe, self.name)
        return optimize(replace(trial, problem=problem, options=options))
