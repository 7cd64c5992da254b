"""A hotel's inbox: a router picks a department, and that department picks what to do."""

from dataclasses import dataclass
from typing import Literal, TypedDict

from langchain.chat_models import init_chat_model
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime


@dataclass
class Context:
    model: str = "openai:gpt-4o-mini"
    router_prompt: str = (
        "Which department should handle this hotel guest's message: front_desk or facilities? "
        "Reply with its name only."
    )
    front_desk_prompt: str = (
        "You work at a hotel's front desk. Reply with only the action that the guest's message "
        "needs: change_booking, review_bill, book_transport or move_room."
    )
    facilities_prompt: str = (
        "You run a hotel's facilities team. Reply with only the action that the guest's message "
        "needs: clean, deliver, repair or emergency."
    )


class Input(TypedDict):
    message: str


class State(Input):
    department: str
    action: str


def ask(prompt: str, state: State, context: Context) -> str:
    model = init_chat_model(context.model, temperature=0, max_tokens=16)
    return model.invoke([("system", prompt), ("user", state["message"])]).text.strip().lower()


def router(state: State, runtime: Runtime[Context]) -> dict[str, str]:
    return {"department": ask(runtime.context.router_prompt, state, runtime.context)}


def front_desk(state: State, runtime: Runtime[Context]) -> dict[str, str]:
    return {"action": ask(runtime.context.front_desk_prompt, state, runtime.context)}


def facilities(state: State, runtime: Runtime[Context]) -> dict[str, str]:
    return {"action": ask(runtime.context.facilities_prompt, state, runtime.context)}


def route(state: State) -> Literal["front_desk", "facilities"]:
    return "facilities" if "facilities" in state["department"] else "front_desk"


graph = (
    StateGraph(State, context_schema=Context, input_schema=Input)
    .add_node(router)
    .add_node(front_desk)
    .add_node(facilities)
    .add_edge(START, "router")
    .add_conditional_edges("router", route)
    .compile()
)
