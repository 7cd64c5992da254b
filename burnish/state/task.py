"""What a user asks for: the keys of a task file, which are also the graph's input."""

from typing import Any, Literal

from pydantic import Field, JsonValue, NonNegativeFloat, PositiveFloat, PositiveInt
from pydantic.json_schema import SkipJsonSchema

from burnish.state.endpoint import ModelOptions
from burnish.state.formula import FormulaTexts
from burnish.state.prompt import Prompt
from burnish.state.recipe import Goal, RecipeName
from burnish.state.template import Message, TemplateFormat
from burnish.state.usage import Limits
from burnish.state.value import Value

ReviewMode = Literal["never", "final", "each"]


class Task(Value):
    description: str = ""
    """What the prompt is for. This or `prompt` is required."""
    prompt: str | list[Message] | SkipJsonSchema[Prompt] = ""
    """The starting prompt: text, or messages. `{name}` stands for the column of that name."""
    prompt_file: str | None = None
    """The path of a file that holds the starting prompt, in place of `prompt`."""
    template_format: TemplateFormat | None = None
    """The prompt's syntax. Default: its own, or else the one whose variables name columns."""
    app: str | None = None
    """A whole app to optimize, as `file.py:name` or `langgraph.json:graph`."""
    prompts: list[str] | dict[str, str | list[Message] | SkipJsonSchema[Prompt]] | None = None
    """The fields of the app's context to optimize, or each prompt's name and starting text."""
    app_context: dict[str, JsonValue] = {}
    """Fixed values for the other fields of the app's context."""
    output: str | None = None
    """The key or dotted path of the app's final state that is graded."""
    data: str | None = None
    """The path of a file of examples."""
    examples: list[dict[str, Any]] | None = None
    """The examples themselves, in place of `data`."""
    test_data: str | list[dict[str, Any]] | None = None
    """Your own test set. Without one, some of the examples are held out."""
    pinned: str | list[dict[str, Any]] | None = None
    """Cases that must hold, with the columns of the data: a file, or the rows themselves."""
    encoding: str = "utf-8-sig"
    """The encoding of the data files."""
    header: bool | None = None
    """Whether a table starts with the names of its columns. Default: judged from its first rows."""
    sheet: str | None = None
    """The sheet to read, in a workbook that has several tables."""
    inputs: list[str] | dict[str, str | list[str]] | None = None
    """The input columns, or each variable's column or options. Default: the prompt's variables."""
    answer: str | None = None
    """The column of right answers, or `none`. Inferred when only one column can be meant."""
    answer_pattern: str | None = None
    """A regular expression whose group picks the answer out of a longer text."""
    threshold: float | None = None
    """Turns a graded answer into a class: 1 from this value up, and 0 below it."""
    reasoning: str | None = None
    """A column of worked solutions for examples to show. With `?` after it, it may be absent."""
    label_names: dict[str, str] = {}
    """A name for each coded answer."""
    metric: str = "auto"
    """auto, exact, choice, balanced_accuracy, macro_f1, number, contains, f1, set, json,
    tool_calls or judge."""
    fields: list[str] = []
    """The fields of a JSON reply that are graded. Default: those that the answers have."""
    rubric: str = ""
    """What a good reply looks like, for the judge metric."""
    answer_format: str = ""
    """How replies must be laid out. Every candidate says this word for word."""
    keep: list[str] = []
    """Passages of the prompt that must survive word for word."""
    formula: FormulaTexts = FormulaTexts()
    """Your own texts, features and baselines for the formula stage."""

    model: str | None = None
    """The model that the prompt is for, as `provider:name`."""
    optimizer: str | None = None
    """The model that writes candidates. Default: `model`."""
    judge: str | None = None
    """The model that applies the rubric. Default: `optimizer`."""
    reference_model: str | None = None
    """The model that runs the starting prompt today, if you are moving from it to `model`."""
    model_options: ModelOptions = ModelOptions()
    """Temperature, output limit and the like for `model`."""
    optimizer_options: ModelOptions = ModelOptions()
    """The same for `optimizer`."""

    goal: Goal = "accuracy"
    """With `cost`, the search looks for the cheapest prompt that is as good."""
    margin: float = Field(0.05, gt=0, lt=1)
    """How much lower a score may be and still count as as good: 0.05 is five points."""
    recipe: RecipeName = "auto"
    """Which search to run."""
    settings: dict[str, Any] = {}
    """Changes to the recipe's hyperparameters."""
    seed: int = 0
    """Seeds the splits and every random draw."""
    review: ReviewMode = "never"
    """When to pause for a person's decision."""
    concurrency: int = Field(32, ge=1, le=256)
    """The most calls in flight at once."""
    max_calls: PositiveInt | None = None
    """A hard cap on model calls."""
    max_tokens: PositiveInt | None = None
    """A hard cap on tokens, read and written."""
    max_cost: PositiveFloat | None = None
    """A hard cap in dollars."""
    price: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    """Dollars for a million input tokens and for a million output tokens."""
    reference_price: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    """The same for `reference_model`."""
    start_from: str | None = None
    """The folder of a finished run, whose returned prompt is the starting prompt."""
    run: str | None = None
    """The run folder, for `burnish optimize`."""

    @property
    def cap(self) -> Limits:
        return Limits(calls=self.max_calls, tokens=self.max_tokens, cost=self.max_cost)
