"""A new run that starts from one step of another, with its replies and other settings."""

from collections.abc import Mapping
from secrets import token_hex
from typing import Any

from burnish.data.task_file import make_task
from burnish.models.ledger import close_account
from burnish.models.specs import is_chain
from burnish.recipes.catalog import recipe_for
from burnish.runs.folder import JOURNAL, Manifest, RunFolder
from burnish.runs.history import History, read_history
from burnish.runs.restart import restarted
from burnish.runs.run import Run
from burnish.runs.test_reuse import relative_has_tested
from burnish.runtime.context import Context
from burnish.runtime.endpoints import choose_endpoints
from burnish.runtime.factory import RuntimeFactory
from burnish.runtime.sessions import require_app
from burnish.runtime.sizing import Sizing
from burnish.scoring.metrics import choose_metric, find_fields, find_labels
from burnish.state.endpoint import require_prices
from burnish.state.errors import InputError
from burnish.state.search import Search
from burnish.state.setup import OWN_METRIC, Setup
from burnish.state.task import Task
from burnish.state.usage import Limits, Usage

CHANGEABLE = (
    *("model", "optimizer", "judge", "model_options", "optimizer_options", "price", "metric"),
    *("recipe", "settings", "seed", "review", "concurrency"),
    *("max_calls", "max_tokens", "max_cost"),
)
_SETTINGS_OF_THE_SPLIT = ("test_size", "train_size", "balanced_rows")


def fork_run(
    parent: RunFolder,
    step: int,
    child: RunFolder,
    changes: Mapping[str, Any],
    factory: RuntimeFactory,
) -> None:
    fixed = [key for key in changes if key not in CHANGEABLE]
    fixed += [key for key in changes.get("settings", ()) if key in _SETTINGS_OF_THE_SPLIT]
    if fixed:
        raise InputError(
            f"A fork keeps its run's prompt and rows, so it cannot change '{fixed[0]}'."
        )
    with Run.open(parent) as run:
        history = read_history(run, step)
        if history.state.result:
            history = read_history(run, step - 1)
        manifest, context = parent.manifest, factory.defaults
        task = _revised_task(manifest, changes)
        used = history.status == "finished" or relative_has_tested(parent)
        setup = _revised_setup(history, task, changes, context)
        setup = setup.but(test_reused=used or setup.test_reused)
        new_cap = make_task(changes).cap
        for cap in filter(None, [manifest.cap, new_cap]):
            setup = setup.with_cap(cap)
        require_prices(setup.cap, setup.endpoints.values())
        settings = changes.get("settings", ())
        state = restarted(history.state, setup, settings, regraded=context.metric is not None)
        _require_room(run, state, new_cap)
        factory.connect(setup, context)
        _create(child, Manifest.of(task).but(parent=str(parent.path.resolve())), run, state)
    if parent.is_writable:
        manifest = parent.manifest
        parent.manifest = manifest.but(forks=[*manifest.forks, str(child.path.resolve())])


def _create(child: RunFolder, manifest: Manifest, parent: Run, state: Search) -> None:
    with child.creating(manifest) as draft:
        with parent.folder.database(JOURNAL) as journal, draft.database(JOURNAL) as copy:
            journal.backup(copy)
        with Run.create(draft) as run:
            close_account(run.store, state.setup.run_id)
            run.enter(state)


def _require_room(parent: Run, state: Search, cap: Limits) -> None:
    """Refuse a step whose spending leaves no room under the cap, and name one that does."""
    if cap.allow(state.spent):
        return
    spending = [Usage.model_validate(values["spent"]) for values in parent.past()]
    # Half of the cap is left for the rest of the search and for the test.
    step = max((at for at, spent in enumerate(spending) if cap.allow(spent * 2)), default=0)
    raise InputError(
        f"By that step the run had spent more than a cap of {cap}. "
        f"Fork from step {step} or earlier, or give a higher cap."
    )


def _revised_task(manifest: Manifest, changes: Mapping[str, Any]) -> Task:
    kept_settings = {} if "recipe" in changes else manifest.task.get("settings", {})
    settings = kept_settings | changes.get("settings", {})
    task = make_task({**manifest.task, **changes, "settings": settings})
    is_another_model = task.model != manifest.task.get("model")
    return task.but(price=None) if is_another_model and "price" not in changes else task


def _revised_setup(
    history: History, task: Task, changes: Mapping[str, Any], context: Context
) -> Setup:
    setup = history.state.setup
    if context.metric:
        setup = setup.but(metric=OWN_METRIC)
    elif "metric" in changes:
        answers = [row.answers for row in history.pool.values()]
        is_chosen = task.metric == "auto" and any(answers)
        metric = choose_metric(answers) if is_chosen else task.metric
        fields = find_fields(answers, task.fields) if metric == "json" else ()
        setup = setup.but(metric=metric, labels=find_labels(answers, metric), fields=fields)
    if changes.keys() & {"recipe", "settings"}:
        recipe = setup.recipe.with_settings(task.settings)
        if "recipe" in changes:
            recipe = recipe_for(task, setup.metric)
        sizing = Sizing(
            recipe, setup.costs, setup.endpoints, setup.cap if setup.own_cap else Limits()
        )
        setup = setup.but(recipe=recipe, dev_size=sizing.dev_size(setup.pool_size, setup.test_size))
    if setup.app and not setup.app.source:
        require_app(context)
    elif context.app is not None:
        raise InputError("A fork keeps its run's prompt and rows, so it cannot change 'app'.")
    endpoints = choose_endpoints(task, context, judged=setup.metric == "judge")
    if setup.app:
        endpoints["model"] = setup.endpoints["model"].but(price=endpoints["model"].price)
    if (today := setup.endpoints.get("reference")) and today.supplied:
        # Connecting then asks for the object, if it has not been given again.
        endpoints["reference"] = today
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
