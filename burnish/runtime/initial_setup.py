"""The part of a run's setup that a search and an evaluation settle alike."""

from uuid import uuid4

from burnish.recipes.catalog import recipe_for
from burnish.runtime.budget import DEFAULT_CAP
from burnish.runtime.costs import guess_costs
from burnish.runtime.endpoints import own_cap
from burnish.runtime.grading import Grading
from burnish.runtime.target import Target
from burnish.state.endpoint import Endpoint
from burnish.state.setup import Role, Setup
from burnish.state.task import Task
from burnish.state.usage import Usage

ROWS_SAMPLED = 500


def initial_setup(
    task: Task, target: Target, grading: Grading, endpoints: dict[Role, Endpoint], *, searched: bool
) -> Setup:
    """Build the setup of a run with no rows divided yet. Only a search keeps its optimizer."""
    dataset = target.dataset
    sample = dataset.rows[:: max(1, len(dataset.rows) // ROWS_SAMPLED)]
    costs = guess_costs(
        target.prompts,
        [dataset.example(row) for row in sample],
        endpoints,
        has_labels=bool(grading.labels),
        needs_labelling=grading.answers_from == "model",
        calls=target.likely_calls,
        share_read=target.likely_share,
    )
    used = {role: each for role, each in endpoints.items() if searched or role != "optimizer"}
    cap = own_cap(task, used)
    return Setup(
        run_id=uuid4().hex,
        description=task.description,
        inputs=dataset.inputs,
        answer=dataset.answer,
        usable_rows=len(dataset.rows),
        answers_from=grading.answers_from,
        labels=grading.labels,
        metric=grading.metric,
        fields=grading.fields,
        rubric=task.rubric,
        goal=task.goal,
        margin=task.margin,
        keep=tuple(task.keep),
        answer_format=task.answer_format,
        formula=task.formula,
        app=target.app,
        endpoints=used,
        concurrency=task.concurrency,
        recipe_name=task.recipe,
        recipe=recipe_for(task, grading.metric),
        seed=task.seed,
        review=task.review,
        cap=cap or DEFAULT_CAP,
        own_cap=bool(cap),
        costs=costs.but(pinned_cases=len(dataset.pinned)),
        estimate=Usage(),
        pool_size=0,
        dev_size=0,
        test="",
        test_size=0,
    )
