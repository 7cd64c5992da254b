"""Gold answers in one spelling each."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from unicodedata import normalize

from burnish.data.answer_cells import written_answers
from burnish.data.cells import as_text
from burnish.data.numbers import PLAIN_NUMBER, in_plain_notation, without_point
from burnish.data.table import Table
from burnish.state.errors import InputError
from burnish.state.example import input_key
from burnish.state.task import Task

Answers = tuple[str, ...]

_MAX_CLASSES = 1_000
_FAILED_CELL = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!)|NaN|nan")
_NO_NUMBER = {"na", "n/a", "null", "none", "-", "?"}


def read_answers(task: Task, columns: Sequence[tuple[Table, str]]) -> list[list[Answers]]:
    """Each row's acceptable answers. Tables are read together, so that they spell labels alike."""
    written, are_labels = written_answers(task, columns)
    counts: Counter[Answers] = Counter()
    for rows in written:
        counts.update(rows)
    tally: Counter[str] = Counter()
    for answers, count in counts.items():
        for text in answers:
            tally[text] += count

    def place_of(text: str) -> str:
        return next(
            table.where(at)
            for (table, _), rows in zip(columns, written, strict=True)
            for at, answers in enumerate(rows)
            if text in answers
        )

    steps = _steps(task, tally)
    decoded: dict[str, str] = {}
    for text in tally:
        try:
            decoded[text] = _through(steps, text)
        except ValueError as error:
            raise InputError(f"{place_of(text)}: {error}") from None
    decoded = _one_spelling_each(decoded, tally)
    final = {
        answers: tuple(dict.fromkeys(filter(None, map(decoded.__getitem__, answers))))
        for answers in counts
    }
    if are_labels:
        final = {texts: _as_one_answer(texts, final[texts], task.metric) for texts in final}
    return [[final[answers] for answers in rows] for rows in written]


def _as_one_answer(written: Answers, labels: Answers, metric: str) -> Answers:
    """Several labels as one answer. An empty list is an answer too, unlike an empty cell."""
    if written and not labels:
        return ()
    # `auto` knows a JSON list for a set of labels, however few rows have more than one.
    as_json = metric == "auto" or not labels or any("," in label for label in labels)
    return (as_text(list(labels)) if as_json else ", ".join(labels),)


def _steps(task: Task, texts: Collection[str]) -> list[Callable[[str], str]]:
    """What is done to each answer. A step returns "" for no answer, or raises ValueError."""
    missing = _missing(texts, named={*map(_class_key, task.label_names)})
    respelled = dict.fromkeys(missing, "")
    if task.metric in ("auto", "number"):
        respelled |= in_plain_notation([text for text in texts if text not in missing])
    steps: list[Callable[[str], str]] = [lambda text: respelled.get(text, text)]
    if task.answer_pattern:
        steps.append(partial(_picked, _compiled(task.answer_pattern)))
    if task.threshold is not None:
        steps.append(partial(_side_of, task.threshold))
    steps.append(without_point)
    if task.label_names:
        names = {_class_key(name): name for name in task.label_names.values()}
        names |= {_class_key(code): name for code, name in task.label_names.items()}
        steps.append(partial(_name_of, names))
    return steps


def _through(steps: Iterable[Callable[[str], str]], text: str) -> str:
    for step in steps:
        text = text and step(text)
    return text


def _missing(texts: Collection[str], named: set[str]) -> set[str]:
    """What stands for no answer. "None" and "n/a" do among numbers, but can be classes."""
    failed = {"", *filter(_FAILED_CELL.fullmatch, texts)}
    blanks = {text for text in texts if text.casefold() in _NO_NUMBER - named}
    others = [text for text in texts if text not in failed and text not in blanks]
    return failed | blanks if others and all(map(PLAIN_NUMBER.fullmatch, others)) else failed


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(f"'answer_pattern' is not a regular expression: {error}.") from None


def _picked(pattern: re.Pattern[str], text: str) -> str:
    matches = list(pattern.finditer(text))
    if not matches:
        raise ValueError(f"'answer_pattern' finds nothing in the answer that ends {text[-40:]!r}.")
    return matches[-1][matches[-1].lastindex or 0].strip()


def _side_of(threshold: float, text: str) -> str:
    if not PLAIN_NUMBER.fullmatch(text):
        raise ValueError(f"'threshold' needs a number, and the answer is {text[:40]!r}.")
    return "1" if float(text.replace(",", ".")) >= threshold else "0"


def _class_key(text: str) -> str:
    """Equal for the ways in which people type one label."""
    return input_key([without_point(normalize("NFKC", text).strip())]).removesuffix(".") or text


def _name_of(names: dict[str, str], text: str) -> str:
    name = names.get(_class_key(text))
    if name is None:
        raise ValueError(
            f"'label_names' has no name for the answer {text[:40]!r}. "
            'Add one, or name it "" to leave such rows out.'
        )
    return name


def _one_spelling_each(decoded: dict[str, str], tally: Counter[str]) -> dict[str, str]:
    """Give each class its commonest spelling. Free text keeps its case, which may be the point."""
    most = min(_MAX_CLASSES, 0.75 * tally.total())
    classes: dict[str, Counter[str]] = {}
    for text, answer in decoded.items():
        classes.setdefault(_class_key(answer), Counter())[answer] += tally[text]
        if len(classes) > most:
            return decoded
    usual = {key: spellings.most_common(1)[0][0] for key, spellings in classes.items()}
    return {text: usual[_class_key(answer)] for text, answer in decoded.items()}
