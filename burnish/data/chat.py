"""A table of conversations, taken apart into what is asked and what is answered."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from burnish.data.cells import as_text, parsed
from burnish.data.duplicates import whole_words
from burnish.data.names import (
    fold,
    suggests_answer,
    suggests_history,
    suggests_identifier,
    suggests_input,
)
from burnish.data.table import SAMPLE_ROWS, Table
from burnish.data.turns import Turn, as_turns, content_text, read_turns, role_of
from burnish.state.errors import InputError
from burnish.state.example import input_key
from burnish.state.task import Task

__all__ = ["as_exchanges", "as_turns", "content_text", "role_of"]

Conversations = list[list[Turn]]

_SYSTEM_COLUMNS = ("system", "systeminstruction")
_REQUEST_OPTIONS = ("tools", "functions", "toolchoice", "paralleltoolcalls")


class _Exchange(NamedTuple):
    system: str
    history: list[Turn]
    input: str
    tool_results: str
    """What tools returned between the last user turn and the answer."""
    answer: str


def as_exchanges(table: Table, task: Task) -> Table:
    """The table with its conversation as the columns `input`, `answer`, `history` and `system`.

    The conversation also stays under its own name, as turns.
    """
    paths = [path for path in _conversation_paths(table) if not _picks_turns(task, path)]
    found = {path: _conversations(table, path) for path in paths}
    if task.metric == "tool_calls" and "tool_results" not in f"{task.prompt} {task.inputs}":
        found = {path: list(map(_without_last_results, each)) for path, each in found.items()}
    gold = table.find(task.answer) if task.answer else None
    if gold and list(found) == [gold] and _has_user(found[gold]):
        table = _taken_apart(table, gold, found[gold])
        table = table.with_cells(gold, [_reply_text(turns) for turns in found[gold]])
        return replace(table, hidden=table.hidden | {"answer"})

    replies = [path for path in found if _holds_replies(path, found, gold)]
    for path in replies:
        parent = path.rpartition(".")[0]
        is_whole = (
            path != gold and path not in table.columns and table.field_paths(parent) == [path]
        )
        texts = _replies(table.cells(path), found.pop(path))
        table = table.with_cells(parent if is_whole else path, texts)
    golds = table.cells(gold) if gold else table.columns.get("answer")
    logs = [path for path in found if not _is_history(table, path, found[path], gold)]
    for path, conversations in found.items():
        table = table.with_cells(path, _as_inputs(conversations, golds, is_log=path in logs))
    if "messages" in logs or len(logs) == 1:
        path = "messages" if "messages" in logs else logs[0]
        return _taken_apart(table, path, found[path])
    if len(found) == 1:
        [path] = found
        return replace(table, history=path, hidden=table.hidden | {path})
    return table


def _conversation_paths(table: Table) -> list[str]:
    """The columns, and the fields of records, in which most rows hold turns."""

    def holds_turns(path: str) -> bool:
        filled = (cell for cell in table.cells(path, SAMPLE_ROWS) if parsed(cell))
        sample = list(islice(filled, 20)) or list(islice(filter(None, table.cells(path)), 1))
        return sum(map(_is_conversation, sample)) > len(sample) / 2

    paths = []
    for name in table.columns:
        if fold(name) in _SYSTEM_COLUMNS:
            continue
        fields = [path for path in table.field_paths(name) if holds_turns(path)]
        # LangChain keeps a serialized message's own fields under one of these keys.
        is_message = fields in ([], [f"{name}.kwargs"], [f"{name}.data"]) and holds_turns(name)
        paths += [name] if is_message else fields
    return paths


def _picks_turns(task: Task, path: str) -> bool:
    """Whether the task takes the conversation apart itself, as with `prompt.1.content`."""
    return bool(
        re.search(rf"\b{re.escape(path)}\.\d", f"{task.prompt} {task.inputs} {task.answer}")
    )


def _is_conversation(cell: object) -> bool:
    try:
        turns = read_turns(cell, "")
    except InputError:
        return True
    # One record with an author and a text is a post, unless it is a model's reply.
    is_record = isinstance(parsed(cell), dict)
    return bool(turns) and not (is_record and _has_user([turns or []]))


def _conversations(table: Table, path: str) -> Conversations:
    conversations = []
    for at, cell in enumerate(table.cells(path)):
        turns = read_turns(cell, table.where(at))
        if turns is None and parsed(cell) and as_text(cell):
            raise InputError(
                f"{table.where(at)}: '{path}' must be a list of turns with a role and content, "
                "as it is in other rows."
            )
        conversations.append(turns or [])
    return conversations


def _has_user(conversations: Conversations) -> bool:
    return any(turn["role"] == "user" for turns in conversations for turn in turns)


def _without_last_results(turns: list[Turn]) -> list[Turn]:
    """Drop the tool results after the last user turn, so that every call since is the answer."""
    asked = max((at for at, turn in enumerate(turns) if turn["role"] == "user"), default=0)
    return [turn for at, turn in enumerate(turns) if at < asked or turn["role"] != "tool"]


def _replies(cells: Sequence[Any], conversations: Conversations) -> list[str]:
    """Each row's answer. Where rows call tools, an empty list or message calls nothing."""
    has_calls = any("tool_calls" in turn for turns in conversations for turn in turns)
    replies = []
    for cell, turns in zip(cells, conversations, strict=True):
        may_call_nothing = has_calls and as_text(cell) and not _has_user([turns])
        replies.append(_reply_text(turns) or ("[]" if may_call_nothing else ""))
    return replies


