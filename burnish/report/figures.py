"""Numbers as the report writes them."""

from math import floor, log10


def percent(score: float) -> str:
    return f"{score:.1%}"


def points(gain: float) -> str:
    """A difference of two scores in percentage points, with its sign."""
    change = round(100 * gain, 1)
    return f"{change:+.1f}".replace("-", "\N{MINUS SIGN}") if change else "0.0"


def dollars(cost: float | None) -> str:
    """A cost with at least two significant digits, so that a small one never reads as zero."""
    if cost is None:
        return "unknown"
    return f"${cost:,.{max(2, 1 - floor(log10(cost)))}f}" if cost else "$0"


def ratio(times: float) -> str:
    return f"{times:.1f}".removesuffix(".0") + " times"


def p_value(p: float) -> str:
    if p < 1e-6:
        return "p < 0.000001"
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def one_in(chance: float) -> str:
    """A probability as a frequency, such as "about 1 time in 29"."""
    if chance < 1e-6:
        return "less than once in a million"
    if chance < 0.001:
        return "less than once in 1,000"
    if chance > 0.4:
        return f"about {chance:.0%} of the time"
    return f"about 1 time in {1 / chance:,.0f}"
