"""Fix the format: say what the allowable answers are, where replies often give none."""

from contextlib import suppress

from burnish.programs.edits import EditError, add_rule
from burnish.prompts.formula import allowable_answers, plain_format
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft, as_main
from burnish.state.prompt import Prompt
from burnish.state.search import Search, Update

MOST_LABELS_REPEATED = 20


def fix_format(state: Search, runtime: NodeRuntime) -> Update:
    """Propose a format rule before the input and after it. Needs no call to the optimizer."""
    best = state.best
    rule = _rule(best.prompt, state, runtime)
    places = {"a format rule after the input": True} if state.recipe.question_last else {}
    drafts = []
    for origin, after_input in (places | {"a format rule": False}).items() if rule else ():
        with suppress(EditError):
            prompt = add_rule(best.prompt, rule, after_input=after_input)
            drafts.append(Draft(best, as_main(best, prompt), origin))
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
