"""Prepare: turn a task into the state that a search starts from. Calls no model."""

from dataclasses import dataclass, replace
from functools import partial
from uuid import uuid4

from burnish.data.dataset import Dataset
from burnish.data.later_split import LaterSplit
from burnish.data.pinned import with_earlier_cases
from burnish.data.split import count_distinct, shown_in, split
from burnish.models.specs import is_chain
from burnish.programs.edits import add_rule
from burnish.recipes.catalog import recipe_for
from burnish.recipes.selectors import asks_in_batches
from burnish.recipes.stages import agenda
from burnish.runtime.context import Context
from burnish.runtime.endpoints import choose_endpoints
from burnish.runtime.grading import choose_grading, stated_metric
from burnish.runtime.initial_setup import ROWS_SAMPLED, initial_setup
from burnish.runtime.record import Record, key_of_rows
from burnish.runtime.retrieval_plan import with_retrieval
from burnish.runtime.sizing import INVENTED_ROWS, Sizes, Sizing
from burnish.runtime.target import Target, load_target
from burnish.state.candidate import Candidate
from burnish.state.earlier import EarlierRun
from burnish.state.errors import InputError
from burnish.state.example import Rows
from burnish.state.formula import FEATURES
from burnish.state.prompt import Prompt
from burnish.state.recipe import Recipe
from burnish.state.search import Search
from burnish.state.setup import AnswerSource
from burnish.state.task import Task
from burnish.state.usage import Limits
from burnish.state.value import suggest

ROWS_AN_ANSWER = 5


@dataclass(frozen=True)
class Start:
    state: Search
    rows: Rows
    earlier: EarlierRun | None = None

    def save_rows(self, record: Record) -> None:
        record.save_rows(self.rows.pool)
        record.save_rows(self.rows.test)
        record.save_rows(self.rows.pinned)
        if self.earlier:
            # A copy of its own lets the next run do without the earlier folders.
            record.save_rows(self.earlier.searched)
            record.save_rows(self.earlier.tested)


def prepare(
    task: Task,
    context: Context,
    dataset: Dataset | None = None,
    earlier: EarlierRun | None = None,
    *,
    allow_jinja2: bool = True,
) -> Start:
    """Read the data, choose the metric, size the run and split the rows."""
    if task.start_from and not earlier:
        raise InputError("A graph reads no run folder. Give 'start_from' to `burnish.optimize`.")
    task = task.but(metric=stated_metric(task, context))
    endpoints = choose_endpoints(task, context, judged=task.metric == "judge")
    target = load_target(task, context, dataset, allow_jinja2=allow_jinja2)
    prompts, dataset = _starting_prompts(task, target), target.dataset
    if earlier and earlier.pinned and task.pinned is None:
        dataset = with_earlier_cases(dataset, earlier.pinned)
    later = LaterSplit(dataset, earlier) if earlier else None
    grading = choose_grading(task, context, dataset)
    recipe = recipe_for(task, grading.metric)
    if target.app or is_chain(context.model):
        _check_app(target, recipe, grading.answers_from)
        # There is no telling whether this is the code that gave an earlier run's replies.
        endpoints["model"] = endpoints["model"].but(edition=uuid4().hex[:8])
    _check_formula_baselines(task)

    target = replace(target, prompts=prompts, dataset=dataset)
    setup = initial_setup(task, target, grading, endpoints, searched=True)
    cap = setup.cap if setup.own_cap else Limits()
    distinct, own_test = count_distinct(dataset) if dataset.rows else (INVENTED_ROWS, 0)
    sizes = Sizing(recipe, setup.costs, endpoints, cap).sizes(distinct, own_test)
    shown = "\n\n".join(prompt.text for prompt in prompts.values())
    rows = _split(task, dataset, sizes, recipe, grading.metric, bool(grading.labels), later, shown)
    notes = list(dataset.notes)
    if own_test and own_test > len(rows.test):
        notes.append(f"The comparison uses {len(rows.test):,} of your {own_test:,} test rows.")
    setup = setup.but(
        estimate=sizes.estimate,
        pool_size=len(rows.pool),
        dev_size=sizes.dev,
        test=key_of_rows(rows.test),
        test_size=len(rows.test),
        pinned=key_of_rows(dataset.pinned) if dataset.pinned else "",
        notes=tuple(notes),
    )
    setup = with_retrieval(setup, prompts, rows.pool, context)
    baseline = Candidate(id=0, prompts=prompts, status="adopted")
    state = Search(
        setup=setup, pool=key_of_rows(rows.pool), candidates=[baseline], agenda=agenda(recipe)
    )
    start = Start(state, rows.but(pinned=dataset.pinned))
    return _carried_on(start, later) if later else start


