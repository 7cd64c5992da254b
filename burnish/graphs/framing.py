"""The framing stage: task intent and an expert persona."""

from burnish.graphs.wiring import NEXT_STAGE, Wiring
from burnish.nodes.intent import intent
from burnish.nodes.persona import persona
from burnish.nodes.score import score


def wire(wiring: Wiring) -> None:
    wiring.add(intent=intent, score_intent=score, persona=persona, score_persona=score)
    wiring.chain("intent", "score_intent", "persona", "score_persona", NEXT_STAGE)
