"""The settings of a search, and the moves that it is made of."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, field_validator

from burnish.state.value import Value

RecipeName = Literal["auto", "paper", "formula"]
Goal = Literal["accuracy", "cost"]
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
    "drop",
    "shorten",
]
Proposer = Literal[
    "fix_format",
    "critique",
    "prune",
    "mutate",
    "select_examples",
    "critique_examples",
    "reason",
    "intent",
    "persona",
    "formula",
    "shots",
]
EditStyle = Literal["rules", "guide", "question"]


class Move(Value):
    """One turn of the loop: a component proposes candidates, and they are scored."""

    stage: Stage
    proposer: Proposer

    @property
    def reviewed(self) -> bool:
        """Whether `review: each` pauses on its candidates, as on all syntheses and examples."""
        return self.proposer in ("critique", "select_examples", "critique_examples", "reason")


class Recipe(Value):
    stages: tuple[Stage, ...]
    """The stages to run, in order."""
    skip: tuple[Stage, ...] = ()
    """Stages to leave out, for an ablation."""
    scoring: Literal["race", "full", "batch", "cheapest"]
    """The selector: successive halving, every development row, several questions a call, or the
    cheapest candidate that is as good as the starting prompt."""
    repeat: bool = False
    """Whether to go round the stages a second time, and then for as long as one of them gains."""
    effort: PositiveInt | None = None
    """With no cap given, a run spends about as much as this many rows of the starting prompt."""
    length_price: NonNegativeFloat = 0.015
    """The gain in score that a race asks for doubling a call's cost."""
    max_prompt_tokens: PositiveInt = 4000
    """How many tokens a candidate may add to the starting prompt."""
    test_size: PositiveInt | None = None
    """Rows for the final test. Default: what the data and the budget allow."""
    dev_size: PositiveInt | None = None
    """The most rows that candidates are compared on. Default: what the budget allows."""
    train_size: PositiveInt | None = None
    """Rows that the search may use at all."""
    block_size: PositiveInt = 32
    """Rows in the first round of a race. Each later round doubles them."""

    refine_rounds: NonNegativeInt = 1
    """Rounds of the `refine` and `instruction` stages."""
    mutate_rounds: NonNegativeInt = 1
    """Mutation calls in a round."""
    style_variations: int = Field(3, ge=1, le=40)
    """Thinking styles, and so mutations, in a call."""
    refine_instruction: bool = True
    """Whether critique and synthesis run."""
    survey_failures: bool = True
    """Whether a critique scores more rows to find failures, and holds half of them back."""
    rewrite: bool = False
    """Whether synthesis rewrites a short prompt whole, in place of making small edits."""
    edit_styles: tuple[EditStyle, ...] = Field(("rules",), min_length=1)
    """The kinds of edit that compete in a brief prompt's first round. Others use the first."""
    top_n: PositiveInt = 1
    """How many candidates go on to be critiqued."""
    mistakes_shown: PositiveInt = 24
    """The most failures that a critique sees."""
    batch_size: PositiveInt = 5
    """Questions that share one scoring call."""
    max_batches: PositiveInt = 1
    min_correct_batches: PositiveInt = 1
    """Batch scoring stops at a miss, after this many flawless batches, or at `max_batches`."""

    drop_rounds: NonNegativeInt = 16
    """The most drops that the `drop` stage tries."""
    shorten_rounds: NonNegativeInt = 2
    """Rewordings that the `shorten` stage asks for."""
    tolerance: NonNegativeFloat = 0
    """How far below the starting prompt a cheaper candidate may score in the search."""
    large_test: bool = False
    """Whether the test gets half of the budget and most rows, as showing "as good" needs."""

    few_shot_count: NonNegativeInt | None = None
    """Examples in the prompt; 0 is zero-shot. Default: several sizes compete."""
    example_choice: Literal["sets", "mistakes"] = "sets"
    """Whether several sets of examples compete, or one is drawn from wrong answers."""
    retrieval: bool = False
    """Whether examples that are retrieved for each input compete too."""
    question_last: bool = True
    """Whether a question, or a fix to the answer format, is also tried after the input."""
    example_pool: PositiveInt = 25
    """Rows searched for wrong answers."""
    sequential_rounds: NonNegativeInt = 1
    synthetic_count: PositiveInt | None = None
    """Examples that one synthesis writes. Default: as many as are shown."""
    generate_reasoning: bool = True
    validate_examples: bool = True
    generate_intent: bool = True
    generate_persona: bool = True
    bare_base: bool = False
    """Whether formulas are built on a bare question, in place of the best prompt so far."""
    balanced_rows: bool = False
    """Whether each class has the same number of development and test rows."""
    shot_draws: PositiveInt = 5
    """Random draws for each design of the few-shot study."""

    @field_validator("stages", "skip", "edit_styles", mode="before")
    @classmethod
    def _split_at_commas(cls, names: object) -> object:
        return names.replace(",", " ").split() if isinstance(names, str) else names

    @property
    def order(self) -> list[Stage]:
        return [stage for stage in self.stages if stage not in self.skip]

    def with_settings(self, settings: Mapping[str, Any]) -> Recipe:
        return Recipe.parse({**self.model_dump(), **settings})
