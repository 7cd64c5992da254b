"""The examples stage: choose solved rows to show."""

from burnish.graphs.wiring import NEXT_STAGE, Wiring
from burnish.nodes.score import score
from burnish.nodes.select_examples import select_examples


def wire(wiring: Wiring) -> None:
    wiring.add(select_examples=select_examples, score_examples=score)
    wiring.chain("select_examples", "review_examples")
    wiring.review("review_examples", then="score_examples")
    wiring.chain("score_examples", NEXT_STAGE)
