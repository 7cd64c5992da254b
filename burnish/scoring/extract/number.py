"""Numeric answers, with their commas, currencies, units and fractions."""

import re
from fractions import Fraction

from burnish.scoring.extract.statements import parse_reply, sentences
from burnish.scoring.extract.tokens import plain, unwrap

_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NAMES = {name: value for value, name in enumerate(_SMALL.split())} | {
    name: 10 * value for value, name in enumerate(_TENS.split(), start=2)
}
_NAME = re.compile(
    rf"\b(?:({_TENS.replace(' ', '|')})[- ])?({'|'.join(_NAMES)})\b(?!-| of\b| hundred| half)", re.I
)
_NUMBER = re.compile(
    r"(?<![\w.^/])(?<!\d[,:])(?P<sign>(?<![)%])-)?[$€£¥]?"
    r"(?:(?:(?P<whole>\d{1,9}) )?(?P<top>\d{1,30})/(?P<bottom>[1-9]\d{0,29})"
    r"|(?P<grouped>[1-9]\d{0,2}(?:,\d{3}){1,30}+(?:\.\d{1,60})?)"
    r"|(?P<digits>(?:\d{1,100}+(?:\.\d{1,100}|,\d\d?)?+|\.\d{1,100}+)(?:[eE][-+]?\d{1,3})?+))"
    rf"(?![.,:/]?\d)(?: (?P<scale>{'|'.join(_SCALES)})\b)?"
)
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{(-?\d++)\}\{(\d++)\}")
_LATEX_POWER = re.compile(r" ?(?:\\times|\\cdot|[x*\u00d7]) ?10\^\{?(-?\d++)\}?")
_DECORATION = re.compile(r"\\[,!()\[\]]|\\(?=[$%])|\*\*|`|[{}](?=,)|(?<=,)\}")
_ASIDE = re.compile(r"(?<=[\w%]) \([^()]*+\)|,? (?:because|since)\b.*")
_OPERATION = re.compile(
    r"\d[)%]*+ ?(?:[-+*/^x\u00d7\u00f7]|\\times|\\cdot) ?[-($]*+\d|\\sqrt|\^\{?\d{2}"
)
_ALTERNATIVES = re.compile(r"%?(?: [a-z]++)?,? (?:or|and)(?: maybe| possibly)? |%?,? | to |\u2013")
_DENIAL = re.compile(r"(?:\bnot|n't(?: be)?|rather than|instead of) $")
_UNIT = re.compile(r" ?%?(?: ?[^\W\d_]++[/²³]?){0,2}")
_CONCLUSION = re.compile(r"\W*+(?:so|therefore|thus|hence|in total|finally)\b|.*=", re.I)
_LIST_NUMBER = re.compile(r"^[#* ]{0,8}(?:step \d++[.:]?|\d{1,2}[.)](?= ++\S))", re.I | re.M)


def parse_number(text: str) -> Fraction | None:
    """The value of a text that is a number and nothing else."""
    number = _NUMBER.fullmatch(_simplify(unwrap(text)).removesuffix("%").strip())
    return _value(number) if number else None


def extract_number(reply: str, question: str = "") -> Fraction | None:
    """The number that a reply gives. One that only repeats the question yields to a new one."""
    parsed = parse_reply(reply)
    found = parsed.read(_stated)
    if found is None:
        given = {_value(number) for number in _NUMBER.finditer(question)}
        body = _simplify(parsed.body)
        found = _opening(body) or _concluded(body, given)
    return found[0] if len(set(found)) == 1 else None


def _stated(statement: str) -> list[Fraction]:
    sentence = next(iter(sentences(_simplify(statement))), "")
    numbers = _results(sentence) or _results(_NAME.sub(_spell_in_digits, sentence))
    return _with_alternatives(numbers)


def _opening(body: str) -> list[Fraction]:
    """A number that stands alone at the start, with at most a unit, before any explanation."""
    first, *rest = sentences(body) or [""]
    is_list = re.match(r"1[.)] ", body) and re.search(r"^2[.)] ", body, re.M)
    head = unwrap(_ASIDE.sub("", _NAME.sub(_spell_in_digits, first)))
    number = _NUMBER.match(head)
    if not number or not _UNIT.fullmatch(head, number.end()) or is_list:
        return []
    rival = parse_number(rest[0]) if rest else None
    return [_value(number)] if rival is None else [_value(number), rival]


def _concluded(body: str, given: set[Fraction]) -> list[Fraction]:
    """The last number that the reply arrives at."""
    repeated: list[Fraction] = []
    for sentence in reversed(sentences(_LIST_NUMBER.sub("", body))):
        numbers = _results(sentence)
        if not numbers and _OPERATION.search(sentence):
            return []  # The working was cut off.
        if not numbers or sentence.endswith("?"):
            continue
        if len(alternatives := _with_alternatives(numbers)) > 1 and set(alternatives) - given:
            return alternatives
        values = [_value(number) for number in numbers]
        if "=" in sentence:
            return values[:1]
        new = [value for value in values if value not in given]
        if new or _CONCLUSION.match(sentence):
            return (new or values)[-1:]
        repeated = repeated or values
    return repeated


def _results(sentence: str) -> list[re.Match[str]]:
    """The numbers after the last equals sign, unless they are still to be worked out or denied."""
    result = re.split("[=\u2248]", _ASIDE.sub("", sentence) or sentence)[-1]
    if _OPERATION.search(re.sub(r"(?<=\d)/(?=\d)", " over ", result)):
        return []
    return [
        number
        for number in _NUMBER.finditer(result)
        if not _DENIAL.search(result, max(0, number.start() - 12), number.start())
    ]


def _with_alternatives(numbers: list[re.Match[str]]) -> list[Fraction]:
    """The first number, and the second if it is offered beside it, as in `5 or 6`."""
    if len(numbers) > 1:
        first, second = numbers[:2]
        if _ALTERNATIVES.fullmatch(first.string, first.end(), second.start()):
            return [_value(first), _value(second)]
    return [_value(number) for number in numbers[:1]]


def _simplify(text: str) -> str:
    text = _LATEX_POWER.sub(r"e\1", _LATEX_FRACTION.sub(r"\1/\2", plain(text)))
    return _DECORATION.sub("", text)


def _spell_in_digits(name: re.Match[str]) -> str:
    return str(sum(_NAMES.get(part.casefold(), 0) for part in name.groups("")))


def _value(number: re.Match[str]) -> Fraction:
    if number["top"]:
        size = int(number["whole"] or 0) + Fraction(int(number["top"]), int(number["bottom"]))
    elif number["grouped"]:
        size = Fraction(number["grouped"].replace(",", ""))
    else:
        size = Fraction(number["digits"].replace(",", "."))
    return (-size if number["sign"] else size) * _SCALES.get(number["scale"], 1)
