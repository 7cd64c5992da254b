"""A home assistant whose three tools change nothing but a dict."""

from dataclasses import dataclass
from typing import Literal

from langchain.agents import create_agent
from langchain.agents.middleware import ModelRequest, dynamic_prompt
from langchain.chat_models import init_chat_model

Room = Literal["kitchen", "lounge", "bedroom", "office"]

home: dict[str, int] = {}


@dataclass
class Context:
    system_prompt: str = (
        "You control a home. Use the tools to do what the user asks, without asking questions. "
        "If no tool is needed, reply in one sentence."
    )


def set_light(room: Room, percent: int) -> str:
    """Set a room's brightness, from 0 to 100."""
    home[f"{room} light"] = percent
    return "Done."


def set_heating(room: Room, celsius: int) -> str:
    """Set a room's temperature."""
    home[f"{room} heating"] = celsius
    return "Done."


def start_timer(minutes: int) -> str:
    """Start the timer."""
    home["timer"] = minutes
    return "Done."


@dynamic_prompt
def system_prompt(request: ModelRequest[Context]) -> str:
    return request.runtime.context.system_prompt


graph = create_agent(
    init_chat_model("openai:gpt-4o-mini", temperature=0, max_tokens=128),
    [set_light, set_heating, start_timer],
    middleware=[system_prompt],
    context_schema=Context,
)
