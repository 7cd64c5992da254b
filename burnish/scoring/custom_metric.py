"""A user's own function as a metric."""

import inspect
import sys
from annotationlib import Format
from collections.abc import Callable, Mapping
from importlib.util import module_from_spec, spec_from_file_location
from numbers import Real
from pathlib import Path
from reprlib import repr as short_repr
from typing import Any

import numpy as np

from burnish.scoring import extract
from burnish.scoring.graders import Metric, best_over_answers, quote
from burnish.state.errors import InputError, MetricError
from burnish.state.example import Example, Grade
from burnish.state.value import suggest


def user_metric(function: Callable[..., Any]) -> Metric:
    """Wrap `function(reply, gold)` or `function(reply, gold, inputs)`. Its failures raise."""
    name = getattr(function, "__name__", type(function).__name__)
    takes_inputs = _takes_inputs(function, name)

    def grade(reply: str, gold: str, example: Example) -> Grade:
        row = f"on the row {quote(example.text)}"
        try:
            result = function(reply, gold, *([dict(example.texts)] if takes_inputs else []))
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            raise MetricError(f"The metric '{name}' failed {row}. {cause}") from error
        score, reason = _unpack(result)
        is_number = isinstance(score, Real | np.bool_)
        if not is_number or not 0 <= score <= 1:
            raise MetricError(
                f"The metric '{name}' returned {short_repr(result)} {row}. Return a score from "
                "0 to 1, a (score, reason) pair, or a dict with 'score' and 'reason'."
            )
        answer = extract.extract_text(reply)
        return Grade(score=float(score), answer=answer, reason=str(reason or ""))

    return best_over_answers(grade)


def import_function(spec: str) -> Callable[..., Any]:
    """Run the file of `file.py:function` and return that function."""
    file, _, name = spec.rpartition(":")
    path = Path(file).expanduser()
    module_spec = spec_from_file_location(f"burnish_metric_{path.stem}", path)
    if not (name.isidentifier() and module_spec and module_spec.loader):
        raise InputError(f"Write a metric of your own as file.py:function, not '{spec}'.")
    if not path.is_file():
        raise InputError(f"The metric's file '{file}' does not exist.")
    # Dataclasses in the file look their module up by name.
    module = sys.modules[module_spec.name] = module_from_spec(module_spec)
    try:
        module_spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise MetricError(f"The metric's file '{file}' failed to load. {cause}") from error
    functions: dict[str, Callable[..., Any]] = dict(inspect.getmembers(module, callable))
    if name not in functions:
        hint = suggest(name, functions) if functions else ""
        raise InputError(f"'{file}' has no function '{name}'. {hint}".strip())
    return functions[name]


def _takes_inputs(function: Callable[..., Any], name: str) -> bool:
    if inspect.iscoroutinefunction(function):
        raise MetricError(f"The metric '{name}' is async. Write it with a plain def.")
    # Its annotations may name types that are imported only for a type checker.
    signature = inspect.signature(function, annotation_format=Format.STRING)
    parameters = list(signature.parameters)
    if _accepts(signature, 2):
        # An optional third parameter is the user's own setting, unless it is named for the inputs.
        return parameters[2:3] == ["inputs"] and _accepts(signature, 3)
    if _accepts(signature, 3):
        return True
    raise MetricError(f"The metric '{name}' must take (reply, gold) or (reply, gold, inputs).")


def _accepts(signature: inspect.Signature, count: int) -> bool:
    try:
        signature.bind(*[None] * count)
    except TypeError:
        return False
    return True


def _unpack(result: Any) -> tuple[Any, Any]:
    match result:
        case Mapping():
            return result.get("score"), result.get("reason")
        case (score, str() | None as reason):
            return score, reason
    return result, None
