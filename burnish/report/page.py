"""The report as one HTML file."""

from burnish.runs.history import History
from burnish.state.result import Result


def render_report(history: History) -> str:
    return ""


def render_summary(result: Result) -> str:
    return ""
