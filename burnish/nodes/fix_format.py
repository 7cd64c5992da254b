"""Fix the format: say what a reply must be, if many give no answer or an edit spoiled them."""

from contextlib import suppress

from burnish.programs.edits import EditError, add_rule
from burnish.prompts.formula import allowable_answers, plain_format
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft, as_main, from_edit
from burnish.state.prompt import Prompt
from burnish.state.search import Search, Update

MOST_LABELS_REPEATED = 20


def fix_format(state: Search, runtime: NodeRuntime) -> Update:
    """Propose a format rule before the input and after it. Needs no call to the optimizer."""
    best = state.best
    edit = runtime.edit_that_broke_the_format if state.stage == "refine" else None
    source = edit or best
    rule = _rule(source.prompt, state, runtime)
    places = {"a format rule after the input": True} if state.recipe.question_last else {}
    drafts = []
    for origin, after_input in (places | {"a format rule": False}).items() if rule else ():
        with suppress(EditError):
            prompts = as_main(best, add_rule(source.prompt, rule, after_input=after_input))
            if edit:
                mended = f"{edit.origin}, with {origin}"
                drafts.append(from_edit(edit, best, prompts, mended, edit.changes))
            else:
                drafts.append(Draft(best, prompts, origin))
    return runtime.propose(drafts)


def _rule(prompt: Prompt, state: Search, runtime: NodeRuntime) -> str:
    setup = state.setup
    labels = setup.labels or ()
    if len(labels) > MOST_LABELS_REPEATED and all(map(prompt.says, labels)):
        labels = ()
    if not prompt.is_english:
        return f"({' | '.join(labels)})" if labels else ""
    sentences = [setup.formula.answers or allowable_answers(labels)] if labels else []
    wants_more_than_an_answer = runtime.answer_format.stated and (
        runtime.answer_format.allows_reasoning or runtime.answer_format.wrapper != ("", "")
    )
    if not setup.answer_format and not wants_more_than_an_answer:
        sentences.append(setup.formula.format or plain_format(setup.metric))
    return " ".join(sentences)
