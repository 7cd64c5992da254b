"""The `burnish` command."""

import json
import sys
from typing import Annotated

import typer

import burnish
from burnish.cli import options as o
from burnish.state.errors import BurnishError, InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def burnish_command() -> None:
    """A better prompt, evidence that it is better, and a cost fixed in advance."""


@app.command()
def optimize(
    task: Annotated[str | None, typer.Argument()] = None,
    data: o.Data = None,
    test_data: o.TestData = None,
    prompt: o.Prompt = None,
    description: o.Description = None,
    inputs: o.Inputs = None,
    answer: o.Answer = None,
    metric: o.Metric = None,
    rubric: o.Rubric = None,
    model: o.Model = None,
    optimizer: o.Optimizer = None,
    judge: o.Judge = None,
    concurrency: o.Concurrency = None,
    recipe: o.Recipe = None,
    settings: o.Settings = None,
    seed: o.Seed = None,
    review: o.Review = None,
    max_calls: o.MaxCalls = None,
    max_tokens: o.MaxTokens = None,
    max_cost: o.MaxCost = None,
    price: o.Price = None,
    run: str | None = None,
    dry_run: bool = False,
    as_json: o.AsJson = False,
) -> None:
    """Search for a better prompt."""
    keys = dict(locals())
    for own in ("task", "settings", "dry_run", "as_json"):
        del keys[own]
    keys |= o.assigned(settings)
    if dry_run:
        print(json.dumps(burnish.plan(task, **keys).as_json(), indent=2))
        return
    result = burnish.optimize(task, **keys)
    print(json.dumps(result.as_json()) if as_json else f"{result.summary}\n\n{result.prompt.text}")
    raise typer.Exit(3 if result.proposal else 0)


def main() -> None:
    try:
        app(prog_name="burnish")
    except BurnishError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 4)
