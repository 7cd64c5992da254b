"""What the formula stage found: each feature's effect, the few-shot study and the baselines."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from burnish.cli.screen import Cell, Screen, score_cell, styled
from burnish.report.figures import percent, points

if TYPE_CHECKING:
    from burnish.state.formula import FormulaStudy, SelectionStep

_CHOSEN = "bold green"


def show_formula(screen: Screen, study: FormulaStudy) -> None:
    if study.path or study.left_out:
        screen.heading("Formula features", "effects in points on search rows; * was added")
        _show_effects(screen, study.path)
        added = [step.added for step in study.path if step.added]
        path = " -> ".join(["base", *added]) if added else "no feature was added"
        left_out = [("Left out", f"{name}: {why}") for name, why in study.left_out.items()]
        screen.facts([("Path", path), *left_out])
    if study.shots:
        _show_shots(screen, study)
    if study.baselines:
        _show_baselines(screen, study)


def _show_effects(screen: Screen, path: Sequence[SelectionStep]) -> None:
    if not path:
        return
    features = dict.fromkeys(trial.feature for step in path for trial in step.trials)
    screen.table(
        [
            ["starting from", *(percent(step.score) for step in path)],
            *([feature, *(_effect(step, feature) for step in path)] for feature in features),
        ],
        header=["Step", *map(str, range(1, len(path) + 1))],
        align="<" + ">" * len(path),
    )
    screen.gap()


def _effect(step: SelectionStep, feature: str) -> Cell:
    effect = next((points(trial.effect) for trial in step.trials if trial.feature == feature), "")
    return styled(f"* {effect}", _CHOSEN) if feature == step.added else effect


def _show_shots(screen: Screen, study: FormulaStudy) -> None:
    outcome = "* was adopted" if study.adopted_shots else "none was adopted"
    screen.heading("Sets of examples", f"on search rows; {outcome}")
    rows: list[list[Cell]] = [["no examples", score_cell(study.zero_shot), "", ""]]
    for design in study.shots:
        adopted = design.name == study.adopted_shots
        name = styled(f"{design.name} *", _CHOSEN) if adopted else design.name
        deviation = f"{100 * design.deviation:.1f}"
        rows.append([name, percent(design.mean), deviation, str(len(design.scores))])
    screen.table(rows, header=["Design", "Mean", "Deviation", "Draws"], align="<>>>")


def _show_baselines(screen: Screen, study: FormulaStudy) -> None:
    screen.heading("Baselines", "on held-out rows; the t-test over ten subsets decides nothing")
    rows = [["selected", score_cell(study.selected_score), "", _listed(study.selected)]]
    for each in study.baselines:
        p_value = "" if each.p_value is None else f"{each.p_value:.3f}"
        rows.append([each.name, percent(each.score), p_value, _listed(each.features)])
    screen.table(rows, header=["Formula", "Score", "p", "Features"], align="<>><")


def _listed(features: Sequence[str]) -> str:
    return ", ".join(features) or "none"
