"""Recipes: settings over the same nodes and edges."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from burnish.state.value import Value

RecipeName = Literal["auto", "paper", "formula"]
Stage = Literal[
    "format",
    "formula",
    "shots",
    "examples",
    "refine",
    "instruction",
    "sequential",
    "reasoning",
    "framing",
]


class Recipe(Value):
    stages: tuple[Stage, ...]
    """The stages to run, in order."""
    skip: tuple[Stage, ...] = ()
    """Stages to leave out, for an ablation."""
    scoring: Literal["race", "full", "batch"]
    """Race candidates, score each on every development row, or ask several questions a call."""
    repeat: bool = False
    """Go round the stages again for as long as one of them gains."""
    max_prompt_tokens: PositiveInt = 4000
    """How many tokens a candidate may add to the starting prompt."""
    test_size: PositiveInt | None = None
    """Rows for the final comparison. Default: what the data and the budget allow."""
    dev_size: PositiveInt | None = None
    """Rows that candidates are compared on. Default: what the data and the budget allow."""
    train_size: PositiveInt | None = None
    """Rows that the search may use at all."""
    block_size: PositiveInt = 8
    """Rows in one leg of a race."""

    refine_rounds: NonNegativeInt = 1
    """Rounds of mutate, score, critique and synthesize."""
    mutate_rounds: NonNegativeInt = 1
    """Mutation calls in a round."""
    style_variations: int = Field(3, ge=1, le=40)
    """Thinking styles, and so mutations, in a call."""
    refine_instruction: bool = True
    """Whether critique and synthesis follow the mutations."""
    top_n: PositiveInt = 1
    """How many candidates go on to be critiqued."""
    mistakes_shown: PositiveInt = 8
    batch_size: PositiveInt = 5
    """Questions that share one scoring call."""
    max_batches: PositiveInt = 1
    min_correct_batches: PositiveInt = 1
    """Batch scoring stops at a miss, after this many flawless batches, or at `max_batches`."""

    few_shot_count: NonNegativeInt | None = None
    """Examples in the prompt; 0 is zero-shot. Default: several sizes compete."""
    question_last: bool = True
    """Whether a race's format fixes and small sets of examples ask the question after the input."""
    example_pool: PositiveInt = 25
    """Rows searched for wrong answers."""
    sequential_rounds: NonNegativeInt = 1
    synthetic_count: PositiveInt | None = None
    """Examples that one synthesis writes. Default: `few_shot_count`."""
    generate_reasoning: bool = True
    validate_examples: bool = True
    generate_intent: bool = True
    generate_persona: bool = True
    shot_draws: PositiveInt = 5
    """Random draws for each design of the few-shot study."""

    @field_validator("stages", "skip", mode="before")
    @classmethod
    def _split_at_commas(cls, names: object) -> object:
        return names.replace(",", " ").split() if isinstance(names, str) else names

    @property
    def order(self) -> list[Stage]:
        return [stage for stage in self.stages if stage not in self.skip]

    def with_settings(self, settings: Mapping[str, Any]) -> "Recipe":
        return Recipe.parse({**self.model_dump(), **settings})


RECIPES: dict[RecipeName, Recipe] = {
    "auto": Recipe(
        stages=(
            "format",
            "examples",
            "refine",
            "examples",
            "reasoning",
            "formula",
            "instruction",
            "framing",
            "sequential",
        ),
        scoring="race",
        repeat=True,
    ),
    "paper": Recipe(
        stages=("instruction", "examples", "sequential", "reasoning", "framing"),
        scoring="batch",
        refine_rounds=3,
        mutate_rounds=3,
        sequential_rounds=3,
        few_shot_count=5,
    ),
    "formula": Recipe(stages=("formula", "shots"), scoring="full"),
}
