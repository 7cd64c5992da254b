"""The `tool_calls` metric, which checks the tools that a model called and their arguments."""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from burnish.scoring import extract
from burnish.scoring.graders import quote, quote_some
from burnish.state.errors import InputError
from burnish.state.example import Example, Grade

_ARGUMENT_KEYS = ("args", "arguments")
_CALL_KEYS = {"name", "id", "call_id", "type", "index", "status", *_ARGUMENT_KEYS}
# JSON, `name(...)` and a bare name are attempts at a call. Other text is an answer in words.
_ATTEMPTED_CALL = re.compile(r"\s*+(?:[\[{`]|[\w.]*\w(?:\(|\s*\Z))", re.ASCII)


class Call(NamedTuple):
    name: str
    args: Any


@dataclass(frozen=True)
class OneOf:
    """The acceptable values of an argument. If "" is among them, it may be left out."""

    values: list[Any]


def same_calls(reply: str, gold: str, example: Example) -> Grade:
    """Score 1 if the reply makes exactly the gold's calls, in any order."""
    found, wanted = _reply_calls(reply), _expected_calls(gold)
    answer = json.dumps([call._asdict() for call in found], ensure_ascii=False)
    fault = _fault(found, wanted)
    return Grade(score=0 if fault else 1, answer=answer, reason=fault)


def gold_calls(gold: str) -> list[dict[str, Any]]:
    """Return one right reply to a gold answer, as each call's `name` and `args`."""
    return [{"name": name, "args": _first_choice(args)} for name, args in _expected_calls(gold)]


def read_gold(gold: str) -> list[Call] | None:
    """Return the calls that a gold answer asks for, or None if it is in no known shape."""
    if not _ATTEMPTED_CALL.match(gold):
        return []
    value = _loads(gold)
    if isinstance(value, dict) and "tool_calls" in value:
        value = value["tool_calls"] or []
    if isinstance(value, list):
        calls = [_named_call(each) or _bfcl_call(each) for each in value]
    else:
        calls = [_named_call(value)]
    return [call for call in calls if call] if all(calls) else None


def _expected_calls(gold: str) -> list[Call]:
    calls = read_gold(gold)
    if calls is None:
        raise InputError(
            'The tool_calls metric needs answers such as [{"name": "search", "args": {}}], '
            f"or [] for no call. It cannot read {quote(gold)}."
        )
    return calls


def _reply_calls(reply: str) -> list[Call]:
    items = _loads(reply)
    if not isinstance(items, list):
        return []
    if not all(isinstance(each, dict) and each.keys() >= {"name", "args"} for each in items):
        return []
    return [Call(str(each["name"]), each["args"]) for each in items]


def _loads(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None


def _named_call(item: Any) -> Call | None:
    """Read LangChain's, OpenAI's or Anthropic's form of a call."""
    match item:
        case {"function": dict(function)}:
            return _named_call(function)
        case {"type": "tool_use", "name": str(name), "input": dict(args)}:
            return Call(name, args)
        case {"name": str(name)} if item.keys() <= _CALL_KEYS:
            given = next((item[key] for key in _ARGUMENT_KEYS if key in item), None)
            parsed = _loads(given or "{}") if isinstance(given, str) else given
            return Call(name, parsed) if isinstance(parsed, dict) else None
    return None


def _bfcl_call(item: Any) -> Call | None:
    """Read the Berkeley Function Calling Leaderboard's `{name: {argument: [values]}}`."""
    if not isinstance(item, dict) or len(item) != 1:
        return None
    [(name, args)] = item.items()
    return Call(name, _with_choices(args)) if _lists_choices(args) else None


def _lists_choices(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(each, list) for each in value.values())


def _with_choices(value: Any) -> Any:
    if _lists_choices(value):
        return {key: OneOf(_with_choices(each) or [""]) for key, each in value.items()}
    return list(map(_with_choices, value)) if isinstance(value, list) else value


def _first_choice(value: Any) -> Any:
    """Replace each choice by its first value, and leave out an argument whose first is ""."""
    match value:
        case OneOf(values):
            return _first_choice(values[0])
        case dict():
            return {key: _first_choice(each) for key, each in value.items() if not _omitted(each)}
        case list():
            return list(map(_first_choice, value))
    return value


def _omitted(value: Any) -> bool:
    return isinstance(value, OneOf) and value.values[0] == ""


def _fault(found: list[Call], wanted: list[Call]) -> str:
    """Say what is wrong with the calls. Empty if nothing is."""
    if sorted(call.name for call in found) != sorted(call.name for call in wanted):
        return f"It called {_names(found)}, and should call {_names(wanted)}."
    for call, expected in _paired(found, wanted):
        if not isinstance(call.args, dict):
            return f"The arguments of {quote(call.name)} are not a JSON object."
        if keys := _wrong_keys(call.args, expected.args):
            right = json.dumps(_first_choice(expected.args), ensure_ascii=False)
            return (
                f"These arguments of {quote(call.name)} are wrong, missing or extra: "
                f"{quote_some(keys)}. Right ones are {quote(right)}."
            )
    return ""


def _names(calls: list[Call]) -> str:
    return quote_some(call.name for call in calls) or "no tool"


def _paired(found: list[Call], wanted: list[Call]) -> list[tuple[Call, Call]]:
    """Pair calls of the same name so that as many as possible match."""
    if len(found) < 2:
        return list(zip(found, wanted, strict=True))
    from scipy.optimize import linear_sum_assignment

    def cost(call: Call, expected: Call) -> float:
        return (
            not _matches(call.args, expected.args) if call.name == expected.name else float("inf")
        )

    rows, columns = linear_sum_assignment([[cost(call, each) for each in wanted] for call in found])
    return [(found[row], wanted[column]) for row, column in zip(rows, columns, strict=True)]


def _wrong_keys(found: dict[str, Any], wanted: dict[str, Any]) -> list[str]:
    return [key for key in wanted | found if not _matches(found.get(key), wanted.get(key))]


def _matches(found: Any, wanted: Any) -> bool:
    """Compare two values, type included. A null argument equals one that is left out."""
    match found, wanted:
        case None, OneOf(values):
            return "" in values or None in values
        case _, OneOf(values):
            return any(_matches(found, each) for each in values)
        case dict(), dict():
            return not _wrong_keys(found, wanted)
        case list(), list():
            return len(found) == len(wanted) and all(map(_matches, found, wanted, strict=True))
        case str(), str():
            return extract.normalize(found) == extract.normalize(wanted)
    return isinstance(found, bool) == isinstance(wanted, bool) and bool(found == wanted)
