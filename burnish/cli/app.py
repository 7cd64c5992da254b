"""The `burnish` command: its help, and the exit status of everything that can happen."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

from typer import Context, Typer, TyperException

from burnish.cli.options import flag
from burnish.cli.other_commands import export, init, inspect, report
from burnish.cli.scoring_commands import compare, evaluate, grade
from burnish.cli.search_commands import fork, optimize, resume
from burnish.cli.terminal import Status, Terminal
from burnish.state.errors import BurnishError, InputError, MetricError

_EXAMPLES: dict[Callable[..., object], list[str]] = {
    init: ["init tickets.csv", "init tickets.xlsx --output routing.yaml"],
    optimize: [
        "optimize task.yaml --model openai:gpt-4o-mini --dry-run",
        "optimize task.yaml --model openai:gpt-4o-mini --max-cost 0.50",
        'optimize --data rows.csv --prompt "Is it spam?" --model ollama:phi4',
        "optimize task.yaml --recipe paper --set few_shot_count=3",
    ],
    resume: [
        "resume runs/first",
        "resume runs/first --max-calls 2000",
        'resume runs/first --reject "Too long. Keep to three sentences."',
    ],
    inspect: ["inspect runs/first", "inspect runs/first --step 2 --json"],
    fork: ["fork runs/first --step 2 --run runs/second --set few_shot_count=0"],
    evaluate: [
        "evaluate runs/first --data rows.csv --min-score 0.8",
        "evaluate prompt.txt --data rows.csv --model openai:gpt-4o-mini",
    ],
    compare: [
        "compare old.txt new.txt --data rows.csv --model openai:gpt-4o-mini",
        "compare runs/first --data rows.csv --model-b openai:gpt-4.1-nano",
    ],
    grade: ["grade replies.jsonl --metric number"],
    export: [
        "export runs/first > prompt.txt",
        "export runs/first --format langchain > prompt.json",
    ],
    report: ["report runs/first"],
}
_STATUSES = (
    "Exit status: 0 finished, 1 a check such as --min-score failed, 2 bad input, "
    "3 waiting for a review, 4 failed but can be resumed, 130 interrupted."
)


def _examples(lines: Sequence[str]) -> str:
    return "\n".join(["[bold]Examples[/]", *(f"burnish {line}" for line in lines)])


app = Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
    epilog=_examples([_EXAMPLES[init][0], *_EXAMPLES[optimize][:2]]) + f"\n\n{_STATUSES}",
)
for function, lines in _EXAMPLES.items():
    app.command(epilog=_examples(lines))(function)


@app.callback(invoke_without_command=True)
def overview(
    context: Context,
    version: Annotated[bool, flag("--version", "Print the version.")] = False,
) -> None:
    """A better prompt, evidence that it is better, and a cost fixed in advance."""
    if version:
        from importlib import metadata

        context.obj.out.say(f"burnish {metadata.version('burnish')}")
        context.exit()


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    terminal = Terminal()
    try:
        status = app(arguments or ["--help"], "burnish", standalone_mode=False, obj=terminal)
    except TyperException as error:
        usage = getattr(error, "ctx", None)
        help_command = f"{usage.command_path if usage else 'burnish'} --help"
        terminal.complain("Error:", error.format_message())
        terminal.err.say(f"See `{help_command}`.")
        return Status.BAD_INPUT
    except InputError as error:
        terminal.complain("Error:", str(error), resumable=isinstance(error, MetricError))
        return Status.BAD_INPUT
    except BurnishError as error:
        terminal.complain("Stopped:", str(error), resumable=True)
        return Status.RESUMABLE_FAILURE
    if status == Status.INTERRUPTED:
        terminal.complain("Interrupted.", "", resumable=True)
    return status or Status.FINISHED


def main() -> None:
    # Modules and rows last to the end, so searching them often for garbage only costs time.
    gc.set_threshold(50_000)
    # bm25s's unseen progress bars take a semaphore, which Ctrl-C would report as leaked.
    os.environ.setdefault("DISABLE_TQDM", "1")
    status = run(sys.argv[1:])
    if status == Status.INTERRUPTED:
        # An orderly exit would wait for threads that are blocked in a call. The run is already on
        # disk, and the embedded model's server ends when this process does.
        os._exit(status)
    sys.exit(status)
