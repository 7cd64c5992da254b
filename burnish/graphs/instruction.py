"""The instruction stage: mutate, score, critique, synthesize. `refine` joins it at the critique."""

from typing import Literal

from burnish.graphs.wiring import Wiring
from burnish.nodes.advance import finish_round
from burnish.nodes.critique import critique
from burnish.nodes.mutate import mutate
from burnish.nodes.score import score
from burnish.nodes.synthesize import synthesize
from burnish.state.search import Search


def wire(wiring: Wiring) -> None:
    wiring.add(
        mutate=mutate,
        score_mutations=score,
        critique=critique,
        synthesize=synthesize,
        score_instruction=score,
        finish_round=finish_round,
    )
    wiring.chain("mutate", "score_mutations")
    wiring.branch("score_mutations", route_mutations)
    wiring.chain("critique", "synthesize", "review_instruction")
    wiring.review("review_instruction", then="score_instruction", rejected="synthesize")
    wiring.chain("score_instruction", "finish_round")
    wiring.branch("finish_round", route_round)


def route_mutations(state: Search) -> Literal["critique", "finish_round"]:
    return "critique" if state.recipe.refine_instruction else "finish_round"


def route_round(state: Search) -> Literal["mutate", "advance"]:
    again = state.stage == "instruction" and state.round < state.recipe.refine_rounds
    return "mutate" if again else "advance"
