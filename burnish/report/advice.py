"""What a result means, in plain words: whether to ship it, how sure that is, and what it costs."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from burnish.report.figures import count, dollars, one_in, p_value, points, ratio
from burnish.report.outcomes import by_outcome, has_partial_credit

if TYPE_CHECKING:
    from burnish.state.result import Recommendation, Result
    from burnish.state.usage import Usage

SAME_COST = 0.02
"""Costs that differ by less than this share are called the same."""

_CONFIDENCE = ((0.001, "Very sure"), (0.01, "Sure"), (1.0, "Fairly sure"))
_USUAL_RECOMMENDATION: dict[str | None, Recommendation] = {
    "improved": "ship",
    "cheaper": "ship",
    "unchanged": "keep",
}


class Answer(NamedTuple):
    question: str
    short: str
    detail: str


def recommendation(result: Result) -> Recommendation:
    """The result's recommendation. An old run has none, and gets its verdict's usual one."""
    return result.recommendation or _USUAL_RECOMMENDATION.get(result.verdict, "test_more")


def finalist_name(result: Result) -> str:
    """What the finalist is called. It is the new prompt only once it has earned the place."""
    if recommendation(result) != "ship":
        return "Best candidate"
    return "New prompts" if len(result.returned) > 1 else "New prompt"


def decision(result: Result) -> Answer:
    """Whether to ship, with the verdict's sentence."""
    prompt = "prompts" if len(result.returned) > 1 else "prompt"
    short = {
        "ship": f"Yes. Ship the new {prompt}.",
        "keep": f"No. Keep your {prompt}.",
        "test_more": "Not yet. Test on more rows.",
    }[recommendation(result)]
    if result.verdict is None:
        short = "Not yet. The run has not finished."
    return Answer("Should I ship it?", short, result.summary)


def confidence(result: Result) -> Answer:
    """How strong the evidence is."""
    return Answer("How sure is that?", *_evidence(result))


def cost(result: Result) -> Answer | None:
    """What a request costs with the finalist, against the starting prompt."""
    if not (result.before and result.after):
        return None
    question = "What does it cost?"
    before, after = result.before.per_thousand, result.after.per_thousand
    if not was_compared(result):
        return Answer(question, "The same as now", f"{_prices(before)}.")
    times = result.cost_ratio or max(1, after.tokens) / max(1, before.tokens)
    prices = _prices(after, before)
    if result.verdict == "unchanged":
        detail = f"The best candidate would cost {_relative_cost(times)}. {prices}."
        return Answer(question, "The same as now", detail)
    return Answer(question, f"{_relative_cost(times).capitalize()} per request", f"{prices}.")


def breakage(result: Result) -> Answer | None:
    """How many test examples the finalist broke, and how many it fixed."""
    if not result.pairs or not was_compared(result):
        return None
    groups = by_outcome(result.pairs)
    broken, fixed = len(groups["broken"]), len(groups["fixed"])
    fell, rose = "broke", "fixed"
    if has_partial_credit(result.pairs):
        fell, rose = "scored lower", "raised"
    short = f"{count(broken, 'example')} {fell}" if broken else f"No example {fell}"
    detail = f"The {finalist_name(result).lower()} {rose} {fixed:,} of the {len(result.pairs):,}."
    return Answer("What got worse?", short, detail)


def was_compared(result: Result) -> bool:
    return bool(result.finalist)


def _evidence(result: Result) -> tuple[str, str]:
    if result.gain_interval is None or result.p_value is None:
        return "Not measured", "No prompt has been tested on held-out examples."
    if not was_compared(result):
        return "No gain was found", "That does not prove that there is no better prompt."
    low, high = result.gain_interval
    interval = f"The true change is probably between {points(low)} and {points(high)} points."
    luck = (
        f"Luck alone gives a gain this large {one_in(result.p_value)} ({p_value(result.p_value)})."
    )
    if result.test_reused and recommendation(result) == "ship":
        return "Less sure than it looks", f"These test examples were used before. {interval}"
    if result.verdict == "improved":
        word = next(word for limit, word in _CONFIDENCE if result.p_value <= limit)
        return word, f"{luck} {interval}"
    if result.verdict == "cheaper":
        return "Sure enough", f"Any loss is within the margin that counts as as good. {interval}"
    if high < 0:
        return "Sure", f"The best candidate is worse than your prompt. {interval}"
    if recommendation(result) == "test_more":
        scored_higher = (result.score or 0) > (result.seed_score or 0)
        return "Not sure", f"{luck} {interval}" if scored_higher else interval
    if result.reason:
        return "The score did not decide", f"A rule overrode it. {interval}"
    return "No gain was shown", interval


def _relative_cost(times: float) -> str:
    if abs(times - 1) < SAME_COST:
        return "about the same"
    if times >= 2:
        return f"{ratio(times)} as much"
    return f"{times - 1:.0%} more" if times > 1 else f"{min(0.99, 1 - times):.0%} less"


def _prices(thousand: Usage, earlier: Usage | None = None) -> str:
    """What a request uses, from the usage of a thousand. Dollars are left out of a free model's."""
    tokens = f"A request uses {count(thousand.tokens / 1000, 'token')}"
    if earlier:
        tokens += f", against {count(earlier.tokens / 1000)} now"
    if not thousand.cost:
        return tokens
    price = f"A thousand cost {dollars(thousand.cost)}"
    if earlier and earlier.cost:
        price += f", against {dollars(earlier.cost)}"
    return f"{tokens}. {price}"
