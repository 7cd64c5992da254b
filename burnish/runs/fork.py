"""A new run that starts from one step of another, with its replies and other settings."""

from collections.abc import Mapping
from secrets import token_hex
from typing import Any

from burnish.data.task_file import make_task
from burnish.graphs.workshop import Workshop
from burnish.models.ledger import close_account
from burnish.models.specs import is_chain
from burnish.nodes.endpoints import choose_endpoints
from burnish.nodes.estimates import measured_costs
from burnish.nodes.prepare import OWN_METRIC
from burnish.nodes.purse import MOST_TOKENS_A_MESSAGE
from burnish.nodes.sizing import size_run
from burnish.runs.family import relative_has_tested
from burnish.runs.folder import JOURNAL, Manifest, RunFolder
from burnish.runs.history import read_history
from burnish.runs.run import Run
from burnish.scoring.metrics import find_labels
from burnish.state.endpoint import require_prices
from burnish.state.errors import InputError
from burnish.state.recipe import RECIPES
from burnish.state.search import Search
from burnish.state.setup import Setup
from burnish.state.task import Task
from burnish.state.usage import Limits, Usage

CHANGEABLE = (
    *("model", "optimizer", "judge", "model_options", "optimizer_options", "price", "metric"),
    *("recipe", "settings", "seed", "review", "concurrency"),
    *("max_calls", "max_tokens", "max_cost"),
)


def fork_run(
    parent: RunFolder, step: int, child: RunFolder, changes: Mapping[str, Any], workshop: Workshop
) -> None:
    if fixed := [key for key in changes if key not in CHANGEABLE]:
        raise InputError(
            f"A fork keeps its run's prompt and rows, so it cannot change '{fixed[0]}'."
        )
    with Run.open(parent) as run:
        history = read_history(run, step)
        if history.state.result:
            history = read_history(run, step - 1)
    old, manifest = history.state, parent.manifest
    kept_settings = {} if "recipe" in changes else manifest.task.get("settings", {})
    settings = kept_settings | changes.get("settings", {})
    task = make_task({**manifest.task, **changes, "settings": settings})
    if "price" not in changes and task.model != manifest.task.get("model"):
        task = task.but(price=None)

    used = history.status == "finished" or relative_has_tested(parent)
    setup = _revised(old, task, changes, workshop).but(test_reused=used or old.setup.test_reused)
    if manifest.cap:
        setup = setup.with_cap(manifest.cap)
    if cap := make_task(changes).cap:
        setup = setup.with_cap(cap)
    require_prices(setup.budget.cap, setup.endpoints.values())
    regraded = workshop.defaults.metric is not None
    state = _restarted(old, setup, regraded)
    workshop.connect(setup, workshop.defaults)

    with child.creating(Manifest.of(task).but(parent=str(parent.path.resolve()))) as draft:
        with parent.database(JOURNAL) as journal, draft.database(JOURNAL) as copy:
            journal.backup(copy)
        with Run.open(draft) as run:
            close_account(run.store, setup.run_id)
            run.begin(state)
    parent.manifest = manifest.but(forks=[*manifest.forks, str(child.path.resolve())])


def _revised(old: Search, task: Task, changes: Mapping[str, Any], workshop: Workshop) -> Setup:
    setup, context = old.setup, workshop.defaults
    if context.metric:
        setup = setup.but(metric=OWN_METRIC)
    elif changes.get("metric", "auto") != "auto":
        answers = [row.answers for row in (*old.pool, *old.rows.test)]
        setup = setup.but(metric=task.metric, labels=find_labels(answers, task.metric))
    if changes.keys() & {"recipe", "settings"}:
        base = RECIPES[task.recipe] if "recipe" in changes else setup.recipe
        recipe = base.with_settings(task.settings)
        setup = setup.but(recipe=recipe, dev_size=recipe.dev_size or setup.dev_size)
    if "recipe" in changes and old.pool and not setup.budget.chosen:
        costs = measured_costs(old, setup.seed_row, MOST_TOKENS_A_MESSAGE)
        sizes = size_run(setup.recipe, costs, Limits(), len(old.pool), len(old.rows.test), 0)
        setup = setup.but(budget=sizes.budget, estimate=sizes.estimate, dev_size=sizes.dev)
    endpoints = choose_endpoints(task, context, judged=setup.metric == "judge")
    if is_chain(context.model):
        # There is no telling whether this is the chain that gave the stored replies.
        endpoints["model"] = endpoints["model"].but(edition=token_hex(4))
    return setup.but(
        endpoints=endpoints,
        recipe_name=task.recipe,
        seed=task.seed,
        review=task.review,
        concurrency=task.concurrency,
    )


def _restarted(old: Search, new: Setup, regraded: bool) -> Search:
    """The state to start from."""
    state, was = old.but(setup=new), old.setup
    graded_alike = not regraded and (new.metric, new.endpoints["model"].but(price=None)) == (
        was.metric,
        was.endpoints["model"].but(price=None),
    )
    same_course = (new.recipe.order, new.recipe.scoring) == (was.recipe.order, was.recipe.scoring)
    if old.node in ("prepare", "label", "invent") or (graded_alike and same_course):
        return state
    # The stages begin again. Marks from another model, metric or way of scoring say nothing now,
    # so the leader has to win its place back.
    stale = not graded_alike or new.recipe.scoring != was.recipe.scoring
    candidates = []
    for each in old.candidates:
        if each.pending:
            each = each.but(status="passed over")
        if stale:
            each = each.but(marks={}, usage=Usage())
        if stale and each.id == old.leader != 0:
            each = each.but(status="approved")
        candidates.append(each)
    fresh = Search(setup=new, rows=old.rows, candidates=candidates, notes=old.notes)
    # `label` is the node after which the seed is scored, whatever the source of the answers.
    fresh = fresh.but(node="label")
    return fresh if stale else fresh.but(leader=old.leader, spent=old.spent)
