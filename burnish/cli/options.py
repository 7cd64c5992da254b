"""The options that commands share. Their values go to the API as they are, which checks them."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

from typer import Argument, BadParameter, Context, Option

TASK, MODELS, SEARCH, SPENDING = "Task", "Models", "Search", "Spending"
_GROUPS = ("settings", "model_options", "optimizer_options", "app_context")


def flag(name: str, help: str) -> Any:
    return Option(name, metavar="", help=help)


def _option(panel: str, metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help, rich_help_panel=panel, show_default=False)


Folder = Annotated[str, Argument(metavar="DIR", help="A run folder.", show_default=False)]
NewFolder = Annotated[
    str | None, Option(metavar="DIR", help="The run's folder. Default: a new one in burnish-runs.")
]
AsJson = Annotated[bool, flag("--json", "Print one JSON object on standard output.")]

Data = Annotated[str | None, _option(TASK, "FILE", "Your rows: CSV, JSON, JSONL, Parquet or xlsx.")]
Encoding = Annotated[
    str | None, _option(TASK, "NAME", "The data's encoding, such as cp1252. Default: UTF-8.")
]
TestData = Annotated[
    str | None, _option(TASK, "FILE", "Your own test rows. Default: rows held out from --data.")
]
Pinned = Annotated[
    str | None, _option(TASK, "FILE", "Rows that must not break, with the same columns as --data.")
]
Prompt = Annotated[str | None, _option(TASK, "TEXT", "The starting prompt. {name} is a column.")]
PromptFile = Annotated[
    str | None, _option(TASK, "FILE", "The starting prompt as a file: text, jinja2, JSON and more.")
]
App = Annotated[
    str | None, _option(TASK, "FILE:NAME", "A whole app: file.py:name or langgraph.json:graph.")
]
Prompts = Annotated[
    str | None, _option(TASK, "A,B", "The app's context fields to optimize. Default: its prompts.")
]
Output = Annotated[str | None, _option(TASK, "KEY", "The part of the app's state that is graded.")]
StartFrom = Annotated[
    str | None, _option(TASK, "RUN", "Start from the prompt that this run returned.", "--from")
]
TemplateFormat = Annotated[
    str | None,
    _option(TASK, "NAME", "f-string, mustache or jinja2. Default: detected."),
]
Fields = Annotated[
    str | None, _option(TASK, "A,B", "The JSON fields to grade. Default: those of the answers.")
]
Description = Annotated[str | None, _option(TASK, "TEXT", "What the prompt is for.")]
Inputs = Annotated[str | None, _option(TASK, "A,B", "The columns that the model sees.")]
Answer = Annotated[str | None, _option(TASK, "COLUMN", "The column of right answers, or none.")]
Metric = Annotated[
    str | None,
    _option(
        TASK,
        "NAME",
        "auto, exact, choice, balanced_accuracy, macro_f1, number, contains, f1, set, json, "
        "tool_calls, judge, or file.py:function.",
    ),
]
Rubric = Annotated[str | None, _option(TASK, "TEXT", "What a good reply is like, for the judge.")]

Model = Annotated[
    str | None, _option(MODELS, "SPEC", "The model that the prompt is for, as provider:name.")
]
ModelB = Annotated[str | None, _option(MODELS, "SPEC", "The model for B. Default: --model.")]
Optimizer = Annotated[
    str | None, _option(MODELS, "SPEC", "The model that writes new prompts. Default: --model.")
]
Judge = Annotated[
    str | None, _option(MODELS, "SPEC", "The model that applies the rubric. Default: --optimizer.")
]
ReferenceModel = Annotated[
    str | None, _option(MODELS, "SPEC", "Today's model, if you are moving from it to --model.")
]
Concurrency = Annotated[int | None, _option(MODELS, "N", "The most calls at once. Default: 16.")]

Goal = Annotated[
    str | None,
    _option(
        SEARCH, "NAME", "accuracy (the default), or cost: the cheapest prompt that is as good."
    ),
]
Margin = Annotated[
    float | None, _option(SEARCH, "X", "The largest drop in score to accept. Default: 0.05.")
]
Recipe = Annotated[str | None, _option(SEARCH, "NAME", "auto (the default), paper or formula.")]
Assignments = Annotated[
    list[str] | None,
    _option(
        SEARCH,
        "KEY=VALUE",
        "A setting of the recipe, or an option such as model_options.max_tokens=16. Repeatable.",
        "--set",
    ),
]
Seed = Annotated[int | None, _option(SEARCH, "N", "The random seed. Default: 0.")]
Review = Annotated[
    str | None,
    _option(SEARCH, "WHEN", "Pause for your decision: never (the default), final or each."),
]

MaxCalls = Annotated[int | None, _option(SPENDING, "N", "A hard cap on model calls.")]
MaxTokens = Annotated[int | None, _option(SPENDING, "N", "A hard cap on tokens, in and out.")]
MaxCost = Annotated[float | None, _option(SPENDING, "USD", "A hard cap in dollars.")]
Price = Annotated[
    str | None, _option(SPENDING, "IN,OUT", "Dollars for a million input and output tokens.")
]
PriceB = Annotated[str | None, _option(SPENDING, "IN,OUT", "The price of --model-b.")]
ReferencePrice = Annotated[
    str | None, _option(SPENDING, "IN,OUT", "The price of --reference-model.")
]


def task_keys(context: Context) -> dict[str, Any]:
    """The options given that are keys of a task, with those that `--set` changes."""
    from burnish.state.task import Task

    given = context.params
    keys = {key: given[key] for key in Task.model_fields if given.get(key) is not None}
    return keys | _assigned(given.get("assignments") or ())


def _assigned(assignments: Sequence[str]) -> dict[str, Any]:
    keys: dict[str, dict[str, Any]] = {}
    for assignment in assignments:
        path, equals, text = assignment.partition("=")
        group, _, name = path.strip().rpartition(".")
        if not (equals and name) or group not in ("", *_GROUPS):
            raise BadParameter(
                f"{assignment!r} is not SETTING=VALUE, model_options.NAME=VALUE, "
                "optimizer_options.NAME=VALUE or app_context.NAME=VALUE.",
                param_hint="--set",
            )
        keys.setdefault(group or "settings", {})[name] = _value(text.strip(), group)
    return keys


def _value(text: str, group: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        is_list = "," in text and group != "app_context"
        return [part.strip() for part in text.split(",") if part.strip()] if is_list else text
