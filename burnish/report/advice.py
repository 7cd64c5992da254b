"""What a result means, in plain words: whether to ship it, how sure that is, and what it costs."""

from typing import TYPE_CHECKING, NamedTuple

from burnish.report.figures import dollars, one_in, p_value, points, ratio
from burnish.report.outcomes import by_outcome, has_partial_credit
from burnish.state.counts import count

if TYPE_CHECKING:
    from burnish.state.result import Result
    from burnish.state.usage import Usage

SAME_COST = 0.02
"""Costs that differ by less than this share are called the same."""

_CONFIDENCE = ((0.001, "Very sure"), (0.01, "Sure"), (1.0, "Fairly sure"))


class Answer(NamedTuple):
    question: str
    short: str
    detail: str


def ships(result: Result) -> bool:
    return result.recommendation == "ship"


def was_compared(result: Result) -> bool:
    """Whether the test had two sides: a changed prompt, or another model."""
    return bool(result.finalist or result.migration)


def side_names(result: Result) -> list[str]:
    """What each side of the test is called. A finalist is "new" only if it should be shipped."""
    if move := result.migration:
        return [f"Today, on {move.reference_model}", f"On {move.model}"]
    plural = "s" if len(result.returned) > 1 else ""
    finalist = f"New prompt{plural}" if ships(result) else "Best candidate"
    return [f"Starting prompt{plural}", finalist][: 2 if result.finalist else 1]


def decision(result: Result) -> Answer:
    """Whether to ship, with the verdict's sentence."""
    prompt = "prompts" if len(result.returned) > 1 else "prompt"
    yes, no = f"Ship the new {prompt}", f"Keep your {prompt}"
    if move := result.migration:
        yes = f"Move to {move.model}{', with the new prompt' if result.finalist else ''}"
        no = f"Stay on {move.reference_model}"
    short = {
        "ship": f"Yes. {yes}.",
        "keep": f"No. {no}.",
        "test_more": "Not yet. Test on more rows.",
        None: "Not yet. The run has not finished.",
    }[result.recommendation]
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
    prices = _prices(after, before)
    if result.cost_ratio is None:
        return Answer(question, "Unknown", f"A model has no known price. {prices}.")
    relative = relative_cost(result.cost_ratio)
    if result.verdict == "unchanged":
        change = "The move" if result.migration else "The best candidate"
        return Answer(question, "The same as now", f"{change} would cost {relative}. {prices}.")
    return Answer(question, f"{relative.capitalize()} per request", f"{prices}.")


def breakage(result: Result) -> Answer | None:
    """How many test examples the finalist broke, and how many it fixed."""
    if not result.pairs or not was_compared(result):
        return None
    groups = by_outcome(result.pairs)
    broken, fixed = len(groups["broken"]), len(groups["fixed"])
    fell, rose = "broke", "was fixed" if fixed == 1 else "were fixed"
    if has_partial_credit(result.pairs):
        fell, rose = "scored lower", "scored higher"
    short = f"{count(broken, 'example')} {fell}" if broken else f"No example {fell}"
    detail = f"Of the {len(result.pairs):,} tested, {count(fixed) if fixed else 'none'} {rose}."
    return Answer("What got worse?", short, detail)


def _evidence(result: Result) -> tuple[str, str]:
    if result.gain_interval is None or result.p_value is None:
        return "Not measured", "No prompt has been tested on held-out examples."
    if not was_compared(result):
        return "No gain was found", "That does not prove that there is no better prompt."
    low, high = result.gain_interval
    interval = f"The true change is probably between {points(low)} and {points(high)} points."
    luck = f"Luck alone would do this well {one_in(result.p_value)} ({p_value(result.p_value)})."
    if result.test_reused and ships(result):
        return "Less sure than it looks", f"These test examples were used before. {interval}"
    if result.verdict == "improved":
        word = next(word for limit, word in _CONFIDENCE if result.p_value <= limit)
        return word, f"{luck} {interval}"
    if result.verdict == "cheaper":
        return "Sure enough", f"{interval} Any loss is within the allowed margin."
    if high < 0:
        return "Sure", f"It is worse than what you have. {interval}"
    if result.recommendation == "test_more":
        claims_gain = result.goal == "accuracy" and (result.score or 0) > (result.seed_score or 0)
        doubt = luck if claims_gain else "A loss that matters is not ruled out."
        return "Not sure", f"{doubt} {interval}"
    if result.reason:
        return "The score did not decide", f"A rule overrode it. {interval}"
    return "No gain was shown", interval


def relative_cost(times: float) -> str:
    """Such as "8.3 times as much" or "40% less"."""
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
