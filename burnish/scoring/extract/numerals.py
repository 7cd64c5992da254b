"""The ways to write a number: with commas, a currency, a fraction, an exponent or in words."""

import re
import unicodedata
from fractions import Fraction

from burnish.scoring.extract.tokens import UNSPACED, plain, unwrap

_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SUFFIXES = {"k": 10**3, "m": 10**6, "b": 10**9, "bn": 10**9, "万": 10**4, "亿": 10**8}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NAMES = {name: value for value, name in enumerate(_SMALL.split())} | {
    name: 10 * value for value, name in enumerate(_TENS.split(), start=2)
}
_NAME = re.compile(
    r"(?<!no )(?<!the )(?<!this )(?<!that )(?<!which )(?<!hundred )(?<!hundred and )(?<!-)"
    rf"\b(?:({_TENS.replace(' ', '|')})[- ])?+({'|'.join(_NAMES)})\b(?!-| of\b| hundred| half)"
    rf"|\b({_TENS.replace(' ', '|')})\b(?!-)",
    re.I,
)
# The bounds on digits keep a value small enough to compute with and to print.
NUMERAL = re.compile(
    r"(?<![\w.^/])(?<!\d[,:])(?<![\w^]-)(?<![\^_][{(])(?<!\^[{(]-)(?P<sign>(?<![)%])-)?"
    r"(?P<currency>[A-Z]{0,2}[$£-¥\u20a0-\u20bf] ?|(?<=-)[A-Z]{3} )?"
    r"(?:(?:(?P<whole>\d{1,9}) )?(?P<top>\d{1,30})/(?P<bottom>[1-9]\d{0,29})"
    r"|(?P<grouped>[1-9]\d{0,2}(?:[, \u00a0\u202f]\d{3}(?!\d)){1,30}+(?:\.\d{1,60})?)"
    r"|(?P<digits>(?:\d{1,100}+(?:\.\d{1,100}|,\d\d?)?+|\.\d{1,100}+)(?:[eE][-+]?\d{1,3})?+))"
    rf"(?![.,:/]?\d)(?: ?(?P<scale>(?i:{'|'.join(_SCALES)}))\b"
    r"|(?P<suffix>(?:[kKMB]|bn|(?(currency)[mb]|(?!)))\b|[万亿]))?"
)
_LATEX_FRACTION = re.compile(r"\\[dt]?frac ?(?:\{(-?\d++)\}|(\d))(?:\{(\d++)\}|(\d))")
_MIXED_NUMBER = re.compile(r"(?<=\d)(?=\\[dt]?frac)")
_POWER_OF_TEN = re.compile(r" ?(?:\\times|\\cdot|[x*\u00d7]) ?10\^\{?(-?\d++)\}?")
_DECORATION = re.compile(r"\^\{?\\circ\}?|\\[,!()\[\]]|\\(?=[$%])|\*\*|`|\{(?=,\})|(?<=\{,)\}")
_RAISED_OR_VULGAR = re.compile(r"(?<=\d)[⁻⁰¹²³⁴-⁹]++|[¼-¾⅐-⅞]")
_MINUS = re.compile(
    r"(?:\A|(?<=[=:] )|(?<=\bis ))- (?=[$\d])|(?<![\d%])(?<!\d )[\u2010-\u2013](?=\S?\d)"
    r"|\b(?i:minus|negative) (?=\S?\d)"
)
_SCRIPT_CHANGE = re.compile(rf"(?<=[{UNSPACED}])(?=[-\d])|(?<=\d)(?![万亿])(?=[{UNSPACED}])")


def parse_number(text: str) -> Fraction | None:
    """The value of a text that is a number and nothing else."""
    number = NUMERAL.fullmatch(simplify(unwrap(text)).removesuffix("%").strip())
    return value_of(number) if number else None


def simplify(text: str) -> str:
    """Text whose numbers are free of LaTeX and Markdown."""
    text = _RAISED_OR_VULGAR.sub(_in_ascii, _SCRIPT_CHANGE.sub(" ", plain(text)))
    text = _LATEX_FRACTION.sub(r"\1\2/\3\4", _MIXED_NUMBER.sub(" ", text))
    return _MINUS.sub("-", _DECORATION.sub("", _POWER_OF_TEN.sub(r"e\1", text)))


def _in_ascii(found: re.Match[str]) -> str:
    text = plain(unicodedata.normalize("NFKC", found[0])).replace("\u2044", "/")
    if "/" not in text:
        return f"^{{{text}}}"
    return f" {text}" if found.string[found.start() - 1 : found.start()].isdigit() else text


def in_digits(text: str) -> str:
    """Text with the numbers from zero to ninety-nine in digits."""
    text = _NAME.sub(
        lambda name: str(sum(_NAMES.get(part.casefold(), 0) for part in name.groups(""))), text
    )
    return _MINUS.sub("-", text)


def value_of(number: re.Match[str]) -> Fraction:
    if number["top"]:
        size = int(number["whole"] or 0) + Fraction(int(number["top"]), int(number["bottom"]))
    elif number["grouped"]:
        size = Fraction(re.sub(r"[,\s]", "", number["grouped"]))
    else:
        size = Fraction(number["digits"].replace(",", "."))
    scale = (_SCALES | _SUFFIXES).get((number["scale"] or number["suffix"] or "").casefold(), 1)
    return (-size if number["sign"] else size) * scale
