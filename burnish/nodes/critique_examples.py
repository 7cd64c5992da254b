"""Critique the examples: say what they fail to teach."""

from burnish.prompts import examples
from burnish.runtime.failures import examples_to_improve
from burnish.runtime.node_runtime import NodeRuntime
from burnish.state.search import Cause, Feedback, Search, Update


def critique_examples(state: Search, runtime: NodeRuntime) -> Update:
    """Ask the optimizer which cases the best prompt's examples leave out."""
    best, shown = state.best, examples_to_improve(state, runtime)
    ask = examples.critique(state.setup.description, best.prompt.editable_text, shown)
    reply = runtime.optimizer.ask(ask)
    if not reply:
        return {}
    rows = tuple(row.id for row in shown if row.id in runtime.pool)
    causes = (Cause(text=reply.weaknesses),)
    return {"feedback": [Feedback(parent=best.id, causes=causes, rows=rows)]}