def _holds_replies(path: str, found: dict[str, Conversations], gold: str | None) -> bool:
    """Whether only the column's closing turns matter, because they are answers."""
    if path == gold or not _has_user(found[path]):
        return True
    return len(found) > 1 and suggests_answer(path.partition(".")[0])


def _is_history(table: Table, path: str, conversations: Conversations, gold: str | None) -> bool:
    """Whether the turns lead up to an input that stands in another column."""
    names = {
        field: field.rpartition(".")[2]
        for name in table.columns
        for field in (table.field_paths(name) if path.startswith(f"{name}.") else [name])
        if field != path and not suggests_identifier(field)
    }
    answers = [field for field, name in names.items() if field == gold or suggests_answer(name)]
    inputs = [field for field in names if field not in answers]
    if not suggests_history(path):
        inputs = [field for field in inputs if answers and suggests_input(names[field])]
    # Some exports give a whole exchange both as columns and as turns.
    exchanges = list(map(_exchange, conversations[:SAMPLE_ROWS]))
    asked, replied = [each.input for each in exchanges], [each.answer for each in exchanges]
    repeats = any(_mostly_within(table.cells(field, SAMPLE_ROWS), asked) for field in inputs)
    repeats |= any(_mostly_within(table.cells(field, SAMPLE_ROWS), replied) for field in answers)
    return bool(inputs) and not repeats


def _mostly_within(cells: Sequence[Any], texts: Sequence[str]) -> bool:
    """Whether most of the texts hold their row's cell, as whole words."""
    pairs = zip(cells[:SAMPLE_ROWS], texts, strict=False)
    keys = [(input_key([as_text(cell)]), input_key([text])) for cell, text in pairs if text]
    found = [part for part, whole in keys if part and re.search(whole_words(part), whole)]
    return len(found) > len(keys) / 2


def _as_inputs(
    conversations: Conversations, golds: Sequence[Any] | None, *, is_log: bool
) -> Conversations:
    """The turns without system messages, and without a closing reply that gives the answer."""
    replies = list(map(_reply_text, conversations))
    all_answer = golds is None or _mostly_within(golds, replies)
    inputs = []
    for turns, reply, gold in zip(conversations, replies, golds or replies, strict=True):
        if is_log and (all_answer or input_key([as_text(gold)]) == input_key([reply])):
            turns = turns[: _reply_start(turns)]
        inputs.append([turn for turn in turns if turn["role"] != "system"])
    return inputs


def _taken_apart(table: Table, path: str, conversations: Conversations) -> Table:
    exchanges = [_exchange(turns) for turns in conversations]
    parts = dict(zip(_Exchange._fields, map(list, zip(*exchanges, strict=True)), strict=True))
    others = {name: cells for name, cells in table.columns.items() if name != path}
    for name in list(others):
        if fold(name) in _SYSTEM_COLUMNS and not any(parts["system"]):
            parts["system"] = [_system_text(cell) for cell in others.pop(name)]
    system_prompt = parts.pop("system")[0] if len(set(parts["system"])) == 1 else ""
    # `history` is always there, so that a prompt made for one file can be scored on another.
    columns = {name: cells for name, cells in parts.items() if any(cells) or name == "history"}
    columns |= others
    hidden = {name for name in others if fold(name) in _REQUEST_OPTIONS} | {"history"}
    if path not in columns:
        hidden.add(path)
        if path in table.columns:
            columns[path] = table.columns[path]
    return replace(
        table,
        columns=columns,
        named=False,
        system_prompt=system_prompt,
        history="history" if any(columns["history"]) else None,
        conversation=path if path in hidden else None,
        hidden=table.hidden | hidden,
    )


def _system_text(cell: object) -> str:
    """A system message that stands beside the turns, as text or as parts."""
    content = cell.get("parts") if isinstance(cell, dict) else cell
    return content_text(content, "The system message")


def _exchange(turns: list[Turn]) -> _Exchange:
    system = "\n\n".join(turn["content"] for turn in turns if turn["role"] == "system")
    asked = [turn for turn in turns[: _reply_start(turns)] if turn["role"] != "system"]
    users = [at for at, turn in enumerate(asked) if turn["role"] == "user"]
    if not users:
        return _Exchange(system, [], "", "", _reply_text(turns))
    last = users[-1]
    results = "\n\n".join(turn["content"] for turn in asked[last:] if turn["role"] == "tool")
    return _Exchange(system, asked[:last], asked[last]["content"], results, _reply_text(turns))


def _reply_start(turns: list[Turn]) -> int:
    """Where the closing assistant turns begin."""
    start = len(turns)
    while start and turns[start - 1]["role"] == "assistant":
        start -= 1
    return start


def _reply_text(turns: list[Turn]) -> str:
    """The closing assistant turns as an answer: their tool calls as JSON, or else their text."""
    closing = turns[_reply_start(turns) :]
    calls = [call for turn in closing for call in turn.get("tool_calls", ())]
    if calls:
        return as_text([{"name": call["name"], "args": call["args"]} for call in calls])
    return "\n\n".join(turn["content"] for turn in closing)
