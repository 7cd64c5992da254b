"""Conversations in OpenAI's `messages` form, as inputs and answers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from burnish.data.cells import as_text
from burnish.data.table import Table
from burnish.state.errors import InputError

_ROLES = {"human": "user", "ai": "assistant", "developer": "system"}


def role_of(name: object) -> str:
    role = str(name).strip().lower()
    return _ROLES.get(role, role)


def content_text(content: object, where: str) -> str:
    """A message's content, which is either text or a list of parts."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else as_text(content)
    texts = [part.get("text") if isinstance(part, Mapping) else part for part in content]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{where}: a message holds something other than text, such as an image.")
    return "\n".join(map(str, texts))


def as_turns(cell: Any, where: str) -> list[dict[str, str]]:
    if not _is_conversation(cell):
        raise InputError(f"{where}: turns must be a list of objects with a role and content.")
    return [
        {"role": role_of(turn["role"]), "content": content_text(turn.get("content"), where)}
        for turn in cell
    ]


def as_exchanges(table: Table) -> Table:
    """The table with any `messages` column taken apart into `system`, `input` and `answer`."""
    conversations = table.columns.get("messages", [])
    if not (conversations and _is_conversation(conversations[0])):
        return table
    exchanges = [_exchange(turns, table.where(at)) for at, turns in enumerate(conversations)]
    systems, inputs, answers = map(list, zip(*exchanges, strict=True))
    shared = len(set(systems)) == 1
    parts = {"system": [] if shared else systems, "input": inputs, "answer": answers}
    others = {name: cells for name, cells in table.columns.items() if name != "messages"}
    columns = {name: cells for name, cells in parts.items() if any(cells)} | others
    return replace(table, columns=columns, named=False, system_prompt=systems[0] if shared else "")


def _is_conversation(turns: object) -> bool:
    return (
        isinstance(turns, list)
        and bool(turns)
        and all(isinstance(turn, dict) and "role" in turn for turn in turns)
    )


def _exchange(messages: Any, where: str) -> tuple[str, str, str]:
    if not _is_conversation(messages):
        raise InputError(f"{where}: 'messages' must be a list of objects with a role and content.")
    if messages[-1].get("tool_calls"):
        raise InputError(f"{where}: the last turn is a tool call, and an answer has to be text.")
    turns = [(role_of(each["role"]), content_text(each.get("content"), where)) for each in messages]
    answer = turns.pop()[1] if turns[-1][0] == "assistant" else ""
    system = "\n\n".join(text for role, text in turns if role == "system")
    asked = [(role, text) for role, text in turns if role != "system"]
    if len(asked) == 1:
        return system, asked[0][1], answer
    return system, "\n".join(f"{role.capitalize()}: {text}" for role, text in asked), answer
