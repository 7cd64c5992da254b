"""Synthesize: answer a critique with small edits, or with a rewrite."""

from collections.abc import Iterator, Sequence

from burnish.programs.edits import instruction_of
from burnish.prompts import instruction
from burnish.prompts.briefing import Case
from burnish.recipes.stages import NEEDS, TYPICAL_GROWTH
from burnish.runtime.costs import tokens_in
from burnish.runtime.failures import cases_as_text
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft, as_main
from burnish.runtime.rewording import edited, is_short, rewritten
from burnish.state.candidate import Candidate, Change
from burnish.state.layout import asked_index
from burnish.state.recipe import EditStyle
from burnish.state.search import Cause, Feedback, Search, Update

LONGEST_BRIEF = 1000
"""A prompt of more tokens than this has its own guide, and needs only its rules mended."""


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
    """One draft for each style and each prompt, so that only one prompt changes at a time."""
    causes = [
        f"{cause.text} (in the prompt '{cause.prompt}')" if len(parent.prompts) > 1 else cause.text
        for cause in feedback.causes
    ]
    styles, briefing = _styles(parent, state, runtime), runtime.briefing(parent)
    asks = [instruction.edit(each, briefing, causes, cases, state.objections) for each in styles]
    for style, reply in zip(styles, runtime.optimizer.ask_all(asks), strict=True):
        edits = reply.edits if reply else ()
        changes = [_as_change(each, style, parent, feedback, runtime) for each in edits]
        for name in dict.fromkeys(change.prompt for change in changes):
            own = [change for change in changes if change.prompt == name]
            prompts, made = edited(parent, own, runtime.guards)
            if made:
                origin = _origin(style, len(made)) + (f" to '{name}'" if len(prompts) > 1 else "")
                yield Draft(parent, prompts, origin, feedback.rows, made, feedback.text)


def _styles(parent: Candidate, state: Search, runtime: NodeRuntime) -> Sequence[EditStyle]:
    """The styles to ask for. A brief prompt's first round has as many as can be raced."""
    recipe, prompt = state.recipe, parent.prompt
    first, *others = recipe.edit_styles
    is_brief = len(parent.prompts) == 1 and tokens_in(prompt.editable_text) <= LONGEST_BRIEF
    if state.has_tried("critique") or not is_brief:
        return [first]
    if not recipe.question_last or prompt.added_inputs or asked_index(prompt) is None:
        others = [each for each in others if each != "question"]
    row = runtime.longer_row(parent, TYPICAL_GROWTH)
    for_race = runtime.budget.for_search(row).scaled(NEEDS["critique"].share)
    first_round = row * min(recipe.block_size, state.setup.dev_size)
    affordable = for_race.times(state.setup.costs.optimizer + first_round)
    return [first, *(each for count, each in enumerate(others, 2) if count <= affordable)]


def _origin(style: EditStyle, edits: int) -> str:
    match style:
        case "rules":
            return "an edit" if edits == 1 else f"{edits} edits"
        case "guide":
            return "a guide"
        case "question":
            return "a closing question"


def _as_change(
    edit: instruction.Edit,
    style: EditStyle,
    parent: Candidate,
    feedback: Feedback,
    runtime: NodeRuntime,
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
        after_input=style == "question",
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
