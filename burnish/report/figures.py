"""Numbers as the report writes them."""

from math import floor, log10


def percent(score: float) -> str:
    return f"{score:.1%}"


def points(gain: float) -> str:
    """A difference of two scores, with its sign."""
    change = round(100 * gain, 1)
    return f"{change:+.1f}".replace("-", "\N{MINUS SIGN}") if change else "0.0"


def count(number: float, noun: str = "") -> str:
    plural = "s" if noun and number != 1 else ""
    return f"{number:,.0f} {noun}{plural}".strip()


def dollars(cost: float | None) -> str:
    """With two significant digits at least, so that a small cost never reads as none."""
    if cost is None:
        return "unknown"
    return f"${cost:,.{max(2, 1 - floor(log10(cost)))}f}" if cost else "$0"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
