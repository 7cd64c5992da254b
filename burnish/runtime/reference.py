"""Today's model, which runs the starting prompt when a run is for another model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from burnish.programs.single_prompt import SinglePrompt
from burnish.prompts.ask import clip
from burnish.runtime.evaluator import Evaluator
from burnish.runtime.optimizer import with_answers
from burnish.state.candidate import Prompts
from burnish.state.example import Example
from burnish.state.migration import Migration
from burnish.state.pinned import PinnedCase, passes
from burnish.state.result import Result
from burnish.state.results import RowResult
from burnish.state.setup import Setup

ROWS_A_TURN = 32
"""The two models take turns, so that a cap which ends the test early leaves whole pairs."""


@dataclass(frozen=True)
class Reference:
    baseline: Prompts
    evaluator: Evaluator
    """Runs prompts on the new model."""

    def label(self, rows: Sequence[Example], known: Sequence[Example]) -> list[Example]:
        """The rows that today's model answers in full, with its replies as their answers."""
        runs = [(self.baseline, row) for row in rows]
        rollouts = self._program.run(runs, self.evaluator.calls.gateway)
        answers = [each.text if each and each.outcome == "complete" else "" for each in rollouts]
        return with_answers(rows, [answer.strip() for answer in answers], known)

    def run(self, rows: Sequence[Example]) -> list[RowResult | None]:
        """The starting prompt's results on today's model."""
        today = replace(self.evaluator, program=self._program)
        return today.run([(self.baseline, row) for row in rows])

    def run_paired(
        self, prompts: Sequence[Prompts], rows: Sequence[Example]
    ) -> list[list[RowResult] | None]:
        """Each row's result today, then under these prompts on the new model. None if any lacks."""
        table: list[list[RowResult] | None] = []
        for start in range(0, len(rows), ROWS_A_TURN):
            turn = rows[start : start + ROWS_A_TURN]
            pairs = zip(self.run(turn), self.evaluator.run_paired(prompts, turn), strict=True)
            table += [[before, *after] if before and after else None for before, after in pairs]
        return table

    def objection(self, pinned: Sequence[PinnedCase]) -> str:
        """Why the move may not be made: a pinned case that holds today fails on the new model."""
        failing = [case.example for case in pinned if not (case.after and passes(case.after))]
        for row, today in zip(failing, self.run(failing), strict=True):
            if today is None or passes(today):
                return f"The move would not keep the pinned case {clip(row.text, 80)!r}."
        return ""

    @property
    def _program(self) -> SinglePrompt:
        setup = self.evaluator.setup
        return SinglePrompt(setup.endpoints["reference"], None, setup.concurrency, "reference")


def as_migration(result: Result, setup: Setup) -> Result:
    """The result, marked as a comparison of two models."""
    today, model = setup.endpoints["reference"], setup.endpoints["model"]
    migration = Migration(
        reference_model=today.name,
        model=model.name,
        margin=setup.margin,
        model_labelled=setup.answers_from == "model",
    )
    notes = result.notes
    if None in (today.price, model.price) and result.cost_ratio is None:
        notes += (
            "The two models' costs cannot be compared without --price and --reference-price.",
        )
    return result.but(migration=migration, notes=notes)
