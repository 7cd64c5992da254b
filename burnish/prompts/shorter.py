"""The request for shorter wording."""

from collections.abc import Sequence

from burnish.prompts.ask import Ask, Typed, listing, numbered, sections


class Shortened(Typed):
    passages: list[str]


def shorten(task: str, passages: Sequence[str]) -> Ask[Shortened]:
    text = sections(
        "You shorten the prompt that a language model is given, so that each call costs less.",
        ("Task", task),
        ("Passages of the prompt", numbered(passages)),
        f"Rewrite each of the {len(passages)} passages in as few words as will do, in the same "
        "order and language, without its number. Keep every rule, name, figure and exception, and "
        "any list markers. Leave out courtesy, reasons and repetition. Add nothing.",
    )
    return Ask(text, listing(Shortened, "passages", len(passages)))
