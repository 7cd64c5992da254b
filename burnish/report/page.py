"""The report as one HTML file, and its summary as a fragment for notebooks."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from burnish.report import figures, outcomes
from burnish.report.changes import word_changes
from burnish.report.chart import draw_ascent
from burnish.report.journey import ascent, stage_totals
from burnish.report.suspects import suspects
from burnish.runs.export import export_prompts
from burnish.runs.history import History
from burnish.state.prompt import Prompt
from burnish.state.result import Result


def export_prompt(prompt: Prompt, format: str) -> str:
    return export_prompts({"prompt": prompt}, {}, format)


_TEMPLATES = Environment(
    loader=PackageLoader("burnish.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    helper.__name__: helper
    for helper in (
        figures.count,
        figures.dollars,
        figures.p_value,
        figures.percent,
        figures.points,
        outcomes.answers_given,
        outcomes.by_outcome,
        outcomes.illegal_replies,
        outcomes.mixups,
        draw_ascent,
        export_prompt,
        word_changes,
    )
}


def render_report(history: History) -> str:
    state = history.state
    script = (files("burnish.report") / "templates" / "report.js").read_text(encoding="utf-8")
    return _TEMPLATES.get_template("report.html").render(
        history=history,
        state=state,
        setup=state.setup,
        result=state.result or _so_far(history),
        stopped=state.result is None and history.proposal is None,
        ascent=ascent(history),
        stages=stage_totals(history),
        suspects=suspects(history),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def render_template(name: str, **values: object) -> str:
    return _TEMPLATES.get_template(name).render(values)


def render_summary(result: Result) -> str:
    return _TEMPLATES.get_template("notebook.html").render(result=result, stopped=False)


def _so_far(history: History) -> Result:
    """A result with no verdict and nothing from the test split."""
    state = history.state
    return Result(
        returned=state.best.prompts,
        baseline=state.baseline.prompts,
        finalist=state.best_id,
        test_reused=state.setup.test_reused,
        usage=history.usage,
        formula=state.study,
        notes=(*state.setup.notes, *state.notes),
        proposal=history.proposal,
    )
