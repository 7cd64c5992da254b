"""The formula stage, one round for each step of forward selection, and the few-shot study."""

from typing import Literal

from burnish.graphs.wiring import NEXT_STAGE, Wiring
from burnish.nodes.formula import add_feature, fill_placeholders, try_features
from burnish.nodes.score import measure, score
from burnish.nodes.shots import adopt_shots, draw_shots
from burnish.state.search import Search


def wire(wiring: Wiring) -> None:
    wiring.add(
        fill_placeholders=fill_placeholders,
        score_base=score,
        try_features=try_features,
        score_features=score,
        add_feature=add_feature,
    )
    wiring.chain("fill_placeholders", "score_base", "try_features", "score_features", "add_feature")
    wiring.branch("add_feature", route_selection)

    wiring.add(draw_shots=draw_shots, score_shots=measure, adopt_shots=adopt_shots)
    wiring.chain("draw_shots", "score_shots", "adopt_shots", NEXT_STAGE)


def route_selection(state: Search) -> Literal["try_features", "advance"]:
    study = state.formula_study
    return "try_features" if set(study.offered) - set(study.selected) else "advance"
