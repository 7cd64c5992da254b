"""A comparison as one HTML file."""

import os
from pathlib import Path

from burnish.report.diffs import text_diff
from burnish.report.page import render_page
from burnish.state.errors import InputError, StorageError
from burnish.state.evaluation import ComparedRow, Comparison, GradedRow, Side
from burnish.state.example import Example
from burnish.state.result import Pair
from burnish.state.results import RowResult


def require_page_path(path: Path) -> None:
    """Refuse a place that cannot take the page, before any call is paid for."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The page's name must end in .html, and {path} does not.")
    if path.is_dir() or not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError(f"Cannot write {path}. Check that its folder exists.")


def write_comparison(comparison: Comparison, path: Path) -> None:
    page = render_page(
        "comparison.html",
        comparison=comparison,
        diff=text_diff(*map(_text, comparison.sides)),
        pairs=list(map(_pair, comparison.rows)),
    )
    try:
        path.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}.") from None


def _text(side: Side) -> str:
    several = len(side.prompts) > 1
    texts = [f"[{name}]\n" * several + prompt.text for name, prompt in side.prompts.items()]
    return "\n\n".join(texts)


def _pair(row: ComparedRow) -> Pair:
    example = Example(inputs=row.a.inputs, answers=(row.a.gold,) if row.a.gold else ())
    return Pair(example=example, before=_result(row.a), after=_result(row.b))


def _result(graded: GradedRow) -> RowResult:
    return RowResult(**graded.model_dump(exclude={"inputs", "gold"}))
