"""A first task file for a file of examples, with every guess spelled out."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from textwrap import shorten

from burnish.data.answers import read_answers
from burnish.data.cells import as_text
from burnish.data.files import UTF_8
from burnish.data.names import suggests_answer, suggests_input
from burnish.data.readers import read_table
from burnish.data.roles import NO_ANSWER, free_columns, infer_answer, variety
from burnish.data.table import Table
from burnish.state.errors import InputError
from burnish.state.task import Task

_MAX_CLASSES_SHOWN = 12
_PLAIN = re.compile(r"(?!null$|true$|false$)[A-Za-z][\w./-]*( [\w./-]+)*")
_SETTINGS = """\
# auto, exact, choice, balanced_accuracy, macro_f1, number, contains, f1, set, json,
# tool_calls, judge, or file.py:function.
metric: auto

# The model that the prompt is for. Name it here or with --model.
# model: openai:gpt-4o-mini

# A hard cap on spending, which also sets the effort: max_calls, max_tokens or max_cost.
# max_calls: 500
"""


def starter_task(data: Path, destination: Path, encoding: str | None = None) -> str:
    """The text of a task file that will be saved at `destination`."""
    table = read_table(data, Task(encoding=encoding or UTF_8))
    answer, sure = _guess_answer(table)
    path = Path(os.path.relpath(data.resolve(), destination.resolve().parent)).as_posix()
    sections = [
        ["# A Burnish task. Check it with `burnish optimize THIS_FILE --dry-run`."],
        [
            "# Replace this with your own prompt. {name} stands for the column of that name;",
            "# with no variables, the inputs follow the text.",
            "prompt: |-",
            "  Give the right answer for this input.",
        ],
        [*map(_comment, table.notes), f"data: {_scalar(path)}  # {len(table):,} rows"],
        *([[f"encoding: {_scalar(encoding)}"]] if encoding else []),
        _input_lines(table, answer),
        _answer_lines(table, answer, sure),
    ]
    return "\n\n".join([*map("\n".join, sections), _SETTINGS])


def _guess_answer(table: Table) -> tuple[str | None, bool]:
    """The answer column, and whether it is the only one that could be meant."""
    try:
        return infer_answer(table, (), has_inputs=False), True
    except InputError:
        free = free_columns(table)
    if len(free) < 2:
        return None, False

    def promise(name: str) -> tuple[bool, bool, float]:
        return suggests_answer(name), not suggests_input(name), -variety(table.columns[name])

    return max(reversed(free), key=promise), False


def _input_lines(table: Table, answer: str | None) -> Iterator[str]:
    free = [path for name in free_columns(table, [answer]) for path in _fields(table, name)]
    named = [path for path in free if _suggests_input(path.rpartition(".")[2])]
    chosen = named or free[:1]
    yield "# What the model sees."
    if len(free) > 1:
        yield f"# A guess from the columns' {'names' if named else 'order'}: check it."
        yield "# Uncomment any other that the model needs, but none that gives the answer away."
    yield "inputs:"
    for path in free:
        mark = "" if path in chosen else "# "
        yield f"  {mark}- {_scalar(path)}  {_comment(_first_value(table, path))}"


def _fields(table: Table, name: str) -> list[str]:
    """The column itself or, if it is a record with an input in it, each of its fields."""
    paths = table.field_paths(name)
    return paths if any(suggests_input(path.rpartition(".")[2]) for path in paths) else [name]


def _suggests_input(name: str) -> bool:
    return suggests_input(name) or name.casefold() in ("options", "choices")


def _answer_lines(table: Table, answer: str | None, sure: bool) -> Iterator[str]:
    if answer is None:
        yield "# No column holds answers, so a judge can score the replies against a rubric."
        yield f"answer: {NO_ANSWER}"
        yield "# rubric: The reply is correct, complete and brief."
        return
    yield "# The right answers." if sure else "# The right answers. A guess: check it."
    yield f"answer: {_scalar(answer)}  {_comment(_first_value(table, answer))}"
    [answers] = read_answers(Task(metric="exact"), [(table, answer)])
    counts = Counter(each[0] for each in answers if each)
    if len(counts) > min(_MAX_CLASSES_SHOWN, counts.total() / 2):
        return
    yield _comment(", ".join(f"{label} ({count:,})" for label, count in counts.most_common()), 300)
    if all(map(str.isdecimal, counts)):
        yield "# If these are codes, say what they mean, so that the model can answer in words."
        yield "# label_names:"
        yield from (f"#   {code}: NAME" for code in sorted(counts, key=int))


def _first_value(table: Table, path: str) -> str:
    value = next(filter(None, map(as_text, table.cells(path))), "")
    return f"such as: {value[:45]}{'...' if len(value) > 45 else ''}"


def _comment(text: str, width: int = 98) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return f"# {shorten(printable, width, placeholder=' ...')}"


def _scalar(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())
