"""The commands that score without searching: evaluate, compare and grade."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

import burnish
from burnish.cli import options as o
from burnish.cli.evaluation import show_comparison, show_evaluation
from burnish.cli.screen import Screen
from burnish.cli.terminal import Status, Terminal

if TYPE_CHECKING:
    from burnish.state.evaluation import Scored


MaxRows = Annotated[
    int | None, Option(min=1, metavar="N", help="Sample this many rows. Default: 1,000.")
]


def evaluate(
    context: Context,
    source: Annotated[
        str | None,
        Argument(metavar="DIR_OR_PROMPT_FILE", help="A finished run, or a saved prompt."),
    ] = None,
    *,
    data: o.Data,
    app: o.App = None,
    output: o.Output = None,
    pinned: o.Pinned = None,
    encoding: o.Encoding = None,
    template_format: o.TemplateFormat = None,
    inputs: o.Inputs = None,
    answer: o.Answer = None,
    metric: o.Metric = None,
    fields: o.Fields = None,
    rubric: o.Rubric = None,
    model: o.Model = None,
    judge: o.Judge = None,
    concurrency: o.Concurrency = None,
    max_calls: o.MaxCalls = None,
    max_tokens: o.MaxTokens = None,
    max_cost: o.MaxCost = None,
    price: o.Price = None,
    max_rows: MaxRows = None,
    min_score: Annotated[
        float | None, Option(min=0, max=1, metavar="X", help="Exit with status 1 below this score.")
    ] = None,
    as_json: o.AsJson = False,
) -> Status:
    """Score a saved prompt on new data or another model."""
    terminal: Terminal = context.obj
    keys = _keys(context, "max_rows", "min_score")
    with terminal.working():
        evaluation = burnish.evaluate(source, on_progress=terminal.progressed, **keys)
    return _answer(terminal, evaluation, show_evaluation, as_json)


def compare(
    context: Context,
    a: Annotated[str, Argument(metavar="A", help="Today's prompt: a file, a run or text.")],
    b: Annotated[
        str | None,
        Argument(metavar="B", help="The new prompt. Optional if A is a run, or with --model-b."),
    ] = None,
    *,
    data: o.Data,
    app: o.App = None,
    output: o.Output = None,
    pinned: o.Pinned = None,
    encoding: o.Encoding = None,
    template_format: o.TemplateFormat = None,
    inputs: o.Inputs = None,
    answer: o.Answer = None,
    metric: o.Metric = None,
    fields: o.Fields = None,
    rubric: o.Rubric = None,
    model: o.Model = None,
    model_b: o.ModelB = None,
    judge: o.Judge = None,
    concurrency: o.Concurrency = None,
    max_calls: o.MaxCalls = None,
    max_tokens: o.MaxTokens = None,
    max_cost: o.MaxCost = None,
    price: o.Price = None,
    price_b: o.PriceB = None,
    max_rows: MaxRows = None,
    margin: Annotated[
        float | None, Option(metavar="X", help="Scores this close are equivalent. Default: 0.05.")
    ] = None,
    fail_if_worse: Annotated[
        bool, o.flag("--fail-if-worse", "Exit with status 1 if B is shown to be worse.")
    ] = False,
    html: Annotated[str | None, Option(metavar="FILE", help="Also write an HTML page.")] = None,
    as_json: o.AsJson = False,
) -> Status:
    """Compare two prompts, or one prompt on two models, on the same rows."""
    terminal: Terminal = context.obj
    keys = _keys(context, "model_b", "price_b", "max_rows", "margin", "fail_if_worse", "html")
    with terminal.working():
        comparison = burnish.compare(a, b, on_progress=terminal.progressed, **keys)
    return _answer(terminal, comparison, show_comparison, as_json)


def grade(
    context: Context,
    replies: Annotated[
        str, Argument(metavar="FILE", help="Rows with a `reply` and its right answer, `gold`.")
    ],
    metric: o.Metric = None,
    fields: o.Fields = None,
    as_json: o.AsJson = False,
) -> Status:
    """Try a metric on recorded replies. Calls no model."""
    terminal: Terminal = context.obj
    with terminal.working():
        evaluation = burnish.grade(replies, metric or "auto", fields=fields or ())
    return _answer(terminal, evaluation, show_evaluation, as_json)


def _keys(context: Context, *own: str) -> dict[str, Any]:
    """The task's keys, and those of the command's own options that were given."""
    given = {name: context.params[name] for name in own if context.params[name] is not None}
    return o.task_keys(context) | given


def _answer[Found: Scored](
    terminal: Terminal, found: Found, show: Callable[[Screen, Found], None], as_json: bool
) -> Status:
    if as_json:
        terminal.json(found.as_json())
    else:
        show(terminal.out, found)
    if found.passed:
        return Status.FINISHED
    terminal.complain("Failed:", " ".join(found.failures))
    return Status.GATE_FAILED
