"""Which of the numbers in a reply is its answer."""

import re
from fractions import Fraction

from burnish.scoring.extract.numerals import NUMERAL, in_digits, parse_number, simplify, value_of
from burnish.scoring.extract.prose import (
    first_sentence,
    is_unfinished,
    sentences,
    without_step_numbers,
)
from burnish.scoring.extract.statements import parse_reply
from burnish.scoring.extract.tokens import has_english_word, unwrap, words

_ASIDE = re.compile(r"(?<=[\w%]) \([^()]*+\)|,? (?:because|since)\b.*| out of \d++")
_STARTS_WITH_NUMBER = re.compile(r"\W*+(?:(?:about|approximately|around|exactly) \W*+)?\d")
_EQUALS = re.compile("[=\u2248]")
_OPERATION = re.compile(
    r"\d[)%]*+ ?(?:[-+*^x\u00d7\u00f7]|/(?!\d)|\\times|\\cdot) ?(?:[-($]*+\d|[-(]*+$)"
    r"|\\(?:sqrt|pi|[dt]?frac|pm|[lg]eq?\b|neq?\b|log|ln|sin|cos|tan|binom)|[√π±≠≤≥]|\([^()]*+$"
    r"|\d\)?\^|\d(?: ?[-+*/] ?)?[abinx-z]\b|\b[bnx-z] ?[-+*] ?\d|(?:^|is )[<>]|[a-z]\(-?\d"
    r"|[(\[]-?[\d.]++, ?-?[\d.]++[,)\]]"
    # A multiplier that NUMERAL does not read, as in `5 hundred`, `5 Millionen` and `3万5千`.
    r"|\d (?i:hundred|lakh|crore|mil\b|mio\b|mill(?!ion\b)[io][oaó]?[nr]|[十百千萬億兆천만억])"
    r"|[万亿] ?\d|\d [万亿]|\d\.\d{3} ?(?:€|Euro)"
)
_ALTERNATIVES = re.compile(r"%?(?: [a-z]++)?,? (?:or|and)(?: maybe| possibly)? |%?,? | to |\u2013")
_DENIAL = re.compile(r"(?:\bnot|n't(?: be)?|\bthan|instead of|不.) $")
_INTRODUCED = re.compile(r"(?:\A(?:So )?|[:=是为])\W{0,4}\d")
_UNIT = re.compile(r" ?%?(?: ?[^\W\d_]++/?){0,2}")
_CONCLUSION = re.compile(r"\W*+(?:so|therefore|thus|hence|in total|finally)\b", re.I)


def extract_number(reply: str, question: str = "") -> Fraction | None:
    """The number that a reply gives. One that only repeats the question yields to a new one."""
    given = {value_of(number) for number in NUMERAL.finditer(question)}
    parsed = parse_reply(reply)
    found = parsed.read(lambda statement: _stated(statement, given), parse_number)
    if found is None:
        body = without_step_numbers(simplify(parsed.body))
        is_readable = _INTRODUCED.search(body) or has_english_word(words(f"{body} {question}"))
        found = _opening(body) or (_concluded(body, given) if is_readable else [])
    return found[0] if len(set(found)) == 1 else None


def _stated(statement: str, given: set[Fraction]) -> list[Fraction]:
    """The number that a statement starts with. `Answer:` may also head the whole working."""
    text = without_step_numbers(simplify(statement))
    sentence = in_digits(first_sentence(text))
    is_working = _EQUALS.search(sentence) and _EQUALS.search(text, len(sentence))
    if _STARTS_WITH_NUMBER.match(sentence) and not is_working:
        return _with_alternative(_results(sentence))
    return _concluded(text, given)


def _opening(body: str) -> list[Fraction]:
    """A number that stands alone at the start, with at most a unit, before any explanation."""
    first, *rest = sentences(body) or [""]
    head = unwrap(_ASIDE.sub("", in_digits(first)))
    number = NUMERAL.match(head)
    # `8 apples` above more working is a given, not a result.
    is_given = rest and number and number.end() < len(head) and _EQUALS.search(body)
    if not number or not _UNIT.fullmatch(head, number.end()) or is_given:
        return []
    rival = parse_number("".join(rest[:1]))
    return [value_of(number)] if rival is None else [value_of(number), rival]


def _concluded(body: str, given: set[Fraction]) -> list[Fraction]:
    """The last number that the reply arrives at."""
    repeated: list[Fraction] = []
    unfinished = is_unfinished(body)
    for sentence in reversed(sentences(body if NUMERAL.search(body) else in_digits(body))):
        numbers = [] if sentence.endswith("?") else _results(sentence)
        if not numbers and (unfinished or _OPERATION.search(sentence)):
            return []  # The working breaks off before its result.
        unfinished = False
        if not numbers:
            continue
        offered = _with_alternative(numbers)
        if _EQUALS.search(sentence) or (len(offered) > 1 and set(offered) - given):
            return offered
        values = [value_of(number) for number in numbers]
        new = [value for value in values if value not in given]
        if new or _CONCLUSION.match(sentence):
            return (new or values)[-1:]
        repeated = repeated or values
    return repeated


def _results(sentence: str) -> list[re.Match[str]]:
    """The numbers after the last equals sign, unless they are still to be worked out or denied."""
    result = _EQUALS.split(_ASIDE.sub("", sentence) or sentence)[-1]
    if _OPERATION.search(result):
        return []
    return [
        number
        for number in NUMERAL.finditer(result)
        if not _DENIAL.search(result, max(0, number.start() - 12), number.start())
    ]


def _with_alternative(numbers: list[re.Match[str]]) -> list[Fraction]:
    """The first number, and the second if it is offered beside it, as in `5 or 6`."""
    if len(numbers) > 1:
        first, second = numbers[:2]
        if _ALTERNATIVES.fullmatch(first.string, first.end(), second.start()):
            return [value_of(first), value_of(second)]
    return [value_of(number) for number in numbers[:1]]
