"""Persona: who the model is told that it is."""

from burnish.programs.edits import EditError, prepend
from burnish.prompts import instruction
from burnish.runtime.node_runtime import NodeRuntime
from burnish.runtime.proposals import Draft, as_main
from burnish.state.search import Search, Update


def persona(state: Search, runtime: NodeRuntime) -> Update:
    """Propose the best prompt with an expert's description in front."""
    best = state.best
    reply = runtime.optimizer.ask(instruction.persona(runtime.briefing(best)))
    if not reply or not reply.persona:
        return {}
    try:
        prompt = prepend(best.prompt, runtime.guards.masked(reply.persona))
    except EditError:
        return {}
    return runtime.propose([Draft(best, as_main(best, prompt), "an expert persona")])
