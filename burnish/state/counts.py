"""Counts in sentences."""


def count(number: float, noun: str = "") -> str:
    """A whole number with its noun, such as "1 call" or "2,000 calls"."""
    plural = "s" if noun and round(number) != 1 else ""
    return f"{number:,.0f} {noun}{plural}".strip()
