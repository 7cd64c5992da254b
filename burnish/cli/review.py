"""Putting a proposal to a person: at the terminal, or as commands to run later."""

import os
import shlex
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from burnish.cli.passages import show_diff, show_prompt
from burnish.cli.screen import Screen, command, styled
from burnish.report.figures import percent
from burnish.state.errors import InputError

if TYPE_CHECKING:
    from burnish.state.review import Proposal

Decision = dict[str, str]

_TITLES = {
    "instruction": "a new instruction",
    "examples": "new examples",
    "finalist": "the finalist",
}
_SCORED = {"seed": "starting prompt", "parent": "parent", "proposal": "this one"}
_QUESTION = "[a]pprove, [e]dit, [r]eject, or decide [l]ater? "


def show_proposal(screen: Screen, proposal: Proposal) -> None:
    screen.heading(f"Review {_TITLES[proposal.kind]}", f"candidate {proposal.candidate}")
    scores = ", ".join(f"{_SCORED[of]} {percent(score)}" for of, score in proposal.scores.items())
    facts = [
        ("Origin", proposal.origin),
        ("Scores", scores and f"{scores}, on search rows"),
        ("Critique", proposal.critique),
        ("Changes", "to the starting prompt" if proposal.kind == "finalist" else "to its parent"),
    ]
    screen.facts([fact for fact in facts if fact[1]])
    screen.rule()
    show_diff(screen, proposal.diff)
    screen.rule()
    if proposal.problem:
        screen.say(proposal.problem, "bold red")


def show_choices(screen: Screen, proposal: Proposal, run: str) -> None:
    screen.heading("An edit replaces this text")
    screen.rule()
    show_prompt(screen, proposal.editable.rstrip("\n"))
    screen.rule()
    screen.heading("The run is waiting for a review")
    screen.to_copy(
        [
            ("Approve", command("resume", run, "--approve")),
            ("Edit", command("resume", run, "--edit", "FILE")),
            ("Reject", command("resume", run, "--reject", "REASON")),
        ]
    )


def ask_decision(screen: Screen, proposal: Proposal, last: Decision | None) -> Decision | None:
    """The reviewer's decision, or None for later. A refused edit is offered again as it was."""
    draft = last["text"] if proposal.problem and last and "text" in last else proposal.editable
    question = styled(_QUESTION, "bold")
    question.highlight_regex(r"\[\w\]", "cyan")
    try:
        while True:
            match screen.ask(question).casefold():
                case "a" | "approve":
                    return {"action": "approve"}
                case "r" | "reject":
                    return {"action": "reject", "reason": screen.ask("What is wrong with it? ")}
                case "e" | "edit":
                    if text := _edited(screen, draft):
                        return {"action": "edit", "text": text}
                case "l" | "later":
                    return None
    except EOFError:
        screen.gap()
        return None


def read_edit(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read the edit in {path}: {error}") from None


def _edited(screen: Screen, text: str) -> str | None:
    editor = os.environ.get("EDITOR") or os.environ.get("VISUAL") or "vi"
    with TemporaryDirectory() as folder:
        path = Path(folder, "proposal.txt")
        path.write_text(text.rstrip("\n") + "\n", encoding="utf-8")
        try:
            subprocess.run([*shlex.split(editor), path], check=True)
            edited = read_edit(path)
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            screen.say(f"The editor failed. Is EDITOR set to one? {error}", "red")
            return None
    if edited.strip() in ("", text.strip()):
        screen.say("Nothing was changed.", "yellow")
        return None
    return edited
