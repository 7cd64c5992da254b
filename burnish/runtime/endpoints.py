"""Which model plays each role."""

from pathlib import Path
from typing import Any

from langchain_core.runnables import Runnable, RunnablePassthrough

from burnish.models.specs import Model, describe, is_chain
from burnish.runtime.context import Context
from burnish.state.endpoint import Endpoint, ModelOptions, require_prices
from burnish.state.errors import InputError
from burnish.state.setup import Role
from burnish.state.task import Task
from burnish.state.usage import Limits, Price


def choose_endpoints(
    task: Task, context: Context, *, judged: bool, searched: bool = True
) -> dict[Role, Endpoint]:
    model = context.model or task.model
    app = task.app if context.app is None else context.app
    if app is not None:
        model = _app_as_model(task, context)
    if model is None:
        raise InputError(
            "Name the model that the prompt is for, such as --model openai:gpt-4o-mini or "
            "--model local:HuggingFaceTB/SmolLM2-1.7B-Instruct."
        )
    optimizer = context.optimizer or task.optimizer or model
    judge = context.judge or task.judge or optimizer
    price = Price(input=task.price[0], output=task.price[1]) if task.price else None
    endpoints: dict[Role, Endpoint] = {"model": describe(model, "model", task.model_options, price)}
    if app is not None:
        name, is_object = f"your app {_name_of(app)}".strip(), context.app is not None
        endpoints["model"] = endpoints["model"].but(name=name, supplied=is_object)
    helpers: list[tuple[Role, Model, ModelOptions]] = [
        ("optimizer", optimizer, task.optimizer_options),
        ("judge", judge, task.optimizer_options.but(temperature=None)),
    ]
    # One reply must hold several rewrites of the instruction, at about four characters a token.
    room = len(str(task.prompt))
    for role, helper, options in helpers[: 1 + judged]:
        endpoint = describe(helper, role, options, price if helper == model else None, room)
        if is_chain(helper) and (searched or role == "judge"):
            raise InputError(
                f"A chain or an app cannot be the {role}. Name a chat model with --{role}."
            )
        endpoints[role] = endpoint.but(price=endpoint.price or price)
    if reference := context.reference_model or task.reference_model:
        endpoints["reference"] = _reference(reference, model, task)
    return endpoints


def _app_as_model(task: Task, context: Context) -> Model:
    """A placeholder model for an app, whose own models are unknown until it calls them."""
    if context.model or task.model or task.model_options != ModelOptions():
        raise InputError(
            "An app brings its own models, so leave out --model and 'model_options'. "
            "Name the model that writes candidates with --optimizer."
        )
    return RunnablePassthrough()


def _name_of(app: Any) -> str:
    if isinstance(app, str):
        return Path(app).name
    return app.get_name() if isinstance(app, Runnable) else getattr(app, "__name__", "")


def _reference(reference: Model, model: Model, task: Task) -> Endpoint:
    if is_chain(reference) or is_chain(model):
        raise InputError(
            "--reference-model is for a prompt on a chat model, not an app or a chain."
        )
    given = task.reference_price or (task.price if reference == model else None)
    price = Price(input=given[0], output=given[1]) if given else None
    endpoint = describe(reference, "model", task.model_options, price)
    if task.max_cost and not endpoint.price:
        raise InputError(
            f"--max-cost needs a price, and that of {endpoint.name} is unknown. "
            "Give --reference-price IN,OUT in dollars for a million tokens."
        )
    return endpoint


def own_cap(task: Task, endpoints: dict[Role, Endpoint]) -> Limits:
    """The user's cap, which is empty if they gave none that could bind."""
    require_prices(task.cap, endpoints.values())
    is_free = all(each.usage(1, 1).cost == 0 for each in endpoints.values())
    return task.cap.but(cost=None) if is_free else task.cap
