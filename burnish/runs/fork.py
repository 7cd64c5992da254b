"""A new run that starts from one step of another, with its replies and other settings."""

from collections.abc import Mapping
from secrets import token_hex
from typing import Any

from burnish.data.task_file import make_task
from burnish.models.ledger import close_account
from burnish.models.specs import is_chain
from burnish.recipes.catalog import recipe_for
from burnish.recipes.stages import agenda
from burnish.runs.folder import JOURNAL, Manifest, RunFolder
from burnish.runs.history import History, read_history
from burnish.runs.run import Run
from burnish.runs.test_reuse import relative_has_tested
from burnish.runtime.context import Context
from burnish.runtime.endpoints import choose_endpoints
from burnish.runtime.factory import RuntimeFactory
from burnish.runtime.guards import Guards
from burnish.runtime.sizing import Sizing
from burnish.scoring.metrics import find_labels
from burnish.state.candidate import Candidate
from burnish.state.endpoint import require_prices
from burnish.state.errors import InputError
from burnish.state.search import Search
from burnish.state.setup import OWN_METRIC, Setup
from burnish.state.task import Task
from burnish.state.usage import Limits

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
    for cap in filter(None, [manifest.cap, make_task(changes).cap]):
        setup = setup.with_cap(cap)
    require_prices(setup.cap, setup.endpoints.values())
    state = _restarted(history.state, setup, regraded=context.metric is not None)
    factory.connect(setup, context)

    with child.creating(Manifest.of(task).but(parent=str(parent.path.resolve()))) as draft:
        with parent.database(JOURNAL) as journal, draft.database(JOURNAL) as copy:
            journal.backup(copy)
        with Run.open(draft) as run:
            close_account(run.store, setup.run_id)
            run.enter(state)
    parent.manifest = manifest.but(forks=[*manifest.forks, str(child.path.resolve())])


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
    elif changes.get("metric", "auto") != "auto":
        answers = [row.answers for row in history.pool.values()]
        setup = setup.but(metric=task.metric, labels=find_labels(answers, task.metric))
    if changes.keys() & {"recipe", "settings"}:
        recipe = setup.recipe.with_settings(task.settings)
        if "recipe" in changes:
            recipe = recipe_for(task, setup.metric)
        sizing = Sizing(
            recipe, setup.costs, setup.endpoints, setup.cap if setup.own_cap else Limits()
        )
        setup = setup.but(recipe=recipe, dev_size=sizing.dev_size(setup.pool_size, setup.test_size))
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


def _restarted(old: Search, setup: Setup, regraded: bool) -> Search:
    """The state to start from. Any change to the search itself begins its stages again."""
    was = old.setup
    graded_alike = (
        not regraded
        and (setup.metric, setup.recipe.scoring) == (was.metric, was.recipe.scoring)
        and setup.endpoints["model"].but(price=None) == was.endpoints["model"].but(price=None)
    )
    if graded_alike and setup.recipe == was.recipe:
        # A search that its budget ended may have a higher cap now.
        if old.stop_reason == "budget" and setup.cap != was.cap:
            resumed = {"stop_reason": None, "agenda": agenda(setup.recipe), "node": "score"}
            return old.but(setup=setup, **resumed)
        return old.but(setup=setup)

    candidates = _obeying(old, setup)
    lineage = (old.best, *old.ancestors(old.best))
    best = next(each for each in lineage if candidates[each.id].status == "adopted")
    state = Search(
        setup=setup,
        pool=old.pool,
        candidates=candidates,
        agenda=agenda(setup.recipe),
        notes=old.notes,
        node="prepare" if old.needs_answers else "label",
    )
    if graded_alike:
        return state.but(results=old.results, best_id=best.id, spent=old.spent, moves=old.moves)
    # Results from another model, metric or selector say nothing now, so the best must win again.
    unscored = [each.but(score=None, rows=0) for each in candidates]
    if best.id:
        unscored[best.id] = unscored[best.id].but(status="approved")
    return state.but(candidates=unscored)


def _obeying(old: Search, setup: Setup) -> list[Candidate]:
    """The candidates, with those rejected that the new settings would not have allowed."""
    guards = Guards(old.baseline.prompts, setup.recipe, setup.locked)
    switched_off = set(agenda(old.recipe)) - set(agenda(setup.recipe))
    is_same_recipe = setup.recipe_name == old.setup.recipe_name
    ruled_out = {(move.stage, move.proposer) for move in switched_off if is_same_recipe}
    candidates = [old.baseline]
    for each in old.candidates[1:]:
        lineage = [(kin.stage, kin.proposer) for kin in (each, *old.ancestors(each))]
        objection = guards.objection(each.prompts)
        if ruled_out.intersection(lineage):
            objection = "The fork's settings leave out a step that it came from."
        if objection:
            each = each.but(status="rejected", objection=objection)
        candidates.append(each.but(status="passed over") if each.pending else each)
    return candidates
