"""A run's timeline, and its candidates at one step. Nothing here reads the rows."""

from itertools import pairwise
from typing import TYPE_CHECKING

from burnish.cli.passages import show_diff, show_prompt
from burnish.cli.screen import Cell, Screen, command, score_cell, styled
from burnish.report.figures import points
from burnish.report.wording import spending, stage_phrase

if TYPE_CHECKING:
    from burnish.runs.history import History
    from burnish.state.candidate import Candidate

_HIGHLIGHT = "bold green"


def show_history(screen: Screen, history: History, run: str) -> None:
    from burnish.report.search import summaries

    state = history.state
    _show_timeline(screen, history)
    screen.heading(f"Candidates at step {history.step}", "scores on search rows; * is the best")
    screen.table(
        (_candidate_row(each.candidate, each.gain, state.best_id) for each in summaries(history)),
        header=["#", "From", "Score", "Rows", "Gain", "Status", "Origin"],
        align=">>>>><<",
    )
    for candidate in state.candidates:
        _show_candidate(screen, history, candidate)
    for feedback in state.feedback:
        screen.heading(f"Critique of candidate {feedback.parent}", "not yet acted on")
        screen.say(feedback.text)

    screen.gap()
    screen.facts([("Status", history.status.replace("_", " ")), ("Spent", spending(history.usage))])
    if history.status == "unfinished" and history.stop_cause:
        screen.facts([("Stopped", history.stop_cause)])
    if history.status != "finished":
        screen.to_copy([("Carry on", command("resume", run))])
    screen.to_copy([("Branch", command("fork", run, "--step", history.step, "--run", "NEW_DIR"))])


def _show_timeline(screen: Screen, history: History) -> None:
    screen.heading("Timeline", "> is the step shown below")
    rows = []
    for before, step in pairwise([history.steps[0], *history.steps]):
        shown = step.step == history.step
        cells = [
            f"{'> ' if shown else ''}{step.step}",
            stage_phrase(step.stage) if step.stage and step.stage != before.stage else "",
            step.node,
            str(step.candidates),
            str(step.best),
            score_cell(step.best_score),
            f"{step.tokens:,}",
        ]
        rows.append([styled(cell, _HIGHLIGHT if shown else "") for cell in cells])
    header = ["Step", "Stage", "Node", "Candidates", "Best", "Score", "Tokens"]
    screen.table(rows, header, align="><<>>>>")


def _candidate_row(candidate: Candidate, gain: float | None, best: int) -> list[Cell]:
    is_best = candidate.id == best
    cells = [
        f"{'* ' if is_best else ''}{candidate.id}",
        "" if candidate.parent is None else str(candidate.parent),
        score_cell(candidate.score),
        str(candidate.rows),
        "" if gain is None else points(gain),
        candidate.status,
        candidate.origin,
    ]
    return [styled(cell, _HIGHLIGHT if is_best else "") for cell in cells]


def _show_candidate(screen: Screen, history: History, candidate: Candidate) -> None:
    lineage = "" if candidate.parent is None else f", against candidate {candidate.parent}"
    screen.heading(f"Candidate {candidate.id}", candidate.origin + lineage)
    facts = [("Critique", candidate.critique), ("Lost", candidate.objection)]
    screen.facts([fact for fact in facts if fact[1]])
    if candidate.parent is None:
        for name, prompt in candidate.prompts.items():
            if len(candidate.prompts) > 1:
                screen.say(name, "bold")
            show_prompt(screen, prompt.text)
    else:
        show_diff(screen, history.diff(candidate))
