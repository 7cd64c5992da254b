"""Intent: keywords that keep the model on the task."""

from burnish.prompts import instruction
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft, as_main
from burnish.runtime.rewording import with_rule
from burnish.state.search import Search, Update

MOST_KEYWORDS = 5


def intent(state: Search, runtime: NodeRuntime) -> Update:
    """Propose the best prompt with a line of keywords added."""
    best = state.best
    reply = runtime.optimizer.ask(instruction.intent(runtime.briefing(best)))
    if not reply or not any(reply.keywords):
        return {}
    keywords = ", ".join(dict.fromkeys(word.rstrip(".") for word in reply.keywords[:MOST_KEYWORDS]))
    line = f"This task calls for: {keywords}." if best.prompt.is_english else f"({keywords})"
    prompt = with_rule(best.prompt, line, runtime.guards)
    return runtime.propose([Draft(best, as_main(best, prompt), "task intent")])