def _carried_on(start: Start, later: LaterSplit) -> Start:
    """The start, with what the earlier runs searched on, tested on and learned from."""
    state, earlier = start.state, later.earlier
    setup = state.setup.but(
        earlier_searched=key_of_rows(earlier.searched),
        earlier_tested=key_of_rows(earlier.tested),
        test_reused=any(map(later.was_tested, start.rows.test)),
        dev_size=min(state.setup.dev_size, len(start.rows.pool)),
        notes=(*state.setup.notes, *later.notes(start.rows)),
    )
    baseline = state.baseline.but(learned_from=earlier.learned_from)
    return Start(state.but(setup=setup, candidates=[baseline]), start.rows, earlier)


def _starting_prompts(task: Task, target: Target) -> dict[str, Prompt]:
    prompts = target.prompts
    if task.answer_format and len(prompts) == 1:
        [(name, prompt)] = prompts.items()
        if not prompt.says(task.answer_format):
            prompts = {name: add_rule(prompt, task.answer_format)}
    for key, passages in (("keep", task.keep), ("answer_format", [task.answer_format])):
        for passage in passages:
            if not any(prompt.says(passage) for prompt in prompts.values()):
                raise InputError(f"The `{key}` passage {passage!r} is not in the prompt.")
    return prompts


def _check_app(target: Target, recipe: Recipe, answers_from: AnswerSource) -> None:
    """Refuse what needs a prompt that can be sent to a model by itself."""
    if asks_in_batches(recipe) or recipe.example_choice == "mistakes":
        raise InputError("A chain takes one input a call. Use the auto or the formula recipe.")
    if len(target.prompts) > 1 and recipe.bare_base:
        raise InputError("This recipe builds one prompt. Name one with --prompts.")
    if target.app and answers_from == "model":
        raise InputError("An app needs right answers, a --rubric or a metric of your own.")


def _split(
    task: Task,
    dataset: Dataset,
    sizes: Sizes,
    recipe: Recipe,
    metric: str,
    has_classes: bool,
    later: LaterSplit | None,
    shown: str,
) -> Rows:
    """Divide the rows. One that is in the text `shown` is never a test row."""
    if not dataset.rows:
        return Rows(pool=(), test=())
    draw = partial(
        split,
        seed=task.seed,
        classes=has_classes or _answers_recur(dataset),
        balanced=has_classes and (metric == "balanced_accuracy" or recipe.balanced_rows),
    )
    divide = partial(later.split, draw) if later else partial(draw, dataset)
    return divide(test_size=sizes.test, pool_size=sizes.pool, never_test=shown_in(shown))


def _answers_recur(dataset: Dataset) -> bool:
    """Whether the answers are few enough, as records often are, to share out like classes."""
    answers = [row.answers for row in dataset.rows[:ROWS_SAMPLED]]
    return len(set(answers)) <= len(answers) / ROWS_AN_ANSWER


def _check_formula_baselines(task: Task) -> None:
    known = [*FEATURES, *task.formula.features]
    for name, features in task.formula.baselines.items():
        for feature in features:
            if feature not in known:
                hint = suggest(feature, known)
                raise InputError(f"The baseline '{name}' has no feature '{feature}'. {hint}")
