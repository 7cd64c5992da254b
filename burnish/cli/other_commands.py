"""The commands that come before and after a search."""

from typing import Annotated

from typer import Argument, Context, Option

import burnish
from burnish.cli import options as o
from burnish.cli.evaluation import show_evaluation
from burnish.cli.history import show_history
from burnish.cli.screen import command
from burnish.cli.terminal import Status, Terminal


def init(
    context: Context,
    data: Annotated[str, Argument(metavar="DATA", help="A file of examples.")],
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="Where to write it. Never overwritten.")
    ] = "task.yaml",
    encoding: o.Encoding = None,
) -> None:
    """Write a commented task file for a file of examples."""
    terminal: Terminal = context.obj
    path = burnish.init(data, output, encoding)
    terminal.out.say(f"Wrote {path}. Put your prompt in it, and check the columns that it chose.")
    terminal.out.to_copy([("Then", command("optimize", path, "--model", "SPEC", "--dry-run"))])


def inspect(
    context: Context,
    folder: o.Folder,
    step: Annotated[int | None, Option(metavar="N", help="Default: the latest.")] = None,
    as_json: o.AsJson = False,
) -> None:
    """Show a run's timeline, and its candidates at one step."""
    terminal: Terminal = context.obj
    history = burnish.inspect(folder, step)
    if as_json:
        terminal.json(history.as_json())
    else:
        show_history(terminal.out, history, folder)


def evaluate(
    context: Context,
    source: Annotated[
        str, Argument(metavar="DIR_OR_PROMPT_FILE", help="A finished run, or a saved prompt.")
    ],
    data: o.Data,
    encoding: o.Encoding = None,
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
    max_rows: Annotated[
        int | None, Option(min=1, metavar="N", help="Sample this many rows. Default: 1,000.")
    ] = None,
    min_score: Annotated[
        float | None, Option(min=0, max=1, metavar="X", help="Exit with status 1 below this score.")
    ] = None,
    as_json: o.AsJson = False,
) -> Status:
    """Score a saved prompt on new data or another model."""
    terminal: Terminal = context.obj
    keys = o.task_keys(context)
    if max_rows:
        keys["max_rows"] = max_rows
    with terminal.working():
        evaluation = burnish.evaluate(source, on_progress=terminal.progressed, **keys)
    if as_json:
        terminal.json(evaluation.as_json())
    else:
        show_evaluation(terminal.out, evaluation)
    if min_score is not None and round(evaluation.score, 9) < min_score:
        terminal.complain("Failed:", f"{evaluation.score:g} is below --min-score {min_score:g}.")
        return Status.BELOW_MIN_SCORE
    return Status.FINISHED


def grade(
    context: Context,
    replies: Annotated[str, Argument(metavar="FILE", help="Rows with `reply` and `gold`.")],
    metric: o.Metric = None,
    as_json: o.AsJson = False,
) -> None:
    """Try a metric on recorded replies. Calls no model."""
    terminal: Terminal = context.obj
    with terminal.working():
        evaluation = burnish.grade(replies, metric or "auto")
    if as_json:
        terminal.json(evaluation.as_json())
    else:
        show_evaluation(terminal.out, evaluation)


def export(
    context: Context,
    folder: o.Folder,
    format: Annotated[
        str, Option(metavar="NAME", help="text, messages, langchain, source, diff or context.")
    ] = "text",
) -> None:
    """Print a finished run's prompt, exactly as it was scored."""
    terminal: Terminal = context.obj
    terminal.out.export(burnish.export(folder, format))


def report(context: Context, folder: o.Folder) -> None:
    """Rebuild a run's report.html, and print its path."""
    terminal: Terminal = context.obj
    terminal.out.verbatim(str(burnish.write_report(folder)))
