"""DSPy's MIPROv2 and GEPA at their `light` settings."""

# The peers are no dependency of the project, so their types are unknown here.
# mypy: disable-error-code="import-not-found, misc"

import os
import sys
from functools import partial
from typing import Any, Literal

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"

import dspy
from dspy.adapters.base import prompt_to_openai_messages
from dspy.utils.exceptions import AdapterParseError

from benchmarks.meter import PATIENCE
from benchmarks.trial import Inputs, Messages, Trial, Tuned
from burnish.state.example import Example

WRAPPER_TOKENS = 8
"""Extra room in a reply for the JSON that DSPy asks the model to put around its answer."""


class StructuredLM(dspy.LM):
    """DSPy looks a model's abilities up by its name, which the meter hides."""

    supports_response_schema = True

    @property
    def supported_params(self) -> set[str]:
        return {*super().supported_params, "response_format"}


def mipro(trial: Trial) -> Tuned:
    def metric(gold: Any, prediction: Any, trace: Any = None) -> float | bool:
        score = trial.problem.grade(prediction.answer, _row(trial, gold)).score
        # While it bootstraps, DSPy passes a trace and keeps any example whose score is truthy.
        return score if trace is None else score == 1

    program, examples, optimizer = _set_up(trial)
    tuner = dspy.MIPROv2(
        metric,
        auto="light",
        prompt_model=optimizer,
        seed=trial.seed,
        num_threads=trial.concurrency,
        max_errors=sys.maxsize,
    )
    return _serving(tuner.compile(program, trainset=examples))


def gepa(trial: Trial) -> Tuned:
    def metric(
        gold: Any, prediction: Any, trace: Any = None, name: Any = None, steps: Any = None
    ) -> Any:
        score, feedback = trial.problem.feedback(prediction.answer, _row(trial, gold))
        return dspy.Prediction(score=score, feedback=feedback)

    program, examples, optimizer = _set_up(trial)
    tuner = dspy.GEPA(
        metric,
        auto="light",
        reflection_lm=optimizer,
        seed=trial.seed,
        num_threads=trial.concurrency,
    )
    half = len(examples) // 2
    return _serving(tuner.compile(program, trainset=examples[:half], valset=examples[half:]))


def _set_up(trial: Trial) -> tuple[Any, list[Any], Any]:
    """The seed as a program, the rows as its examples, and the optimizer model."""
    problem = trial.problem
    connect = partial(
        StructuredLM if trial.structured else dspy.LM,
        api_base=trial.url,
        api_key="none",
        model_type="chat",
        cache=False,
        timeout=PATIENCE,
    )
    room = trial.reply_tokens and trial.reply_tokens + WRAPPER_TOKENS
    dspy.configure(
        lm=connect("openai/target", temperature=0, max_tokens=room),
        adapter=dspy.JSONAdapter() if trial.structured else dspy.XMLAdapter(),
    )
    names = problem.prompt.variables
    signature = dspy.Signature(f"{', '.join(names)} -> answer", problem.prose)
    if problem.labels and trial.structured:
        signature = signature.with_updated_fields("answer", type_=Literal[problem.labels])
    examples = [
        dspy.Example(**row.inputs, answer=row.answer).with_inputs(*names) for row in problem.train
    ]
    optimizer = connect("openai/optimizer", temperature=1, max_tokens=trial.optimizer_tokens)
    return dspy.Predict(signature), examples, optimizer


def _row(trial: Trial, example: Any) -> Example:
    """The row behind an example, which may accept more answers than the one that DSPy shows."""
    return next(row for row in trial.problem.train if row.inputs == example.inputs().toDict())


def _serving(program: Any) -> Tuned:
    def render(inputs: Inputs) -> Messages:
        prompt = dspy.settings.adapter.format(program.signature, program.demos, inputs)
        return list(prompt_to_openai_messages(prompt))

    def answer(inputs: Inputs) -> str:
        try:
            return str(program(**inputs).answer)
        except AdapterParseError as error:
            # The shared extraction gets its chance at a reply that DSPy cannot read.
            return str(error.lm_response)

    return Tuned(render, answer)
