"""The moves that make up each stage, and what each kind of move needs."""

from dataclasses import dataclass

from burnish.state.recipe import Move, Proposer, Recipe, Stage

TYPICAL_GROWTH = 100
"""Tokens that a proposal is expected to add."""


@dataclass(frozen=True)
class Needs:
    optimizer_calls: int
    candidates: int
    """About how many it proposes."""
    share: float = 0.3
    """The part of the remaining budget that a race among them may use."""
    examples: int = 0
    """About how many examples each of them shows. Zero if it changes only the wording."""
    fits_inner_prompts: bool = False
    """Whether it can work on a prompt whose reply is not the answer that is graded."""


NEEDS: dict[Proposer, Needs] = {
    "fix_format": Needs(0, candidates=2, share=0.15),
    "critique": Needs(2, candidates=1, fits_inner_prompts=True),
    "prune": Needs(0, candidates=1, share=0.15, fits_inner_prompts=True),
    "mutate": Needs(1, candidates=3),
    "select_examples": Needs(0, candidates=3, share=0.9, examples=16, fits_inner_prompts=True),
    "critique_examples": Needs(3, candidates=1, examples=5),
    "reason": Needs(2, candidates=1, examples=8),
    "intent": Needs(1, candidates=1),
    "persona": Needs(1, candidates=1),
    "formula": Needs(1, candidates=22),
    "shots": Needs(0, candidates=20, examples=4),
}


def agenda(recipe: Recipe) -> list[Move]:
    """The moves of one pass over the recipe's stages."""
    return [
        Move(stage=stage, proposer=proposer)
        for stage in recipe.order
        for proposer in _proposers(stage, recipe)
        if _is_switched_on(proposer, recipe)
    ]


def _proposers(stage: Stage, recipe: Recipe) -> tuple[Proposer, ...]:
    stages: dict[Stage, tuple[Proposer, ...]] = {
        "format": ("fix_format",),
        "refine": ("critique", "fix_format", "prune") * recipe.refine_rounds,
        "instruction": ("mutate", "critique") * recipe.refine_rounds,
        "examples": ("select_examples",),
        "sequential": ("critique_examples", "critique") * recipe.sequential_rounds,
        "reasoning": ("reason",),
        "framing": ("intent", "persona"),
        "formula": ("formula",),
        "shots": ("shots",),
        "drop": ("prune",) * recipe.drop_rounds,
        "shorten": ("mutate",) * recipe.shorten_rounds,
    }
    return stages[stage]


def _is_switched_on(proposer: Proposer, recipe: Recipe) -> bool:
    if NEEDS[proposer].examples and recipe.few_shot_count == 0:
        return False
    switches: dict[Proposer, bool] = {
        "critique": recipe.refine_instruction,
        "prune": recipe.refine_instruction,
        "mutate": recipe.mutate_rounds > 0,
        "reason": recipe.generate_reasoning,
        "intent": recipe.generate_intent,
        "persona": recipe.generate_persona,
    }
    return switches.get(proposer, True)
