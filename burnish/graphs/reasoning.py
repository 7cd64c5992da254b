"""The reasoning stage: explain the examples, and check the explanations."""

from burnish.graphs.wiring import NEXT_STAGE, Wiring
from burnish.nodes.reason import reason
from burnish.nodes.score import score
from burnish.nodes.validate import validate


def wire(wiring: Wiring) -> None:
    wiring.add(reason=reason, validate=validate, score_reasoning=score)
    wiring.chain("reason", "validate", "review_reasoning")
    wiring.review("review_reasoning", then="score_reasoning")
    wiring.chain("score_reasoning", NEXT_STAGE)
