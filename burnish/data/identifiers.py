"""Find and mask personal identifiers and secrets, so that none reaches a returned prompt.

Every pattern is bounded, or starts only at the edge of a token, so the time is linear. LangChain's
detectors confirm candidates, and are imported only when there is one.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pydantic import JsonValue

from burnish.data.cells import as_text, parsed
from burnish.state.example import Example


def find_identifiers(text: str) -> set[str]:
    """The identifiers in the text, as they are written there."""
    return {text[start:end] for start, end, _ in _spans(text)}


def has_identifier(text: str) -> bool:
    """Whether the text holds an identifier."""
    return bool(_spans(text))


def mask_identifiers(text: str) -> str:
    """The text with a placeholder, such as `[EMAIL]`, for each identifier."""
    pieces = []
    position = 0
    for start, end, kind in _spans(text):
        pieces += [text[position:start], f"[{kind}]"]
        position = end
    return "".join(pieces) + text[position:]


def masked(example: Example) -> Example:
    """The row with a placeholder for each private identifier."""
    return example.but(
        inputs={name: _masked_value(value) for name, value in example.inputs.items()},
        answers=(_masked_answer(example.answer),),
        reasoning=mask_identifiers(example.reasoning),
    )


def _masked_answer(answer: str) -> str:
    """Mask an answer. Records and tool calls stay JSON, even if an identifier was a number."""
    record = parsed(answer)
    if isinstance(record, str) or not has_identifier(answer):
        return mask_identifiers(answer)
    return mask_identifiers(as_text(_masked_value(record)))


def _masked_value(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _masked_value(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_masked_value(each) for each in value]
    return mask_identifiers(str(value)) if has_identifier(str(value)) else value


@dataclass(frozen=True)
class _Detector:
    kind: str
    pattern: str
    """The identifier is the group `value` if there is one, or else the whole match."""
    confirm: Callable[[str], str] = str
    """The leading part of a candidate that is an identifier, which may be none of it."""

    def spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        for match in re.finditer(self.pattern, text):
            group = match.lastgroup or 0
            if value := self.confirm(match[group]):
                yield match.start(group), match.start(group) + len(value), self.kind


def _spans(text: str) -> list[tuple[int, int, str]]:
    """The start, end and kind of each identifier, in order. Those that overlap are joined."""
    plain = text.translate(_PLAIN_SEPARATORS)
    found = [span for detector in _DETECTORS for span in detector.spans(plain)]
    spans: list[tuple[int, int, str]] = []
    for start, end, kind in sorted(found, key=lambda span: (span[0], -span[1])):
        if spans and start < spans[-1][1]:
            start, earlier_end, kind = spans.pop()
            end = max(end, earlier_end)
        spans.append((start, end, kind))
    return spans


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _with_digits(least: int, most: int = 10_000) -> Callable[[str], str]:
    return lambda candidate: candidate if least <= len(_digits(candidate)) <= most else ""


def _card(candidate: str) -> str:
    from langchain.agents.middleware.pii import detect_credit_card

    # The detector knows only 16 digits, and leading zeros leave the checksum as it is.
    return candidate if detect_credit_card(_digits(candidate).zfill(16)) else ""


def _ip_address(candidate: str) -> str:
    from langchain.agents.middleware.pii import detect_ip

    return candidate if detect_ip(candidate) else ""


def _iban(candidate: str) -> str:
    """The longest start of the candidate with a right checksum: a word may follow an IBAN."""
    groups = candidate.split(" ")
    for count in range(len(groups), 0, -1):
        code = "".join(groups[:count])
        number = int("".join(str(int(character, 36)) for character in code[4:] + code[:4]))
        if 15 <= len(code) <= 31 and len(_digits(code)) >= 10 and number % 97 == 1:
            return " ".join(groups[:count])
    return ""


def _after(names: str, value: str) -> str:
    """A pattern for a value whose shape is ordinary, but which the words before it give away."""
    filler = r"(?:[ _-]?(?:number|num|no|nr|is|was|me|us|at|on)\b\.?){0,3}"
    return rf"(?i:(?<![a-z])(?:{names}){filler})[ :=#\"']{{1,5}}(?P<value>{value})"


# Word processors and web pages put typographic spaces and hyphens between digits.
_PLAIN_SEPARATORS = str.maketrans("\u00a0\u2009\u202f\u2010\u2011\u2012\u2013", "   ----")

# The edges of a number that is no part of a code, a decimal, a price or a sum.
_START = r"(?<![0-9A-Za-z$€£*^])(?<!\d[.+-])"
_END = r"(?![0-9A-Za-z]|[.+*-]\d| ?=)"
_NO_DATE = r"(?!\d{4}[.-]\d\d?[.-]\d\d?\b|\d\d?[.-]\d\d?[.-](?:19|20)\d\d\b)"
_KEY_START = r"(?<![0-9A-Za-z_-])"

_CARD_SHAPES = r"\d{14,16}|\d{4}(?:[ .-]\d{4}){3}|\d{4}[ -]\d{6}[ -]\d{4,5}"
_NATIONAL_IDS = (
    r"\d{3}-\d\d-\d{4}",  # United States
    r"[A-CEGHJ-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]",  # United Kingdom
    r"\d{3}\.\d{3}\.\d{3}-\d\d",  # Brazil
    r"[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]",  # China
    r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]",  # Italy
)
_ID_NAMES = (
    "ssn|social security|social insurance|national insurance|national[ _]id|tax[ _]id|passport"
    "|driver'?s licen[cs]e|driving licence|id card|aadhaa?r|nhs|dni|nie|cpf|bsn|pesel"
)
_PHONE_NAMES = "(?:tele|cell)?phone|tel\\.?|mobile|cell|fax|whatsapp|call|(?:text|reach) me"
_PHONES = (
    r"(?:1[ .-])?\(\d{3}\) ?\d{3}[ .-]\d{4}",  # North America
    r"(?:1[.-])?[2-9]\d\d[.-]\d{3}[.-]\d{4}",
    r"(?<!\d )[2-9]\d\d \d{3}[ -]\d{4}(?! \d)",
)
_KEY_PREFIXES = (
    "sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|hf_|gsk_|lsv2_|npm_|AIza"
)
_KEY_NAMES = "api[ _-]?key|(?:access|secret)[ _-]?key|secret|token|bearer"

_DETECTORS = (
    # LangChain's e-mail pattern misses accented names, and takes quadratic time on "a.a.a.…".
    _Detector("EMAIL", r"(?<!\w)\w[\w.%+'-]{0,127}+@(?:[\w-]{1,63}+\.){1,8}[^\W\d_]{2,24}"),
    _Detector("CARD", rf"{_START}(?=[3-6]|2[2-7])(?:{_CARD_SHAPES})(?![0-9A-Za-z])", _card),
    _Detector("CARD", _after("card|visa|mastercard|amex", rf"\d(?:[ -]?\d){{12,18}}{_END}")),
    _Detector(
        "IBAN",
        r"(?ai)\b[a-z]{2}\d\d(?: ?[a-z0-9]{4}){2,7}(?: ?[a-z0-9]{1,3})?\b",
        _iban,
    ),
    _Detector("ID", rf"{_START}(?:{'|'.join(_NATIONAL_IDS)}){_END}"),
    _Detector(
        "ID",
        _after(_ID_NAMES, rf"{_NO_DATE}[A-Z]{{0,5}}\d(?:[ .-]?\d|[A-Z]){{5,19}}"),
        _with_digits(6),
    ),
    _Detector("PHONE", rf"{_START}(?:{'|'.join(_PHONES)})(?:x\d{{1,5}})?{_END}"),
    _Detector(
        "PHONE",
        rf"{_START}\+(?!\d{{1,15}}\.\d{{1,15}}(?![.\d]))[1-9](?:[ .()-]{{0,2}}\d){{9,14}}{_END}",
    ),
    # National numbers outside North America start with a zero.
    _Detector(
        "PHONE",
        rf"{_START}(?<!\d[ ,:/]){_NO_DATE}(?:\(0\d{{1,4}}\)|0[1-9]\d{{0,3}})"
        rf"(?:[ .-]\d{{2,8}}){{1,4}}{_END}",
        _with_digits(10, 12),
    ),
    _Detector("PHONE", _after(_PHONE_NAMES, rf"{_NO_DATE}\d(?:[ -]?\d){{6,14}}{_END}")),
    _Detector(
        "IP",
        rf"{_START}(?<![Vv]ersion )(?<![Ss]ection )\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?!\w|\.\d)",
        _ip_address,
    ),
    # A first group of four digits tells an address from a slice such as `[1::2]`.
    _Detector(
        "IP",
        r"(?i)(?<![\w:])[23f][\da-f]{3}(?::[\da-f]{0,4}){2,7}(?<!:)(?!\w)",
        _ip_address,
    ),
    _Detector("KEY", rf"(?a){_KEY_START}(?:{_KEY_PREFIXES})(?=[\w-]{{0,200}}[\dA-Z])[\w-]{{16,}}"),
    _Detector("KEY", rf"{_KEY_START}A[KS]IA[A-Z0-9]{{16}}\b"),
    _Detector("KEY", rf"(?a){_KEY_START}eyJ[\w-]{{8,}}+\.[\w-]++\.[\w-]++"),
    _Detector("KEY", _after(_KEY_NAMES, r"[A-Za-z0-9_+/-]{16,}+={0,2}"), _with_digits(1)),
    _Detector(
        "KEY",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*+"
        r"(?:-----END [A-Z ]{1,40}-----)?",
    ),
)
