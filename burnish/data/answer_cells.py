"""What an answer's cell holds: one answer, alternatives, several labels or an assertion."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from burnish.data.cells import as_text, is_flat_list, parsed
from burnish.data.names import suggests_alternatives, suggests_labels
from burnish.data.roles import variety
from burnish.data.table import Table
from burnish.state.errors import InputError
from burnish.state.task import Task

_PROMPTFOO_COLUMN = re.compile(r"__expected\d*")
_ASSERTION = re.compile(
    r"((?:not-)?(?:equals|i?contains(?:-[a-z]+)?|is-[a-z-]+|starts-with|regex|similar|levenshtein"
    r"|javascript|fn|eval|python|ruby|webhook|file|grade|llm-rubric|g-eval|factuality|classifier"
    r"|model-graded-[a-z]+|answer-relevance|context-[a-z]+|moderation|rouge-n|bleu|gleu|meteor"
    r"|perplexity(?:-score)?|latency|cost|word-count|finish-reason))"
    r"(?:\([\d.]+\))?(?::\s*(.*))?",
    re.DOTALL,
)


class Written(NamedTuple):
    tables: list[list[tuple[str, ...]]]
    """For each table, the texts in each row's cell."""
    are_labels: bool
    """Whether a row's texts are one answer together, and not alternatives."""


def written_answers(task: Task, columns: Sequence[tuple[Table, str]]) -> Written:
    tables = [_cells(task, table, name) for table, name in columns]
    if task.metric == "json":
        return Written([[(as_text(cell),) for cell in cells] for cells in tables], False)
    if all(map(_is_plain_text, tables)):
        # A million rows may have six labels between them, so each is read once.
        texts = {cell: (as_text(cell),) for cells in tables for cell in set(cells)}
        return Written([[texts[cell] for cell in cells] for cells in tables], False)
    # Under a singular name, text such as [0, 1] is one answer that happens to look like a list.
    name = columns[0][1]
    if suggests_labels(name) or (suggests_alternatives(name) and name.lower().endswith("s")):
        tables = [list(map(parsed, cells)) for cells in tables]
    choices = [[_choices(cell) for cell in cells] for cells in tables]
    has_choices = any(len(each) > 1 for rows in choices for each in rows if each)
    tables = [
        [cell if chosen is None else chosen for cell, chosen in zip(*pair, strict=True)]
        for pair in zip(tables, choices, strict=True)
    ]
    # Beside tool calls or other records, an empty list is an answer: call nothing, or find none.
    if task.metric == "tool_calls" or any(_holds_records(each) for rows in tables for each in rows):
        tables = [["[]" if cell == [] else cell for cell in cells] for cells in tables]
    lists = [cell for cells in tables for cell in cells if is_flat_list(cell)]
    are_labels = has_choices or _are_labels(task, *columns[0], lists)
    return Written([[_texts(cell, are_labels) for cell in cells] for cells in tables], are_labels)


def _is_plain_text(cells: list[Any]) -> bool:
    """Whether every cell is text that holds no list or record."""
    return set(map(type, cells)) == {str} and all(parsed(cell) is cell for cell in set(cells))


def _texts(cell: Any, are_labels: bool) -> tuple[str, ...]:
    if are_labels:
        cell = parsed(cell)
    return tuple(map(as_text, cell)) if is_flat_list(cell) else (as_text(cell),)


def _holds_records(cell: object) -> bool:
    return isinstance(cell, dict | list) and not is_flat_list(cell)


def _choices(cell: object) -> list[Any] | None:
    """The labels of Label Studio's `{"choices": [...]}`."""
    record = parsed(cell)
    if isinstance(record, dict) and record.keys() == {"choices"}:
        return record["choices"] if is_flat_list(record["choices"]) else None
    return None


def _are_labels(task: Task, table: Table, name: str, lists: list[list[Any]]) -> bool:
    """Whether lists are several labels. Stops if neither the metric nor the column tells."""
    if task.metric == "set":
        return bool(lists)
    several = next((each for each in lists if len(set(each)) > 1), None)
    if several is None or task.metric != "auto" or _PROMPTFOO_COLUMN.fullmatch(name):
        return False
    if suggests_labels(name) and not task.rubric:
        table.notes.append(f"Took each list in '{name}' as several labels, all to be given.")
        return True
    if task.rubric or (suggests_alternatives(name) and not _recombine(lists)):
        table.notes.append(f"Took each list in '{name}' as alternatives, of which any is right.")
        return False
    raise InputError(
        f"The answers in '{name}' of {table.source} are lists, such as {as_text(several)[:80]}. "
        "If a reply must give every item, use `--metric set` (or `json`, if their order counts). "
        "If any one item is right, use `--metric choice` for classes or `--metric exact` for text."
    )


def _recombine(lists: list[list[Any]]) -> bool:
    """Whether most items turn up in several different lists, as labels do and synonyms do not."""
    counts = Counter(item for each in set(map(frozenset, lists)) for item in each)
    return sum(count for count in counts.values() if count > 1) > counts.total() / 2


def _cells(task: Task, table: Table, name: str) -> list[Any]:
    """The column's cells, with any of promptfoo's assertions reduced to what they expect."""
    cells = table.cells(name)
    if not _PROMPTFOO_COLUMN.fullmatch(name):
        return cells
    assertions = [_assertion(as_text(cell), table.where(at)) for at, cell in enumerate(cells)]
    expected = [value for _, value in assertions]
    partial = any("contains" in kind for kind, _ in assertions)
    if partial and task.metric == "auto" and variety(expected) > 0.5:
        raise InputError(
            f"'{name}' in {table.source} says what replies must contain, and those are not "
            "classes. Use `--metric contains`, or `--metric exact` to ask for nothing more."
        )
    return expected


def _assertion(text: str, where: str) -> tuple[str, str | list[str]]:
    found = _ASSERTION.fullmatch(text)
    # A bare word such as "cost" is a label. Only the checks of a format stand without a value.
    if not found or (found[2] is None and "-" not in found[1]):
        return "equals", text
    kind, value = found[1], found[2] or ""
    if kind in ("equals", "contains", "icontains"):
        return kind, value
    if kind in ("contains-any", "icontains-any"):
        return kind, value.split(",")
    raise InputError(
        f"{where}: no metric matches the assertion '{kind}'. Burnish reads equals, contains, "
        "icontains and their -any forms. Leave the row out, or use `--answer none` with a --rubric."
    )
