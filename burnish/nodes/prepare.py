"""From a task to the state that a search starts from. Calls no model."""

from uuid import uuid4

from burnish.data.dataset import Dataset
from burnish.data.load import load_dataset
from burnish.data.split import count_distinct, split
from burnish.models.specs import is_chain
from burnish.nodes.answer_format import format_passages
from burnish.nodes.context import Context
from burnish.nodes.endpoints import choose_endpoints
from burnish.nodes.estimates import guessed_costs
from burnish.nodes.sizing import size_run
from burnish.scoring.metrics import METRIC_NAMES, choose_metric, find_labels, load_metric
from burnish.state.candidate import Candidate
from burnish.state.endpoint import Endpoint, require_prices
from burnish.state.errors import InputError
from burnish.state.formula import FEATURES
from burnish.state.prompt import Prompt
from burnish.state.recipe import RECIPES, Recipe
from burnish.state.search import Search
from burnish.state.setup import AnswerSource, Role, Rows, Setup
from burnish.state.task import Task
from burnish.state.usage import Limits
from burnish.state.value import suggest

OWN_METRIC = "your function"
INVENTED_ROWS = 24
ROWS_CHECKED = 1000


def prepare(task: Task, context: Context, dataset: Dataset | None = None) -> Search:
    metric = _stated_metric(task, context)
    endpoints = choose_endpoints(task, context, judged=metric == "judge")
    dataset = dataset or load_dataset(task, supplied_variables=is_chain(context.model))
    seed, answers_from = _seed_prompt(task, dataset), _answer_source(task, metric, dataset)
    if metric == "auto" and answers_from == "data":
        metric = choose_metric([row.answers for row in dataset.rows])
    labels = _labels(dataset, metric) if answers_from == "data" else None
    _try_metric(metric, labels, dataset)
    recipe = _recipe(task, context, metric)

    _check_baselines(task)
    extra_prompts = len(task.formula.baselines) if recipe.scoring == "full" else 0
    extra_prompts += bool(extra_prompts)
    costs = guessed_costs(recipe, seed, dataset, endpoints, bool(labels), answers_from)
    distinct, own_test = count_distinct(dataset) if dataset.rows else (INVENTED_ROWS, 0)
    cap = _cap(task, endpoints)
    sizes = size_run(recipe, costs, cap, distinct, own_test, extra_prompts)
    rows = Rows(pool=(), test=())
    if dataset.rows:
        rows = split(
            dataset,
            test_size=sizes.test,
            pool_size=sizes.pool,
            seed=task.seed,
            classes=bool(labels),
            balanced=bool(labels) and (metric == "balanced_accuracy" or recipe.scoring == "full"),
        )
    notes = list(dataset.notes)
    if own_test and own_test > len(rows.test):
        notes.append(f"The comparison uses {len(rows.test):,} of your {own_test:,} test rows.")
    setup = Setup(
        run_id=uuid4().hex,
        description=task.description,
        inputs=dataset.inputs,
        answer=dataset.answer,
        usable_rows=len(dataset.rows),
        answers_from=answers_from,
        labels=labels,
        metric=metric,
        rubric=task.rubric,
        keep=tuple(task.keep),
        answer_format=format_passages(seed, task.answer_format),
        formula=task.formula,
        endpoints=endpoints,
        concurrency=task.concurrency,
        recipe_name=task.recipe,
        recipe=recipe,
        seed=task.seed,
        review=task.review,
        budget=sizes.budget,
        estimate=sizes.estimate,
        seed_row=costs.seed_row,
        large_row=costs.large_row,
        optimizer_call=costs.optimizer,
        labelling_row=costs.labelling,
        extra_test_prompts=extra_prompts,
        dev_size=sizes.dev,
        notes=tuple(notes),
    )
    return Search(
        setup=setup, rows=rows, candidates=[Candidate(id=0, prompt=seed, status="adopted")]
    )


def _seed_prompt(task: Task, dataset: Dataset) -> Prompt:
    seed = Prompt.of(dataset.messages)
    if task.answer_format and not seed.says(task.answer_format):
        seed = seed.but(rules=(task.answer_format,))
    for passage in task.keep:
        if not seed.says(passage):
            raise InputError(f"The `keep` passage {passage!r} is not in the prompt.")
    return seed


def _stated_metric(task: Task, context: Context) -> str:
    if context.metric:
        return OWN_METRIC
    return "judge" if task.metric == "auto" and task.rubric else task.metric


def _answer_source(task: Task, metric: str, dataset: Dataset) -> AnswerSource:
    if not dataset.rows:
        return "synthesis"
    if dataset.answer is not None:
        return "data"
    return "rubric" if task.rubric or metric == OWN_METRIC or ":" in metric else "model"


def _labels(dataset: Dataset, metric: str) -> tuple[str, ...] | None:
    return find_labels([row.answers for row in (*dataset.rows, *(dataset.test_rows or ()))], metric)


def _try_metric(metric: str, labels: tuple[str, ...] | None, dataset: Dataset) -> None:
    """An unknown metric, or an answer that it cannot read, should stop a run before it pays."""
    if metric in ("auto", "judge", OWN_METRIC):
        return
    grade = load_metric(metric, labels)
    # A user's own function may be slow or cost money, so it is loaded but not run.
    if metric in METRIC_NAMES and dataset.answer is not None:
        by_answer = {row.answers: row for row in dataset.rows[:ROWS_CHECKED]}
        for row in by_answer.values():
            grade("", dataset.example(row))


def _recipe(task: Task, context: Context, metric: str) -> Recipe:
    recipe = RECIPES[task.recipe].with_settings(task.settings)
    if is_chain(context.model) and recipe.scoring == "batch":
        raise InputError("A chain takes one input a call. Use the auto or the formula recipe.")
    if metric == "number" and task.recipe == "auto" and "stages" not in task.settings:
        # Sums are where worked examples pay most.
        first, *rest = (stage for stage in recipe.stages if stage != "reasoning")
        return recipe.but(stages=(first, "reasoning", *rest))
    return recipe


def _check_baselines(task: Task) -> None:
    known = [*FEATURES, *task.formula.features]
    for name, features in task.formula.baselines.items():
        for feature in features:
            if feature not in known:
                hint = suggest(feature, known)
                raise InputError(f"The baseline '{name}' has no feature '{feature}'. {hint}")


def _cap(task: Task, endpoints: dict[Role, Endpoint]) -> Limits:
    require_prices(task.cap, endpoints.values())
    is_free = all(each.usage(1, 1).cost == 0 for each in endpoints.values())
    # Dollars do not bound a free model, so it keeps the default cap.
    return task.cap.but(cost=None) if is_free else task.cap
