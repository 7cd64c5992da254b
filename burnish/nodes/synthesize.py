"""Synthesize: answer a critique with one small edit for each cause, or with a rewrite."""

from collections.abc import Iterator

from burnish.programs.edits import instruction_of
from burnish.prompts import instruction
from burnish.prompts.briefing import Case
from burnish.runtime.failures import cases_as_text
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft, as_main
from burnish.runtime.rewording import edited, is_short, rewritten
from burnish.state.candidate import Candidate, Change
from burnish.state.search import Cause, Feedback, Search, Update


def synthesize(state: Search, runtime: NodeRuntime) -> Update:
    """Propose a mended form of each candidate that was critiqued."""
    drafts: list[Draft] = []
    for feedback in state.feedback:
        parent = state.candidates[feedback.parent]
        results = runtime.results.of(parent.id)
        cases = [Case(runtime.pool[row], results[row]) for row in feedback.rows]
        is_whole = state.recipe.rewrite and len(parent.prompts) == 1 and is_short(parent.prompt)
        write = _rewrite if is_whole else _edit
        drafts += write(parent, feedback, cases_as_text(state, parent, cases), state, runtime)
    return runtime.propose(drafts)


def _edit(
    parent: Candidate, feedback: Feedback, cases: str, state: Search, runtime: NodeRuntime
) -> Iterator[Draft]:
    """One draft for each prompt that is edited, so that only one prompt changes at a time."""
    causes = [
        f"{cause.text} (in the prompt '{cause.prompt}')" if len(parent.prompts) > 1 else cause.text
        for cause in feedback.causes
    ]
    ask = instruction.edit(runtime.briefing(parent), causes, cases, state.objections)
    reply = runtime.optimizer.ask(ask)
    changes = [
        _as_change(each, parent, feedback, runtime) for each in (reply.edits if reply else ())
    ]
    for name in dict.fromkeys(change.prompt for change in changes):
        own = [change for change in changes if change.prompt == name]
        prompts, made = edited(parent, own, runtime.guards)
        if made:
            origin = "an edit" if len(made) == 1 else f"{len(made)} edits"
            origin += f" to '{name}'" if len(prompts) > 1 else ""
            yield Draft(parent, prompts, origin, feedback.rows, made, feedback.text)


def _as_change(
    edit: instruction.Edit, parent: Candidate, feedback: Feedback, runtime: NodeRuntime
) -> Change:
    cause = dict(enumerate(feedback.causes, 1)).get(edit.group, Cause(text=""))
    quoted = [name for name, each in parent.prompts.items() if edit.find and each.says(edit.find)]
    names = [edit.prompt, *quoted, cause.prompt, *parent.prompts]
    return Change(
        prompt=next(name for name in names if name in parent.prompts),
        find=edit.find,
        replace=edit.replace,
        cause=cause.text,
        answers=tuple(dict.fromkeys(runtime.pool[row].answer for row in cause.rows)),
    )


def _rewrite(
    parent: Candidate, feedback: Feedback, cases: str, state: Search, runtime: NodeRuntime
) -> Iterator[Draft]:
    causes = [cause.text for cause in feedback.causes]
    current = instruction_of(parent.prompt)
    ask = instruction.rewrite(runtime.briefing(parent), current, causes, cases, state.objections)
    if reply := runtime.optimizer.ask(ask):
        prompt = rewritten(parent.prompt, reply.instruction, runtime.guards)
        yield Draft(
            parent, as_main(parent, prompt), "a rewrite", feedback.rows, critique=feedback.text
        )
