"""The commands that run a search: optimize, resume and fork."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

import burnish
from burnish.cli import options as o
from burnish.cli.review import Decision, ask_decision, read_edit, show_choices, show_proposal
from burnish.cli.summary import show_summary
from burnish.cli.terminal import Status, Terminal
from burnish.report.wording import plan_facts
from burnish.state.errors import InputError

if TYPE_CHECKING:
    from burnish.state.result import Result


def optimize(
    context: Context,
    task: Annotated[
        str | None, Argument(metavar="TASK", help="A task file, whose keys the options override.")
    ] = None,
    data: o.Data = None,
    test_data: o.TestData = None,
    pinned: o.Pinned = None,
    encoding: o.Encoding = None,
    prompt: o.Prompt = None,
    prompt_file: o.PromptFile = None,
    app: o.App = None,
    prompts: o.Prompts = None,
    output: o.Output = None,
    start_from: o.StartFrom = None,
    template_format: o.TemplateFormat = None,
    description: o.Description = None,
    inputs: o.Inputs = None,
    answer: o.Answer = None,
    metric: o.Metric = None,
    fields: o.Fields = None,
    rubric: o.Rubric = None,
    model: o.Model = None,
    optimizer: o.Optimizer = None,
    judge: o.Judge = None,
    reference_model: o.ReferenceModel = None,
    concurrency: o.Concurrency = None,
    goal: o.Goal = None,
    margin: o.Margin = None,
    recipe: o.Recipe = None,
    assignments: o.Assignments = None,
    seed: o.Seed = None,
    review: o.Review = None,
    max_calls: o.MaxCalls = None,
    max_tokens: o.MaxTokens = None,
    max_cost: o.MaxCost = None,
    price: o.Price = None,
    reference_price: o.ReferencePrice = None,
    run: o.NewFolder = None,
    dry_run: Annotated[bool, o.flag("--dry-run", "Show the plan, and call no model.")] = False,
    as_json: o.AsJson = False,
) -> Status:
    """Search for a better prompt, then test it on rows that the search never saw."""
    terminal: Terminal = context.obj
    keys = o.task_keys(context)
    if not dry_run:
        return _see_through(terminal, partial(burnish.optimize, task, **keys), as_json)
    with terminal.working():
        plan = burnish.plan(task, **keys)
    if as_json:
        terminal.json(plan.as_json())
    else:
        terminal.out.facts(plan_facts(plan))
        terminal.out.gap()
        terminal.out.say("No model was called. Leave out --dry-run to start.")
    return Status.FINISHED


def resume(
    context: Context,
    folder: o.Folder,
    approve: Annotated[bool, o.flag("--approve", "Accept the proposed prompt.")] = False,
    reject: Annotated[
        str | None, Option(metavar="REASON", help="Reject it, and tell the optimizer why.")
    ] = None,
    edit: Annotated[
        Path | None, Option(metavar="FILE", help="Replace its text with this file's.")
    ] = None,
    max_calls: o.MaxCalls = None,
    max_tokens: o.MaxTokens = None,
    max_cost: o.MaxCost = None,
    as_json: o.AsJson = False,
) -> Status:
    """Carry on a run that stopped, or answer its review."""
    decision = _decision(approve, reject, edit)
    call = partial(burnish.resume, folder, decision, **o.task_keys(context))
    return _see_through(context.obj, call, as_json, decision)


def fork(
    context: Context,
    folder: o.Folder,
    step: Annotated[int, Option(metavar="N", help="The step to start from, as inspect lists it.")],
    metric: o.Metric = None,
    model: o.Model = None,
    optimizer: o.Optimizer = None,
    judge: o.Judge = None,
    concurrency: o.Concurrency = None,
    recipe: o.Recipe = None,
    assignments: o.Assignments = None,
    seed: o.Seed = None,
    review: o.Review = None,
    max_calls: o.MaxCalls = None,
    max_tokens: o.MaxTokens = None,
    max_cost: o.MaxCost = None,
    price: o.Price = None,
    run: o.NewFolder = None,
    as_json: o.AsJson = False,
) -> Status:
    """Start a new run from a step of another, reusing its saved replies."""
    call = partial(burnish.fork, folder, step, **o.task_keys(context))
    return _see_through(context.obj, call, as_json)


def _decision(approve: bool, reject: str | None, edit: Path | None) -> Decision | None:
    if approve + (reject is not None) + (edit is not None) > 1:
        raise InputError("Give only one of --approve, --reject and --edit.")
    if reject is not None:
        return {"action": "reject", "reason": reject}
    if edit is not None:
        return {"action": "edit", "text": read_edit(edit)}
    return {"action": "approve"} if approve else None


def _see_through(
    terminal: Terminal, call: Callable[..., Result], as_json: bool, last: Decision | None = None
) -> Status:
    """Run until the end, or until a review that nobody is here to answer."""
    screen = terminal.err if as_json else terminal.out
    while True:
        with terminal.working():
            result = call(progress=terminal)
        proposal, run = result.proposal, result.run or ""
        if proposal is None:
            break
        show_proposal(screen, proposal)
        last = ask_decision(screen, proposal, last) if terminal.can_ask and not as_json else None
        if last is None:
            show_choices(screen, proposal, run)
            break
        call = partial(burnish.resume, run, last)
    if as_json:
        terminal.json(result.as_json())
    elif proposal is None:
        show_summary(screen, result)
    return Status.AWAITING_REVIEW if proposal else Status.FINISHED
