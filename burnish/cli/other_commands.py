"""The commands that come before and after a search."""

from typing import Annotated

from typer import Argument, Context, Option

import burnish
from burnish.cli import options as o
from burnish.cli.history import show_history
from burnish.cli.screen import command
from burnish.cli.terminal import Terminal


def init(
    context: Context,
    data: Annotated[str, Argument(metavar="DATA", help="A file of rows.")],
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="Where to write it. Never overwritten.")
    ] = "task.yaml",
    encoding: o.Encoding = None,
) -> None:
    """Write a commented task file for a file of rows."""
    terminal: Terminal = context.obj
    path = burnish.init(data, output, encoding)
    terminal.out.say(f"Wrote {path}. Put your prompt in it, and check the columns that it chose.")
    terminal.out.to_copy([("Then", command("optimize", path, "--model", "SPEC", "--dry-run"))])


def inspect(
    context: Context,
    folder: o.Folder,
    step: Annotated[
        int | None, Option(metavar="N", help="The step to show. Default: the latest.")
    ] = None,
    as_json: o.AsJson = False,
) -> None:
    """Show a run's timeline, and its candidates at one step."""
    terminal: Terminal = context.obj
    history = burnish.inspect(folder, step)
    if as_json:
        terminal.json(history.as_json())
    else:
        show_history(terminal.out, history, folder)


def export(
    context: Context,
    folder: o.Folder,
    format: Annotated[
        str,
        Option(
            metavar="NAME", help="text, messages, langchain, source, diff, context, python, pool."
        ),
    ] = "text",
) -> None:
    """Print a finished run's prompt, exactly as it was scored."""
    terminal: Terminal = context.obj
    terminal.out.export(burnish.export(folder, format))


def report(context: Context, folder: o.Folder) -> None:
    """Rebuild a run's report.html, and print its path."""
    terminal: Terminal = context.obj
    terminal.out.verbatim(str(burnish.write_report(folder)))
