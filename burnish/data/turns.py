"""A list of chat turns, in any of the shapes that providers and libraries write, as one shape."""

from collections.abc import Iterator, Mapping
from typing import Any

from burnish.data.cells import as_text, parsed
from burnish.data.media import MEDIA, holds_media, media_error
from burnish.state.errors import InputError

Turn = dict[str, Any]
"""A `role` and a text `content`, with `tool_calls` or a `tool_call_id` where it has them."""

_SPEAKERS = {
    "system": ("developer",),
    "user": ("human", "prompter", "customer"),
    "assistant": ("ai", "model", "gpt", "chatgpt", "bot", "chatbot", "agent", "function_call"),
    "tool": ("function", "observation", "ipython", "function_response"),
}
_ROLES = {name: role for role, names in _SPEAKERS.items() for name in (role, *names)}
_ROLE_KEYS = ("role", "from", "speaker", "author", "sender", "type")
_CONTENT_KEYS = ("content", "value", "parts", "text", "message", "utterance")
_CALL_KEYS = ("functionCall", "function_call", "toolUse")
_CALL_TYPES = ("tool_use", "tool_call", "function_call")
_RESULT_KEYS = ("functionResponse", "function_response", "toolResult")
_RESULT_TYPES = ("tool_result", "function_call_output")
_THOUGHT_TYPES = ("thinking", "redacted_thinking", "reasoning")


def role_of(name: object) -> str:
    role = str(name).strip().lower()
    return _ROLES.get(role, role)


def content_text(content: object, where: str) -> str:
    """A message's content, which is either text or a list of parts."""
    text = _text(content)
    if MEDIA in text:
        raise media_error(where)
    return text


def as_turns(cell: object, where: str) -> list[Turn] | None:
    """The cell's turns, system turns included, or None if it is not a conversation."""
    turns = read_turns(cell, where)
    if holds_media(turns):
        raise media_error(where)
    return turns


def read_turns(cell: object, where: str) -> list[Turn] | None:
    """Like `as_turns`, but media is marked and not refused."""
    items = parsed(cell)
    if isinstance(items, dict):
        items = items["messages"] if items.keys() == {"messages"} else [items]
    if not isinstance(items, list):
        return None
    messages = [_message(item) for item in items]
    if not any(role in _SPEAKERS for role, _ in messages):
        return None
    turns: list[Turn] = []
    for role, fields in messages:
        if role not in _SPEAKERS:
            raise InputError(
                f"{where}: a turn needs content, and the role system, user, assistant or tool."
                + (f" One has the role '{role[:40]}'." if role else "")
            )
        for turn in _turns_of(role, fields, where):
            # Some formats give each of a turn's calls as an item of its own.
            if "tool_calls" in turn and turns and turns[-1]["role"] == "assistant":
                turns[-1].setdefault("tool_calls", []).extend(turn["tool_calls"])
                turns[-1]["content"] += turn["content"]
            else:
                turns.append(turn)
    _pair_results(turns)
    return turns


def _message(item: object) -> tuple[str, Mapping[str, Any]]:
    """An item's role, or "" if it is no message, and its fields."""
    match item:
        case [str(role), content] if role.lower() in ("system", "user", "human", "assistant", "ai"):
            return role_of(role), {"content": content}
        case {"lc": _, "id": [*_, str(kind)], "kwargs": dict(fields)}:
            return role_of(fields.get("role") or kind.partition("Message")[0]), fields
        case {"type": str(kind), "data": {"content": _} as fields}:
            return role_of(fields.get("role") or kind), fields
        case {"choices": [{"message": dict(message)}, *_]}:
            return _message(message)
        case {"type": "function_call" | "reasoning"}:
            return "assistant", {"content": [item]}
        case {"type": "function_call_output"}:
            return "tool", {"content": [item]}
        case dict():
            speaker = _first(item, *_ROLE_KEYS)
            has_content = any(key in item for key in (*_CONTENT_KEYS, "tool_calls", *_CALL_KEYS))
            if speaker == "function_call":
                return "assistant", {"function_call": parsed(_first(item, *_CONTENT_KEYS))}
            if isinstance(speaker, str) and has_content:
                return role_of(speaker), item
    return "", {}


def _turns_of(role: str, fields: Mapping[str, Any], where: str) -> Iterator[Turn]:
    """One turn, after a turn for each tool result that the message carries."""
    content = _first(fields, *_CONTENT_KEYS)
    listed = parsed(fields.get("tool_calls") or fields.get("function_call") or [])
    calls, said = [], []
    for part in content if isinstance(content, list) else [content]:
        if result := _block(part, _RESULT_KEYS, _RESULT_TYPES):
            output = _text(_first(result, "content", "output", "response"))
            call_id = _first(result, "tool_use_id", "toolUseId", "call_id", "id")
            yield {"role": "tool", "content": output, "tool_call_id": call_id}
        elif call := _block(part, _CALL_KEYS, _CALL_TYPES):
            calls.append(call)
        elif not _is_thought(part):
            said.append(part)
    # LangChain lists a call both among the content's parts and beside them.
    calls = (listed if isinstance(listed, list) else [listed]) or calls
    if not (said or calls):
        return
    turn: Turn = {"role": role, "content": _text(said if isinstance(content, list) else content)}
    if calls:
        turn["tool_calls"] = [_call(call, where) for call in calls]
    if role == "tool":
        turn["tool_call_id"] = fields.get("tool_call_id")
    yield turn


def _call(call: object, where: str) -> dict[str, Any]:
    if isinstance(call, dict):
        function = call["function"] if isinstance(call.get("function"), dict) else call
        args = parsed(_first(function, "args", "arguments", "input", "parameters") or {})
        if isinstance(function.get("name"), str) and isinstance(args, dict):
            call_id = _first(call, "call_id", "id", "toolUseId")
            return {"name": function["name"], "args": args, "id": call_id}
    raise InputError(f"{where}: a tool call needs a name, and a JSON object of arguments.")


def _pair_results(turns: list[Turn]) -> None:
    """Give each call an id and each result its call's, which providers require."""
    waiting: list[str] = []
    for number, turn in enumerate(turns):
        if calls := turn.get("tool_calls"):
            for at, call in enumerate(calls):
                call["id"] = call["id"] or f"call_{number}_{at}"
            waiting = [call["id"] for call in calls]
        elif turn["role"] == "tool":
            turn["tool_call_id"] = turn["tool_call_id"] or next(iter(waiting), f"call_{number}")
            waiting = [each for each in waiting if each != turn["tool_call_id"]]


def _text(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(map(_part_text, content))
    if isinstance(content, str):
        return content
    return MEDIA if holds_media(content) else as_text(content)


def _part_text(part: object) -> str:
    if not isinstance(part, Mapping):
        return _text(part)
    if isinstance(text := _first(part, "text", "refusal"), str):
        return text
    is_attachment = part.get("type") in ("image", "file", "document") or "image" in part
    return MEDIA if is_attachment else _text(part.get("json", part))


def _block(part: object, keys: tuple[str, ...], types: tuple[str, ...]) -> Any:
    """The part's fields if it is of this kind, which formats mark by a key or by a type."""
    if not isinstance(part, Mapping):
        return None
    block = part if part.get("type") in types else _first(part, *keys)
    return block if isinstance(block, Mapping) else None


def _is_thought(part: object) -> bool:
    if not isinstance(part, Mapping):
        return False
    return part.get("type") in _THOUGHT_TYPES or bool(_first(part, "thought", "reasoningContent"))


def _first(fields: Mapping[str, Any], *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)
