"""The sequential stage: improve the examples, then the instruction, and again."""

from typing import Literal

from burnish.graphs.wiring import Wiring
from burnish.nodes.advance import finish_round
from burnish.nodes.critique import critique, critique_examples
from burnish.nodes.score import score
from burnish.nodes.synthesize import synthesize, synthesize_examples
from burnish.nodes.validate import validate
from burnish.state.search import Search


def wire(wiring: Wiring) -> None:
    wiring.add(
        critique_examples=critique_examples,
        synthesize_examples=synthesize_examples,
        validate_synthetic=validate,
        score_synthetic=score,
        critique_again=critique,
        synthesize_again=synthesize,
        score_again=score,
        finish_sequence=finish_round,
    )
    wiring.chain("critique_examples", "synthesize_examples")
    wiring.branch("synthesize_examples", route_synthetic)
    wiring.chain("validate_synthetic", "review_synthetic")
    wiring.review("review_synthetic", then="score_synthetic", rejected="synthesize_examples")
    wiring.chain("score_synthetic", "critique_again", "synthesize_again", "review_again")
    wiring.review("review_again", then="score_again", rejected="synthesize_again")
    wiring.chain("score_again", "finish_sequence")
    wiring.branch("finish_sequence", route_sequence)


def route_synthetic(state: Search) -> Literal["validate_synthetic", "review_synthetic"]:
    """The paper validates once, after the reasoning is written."""
    return "review_synthetic" if state.recipe.scoring == "batch" else "validate_synthetic"


def route_sequence(state: Search) -> Literal["critique_examples", "critique_again", "advance"]:
    if state.round >= state.recipe.sequential_rounds:
        return "advance"
    return "critique_examples" if state.setup.shows_examples else "critique_again"
