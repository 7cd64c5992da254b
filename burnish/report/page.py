"""The report as one HTML file, and its summary as a fragment for notebooks."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from burnish.report import advice, diffs, figures, next_steps, outcomes, search, wording
from burnish.report.chart import draw_curve
from burnish.report.doubtful_labels import doubtful_labels
from burnish.report.traces import trace
from burnish.runs.export import export_prompts
from burnish.runs.history import History
from burnish.state.counts import count
from burnish.state.result import Result
from burnish.state.template import spoken

_FILTERS = (
    advice.breakage,
    advice.confidence,
    advice.cost,
    advice.decision,
    advice.relative_cost,
    advice.ships,
    advice.side_names,
    diffs.parse_diff,
    diffs.source_diffs,
    diffs.source_text,
    diffs.word_changes,
    count,
    figures.dollars,
    figures.p_value,
    figures.percent,
    figures.points,
    next_steps.next_commands,
    next_steps.pinned_tally,
    next_steps.run_facts,
    outcomes.answers_given,
    outcomes.by_outcome,
    outcomes.confused_pairs,
    outcomes.has_partial_credit,
    outcomes.illegal_replies,
    outcomes.score_table,
    wording.origin_phrase,
    wording.spending,
    draw_curve,
    export_prompts,
    spoken,
    trace,
)
_TEMPLATES = Environment(
    loader=PackageLoader("burnish.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {function.__name__: function for function in _FILTERS}


def render_report(history: History) -> str:
    state = history.state
    return render_page(
        "report.html",
        history=history,
        state=state,
        setup=state.setup,
        result=(state.result or _result_so_far(history)).but(run=history.run),
        findings=search.findings(history),
        summaries=search.summaries(history),
        curve=search.curve(history),
        stages=search.stage_totals(history),
        doubtful_labels=doubtful_labels(history),
    )


def render_page(name: str, **values: object) -> str:
    """Fill a template that extends `page.html`."""
    script = (files("burnish.report") / "templates" / "report.js").read_text(encoding="utf-8")
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    template = _TEMPLATES.get_template(name)
    return template.render(values, script=Markup(script), script_hash=script_hash)


def render_summary(result: Result) -> str:
    return _TEMPLATES.get_template("notebook.html").render(result=result)


def _result_so_far(history: History) -> Result:
    """An unfinished run's result: it has no verdict, and nothing from the test split."""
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
