"""The best score against tokens spent, as SVG that the page's style sheet colours."""

from decimal import Decimal
from itertools import pairwise
from xml.etree.ElementTree import tostring

import leather  # type: ignore[import-untyped]
from markupsafe import Markup

from burnish.report.search import Curve


def draw_curve(curve: Curve, width: int, height: int) -> Markup:
    dots = [(point.tokens, 100 * point.score) for point in curve.points]
    spans = pairwise([*dots, (curve.tokens, 0)])
    stairs = [(tokens, score) for (start, score), (end, _) in spans for tokens in (start, end)]
    chart = leather.Chart()
    chart.add_x_scale(0, curve.tokens)
    chart.add_y_scale(0, 100)
    chart.add_x_axis(tick_formatter=lambda tokens, *_: _short(tokens), name="Tokens spent")
    chart.add_y_axis(ticks=range(0, 101, 25), tick_formatter=lambda score, *_: f"{score}%")
    chart.add_line(stairs, stroke_color="currentColor")
    chart.add_dots(dots, fill_color="currentColor", radius=4)
    return Markup(tostring(chart.to_svg_group(width, height), encoding="unicode"))


def _short(tokens: Decimal) -> str:
    size, unit = (1e6, "M") if tokens >= 1e6 else (1e3, "k") if tokens >= 1e3 else (1, "")
    return f"{float(tokens) / size:g}{unit}"
