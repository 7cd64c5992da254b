"""A comparison as one HTML file."""

import os
from difflib import unified_diff
from pathlib import Path

from burnish.report.page import render_template
from burnish.state.errors import InputError, StorageError
from burnish.state.evaluation import Comparison, Side


def require_page_path(path: Path) -> None:
    """Refuse a place that cannot take the page, before any call is paid for."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The page's name must end in .html, and {path} does not.")
    if path.is_dir() or not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError(f"Cannot write {path}. Check that its folder exists.")


def write_comparison(comparison: Comparison, path: Path) -> None:
    a, b = map(_lines, comparison.sides)
    diff = list(unified_diff(a, b, lineterm=""))[2:]
    page = render_template("comparison.html", comparison=comparison, diff=diff)
    try:
        path.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}.") from None


def _lines(side: Side) -> list[str]:
    several = len(side.prompts) > 1
    texts = [f"[{name}]\n" * several + prompt.text for name, prompt in side.prompts.items()]
    return "\n\n".join(texts).splitlines()
