"""A number or a date as a spreadsheet's number format shows it."""

import calendar
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

_TOKEN = re.compile(
    r'"[^"]*"|\[[^\]]*\]|[\\_*].|am/pm|y+|m+|d+|h+|s+|[#0]+(?:,[#0]+)*(?:\.[#0]+)?|.', re.IGNORECASE
)
_UNSUPPORTED = re.compile(r"general|@|e[-+]|\?/|[#0],(?![#0])|\[[<>=]", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"|\\.|\[\$[^\]]*\]')
# These follow the computer's region, so the file does not say what they show.
_REGIONAL_DATES = re.compile(r"mm-dd-yy$|m/d/yy h:mm$|\[\$-(F800|F400|x-sys)", re.IGNORECASE)
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def formatted(value: object, code: str) -> str | None:
    """What the cell shows, or None for a format that is best read as its plain value."""
    code = code.partition(";")[0]
    if isinstance(value, bool) or _UNSUPPORTED.search(_QUOTED.sub("", code)):
        return None
    if isinstance(value, date | time):
        return None if _REGIONAL_DATES.match(code) else _moment(value, _TOKEN.findall(code))
    if isinstance(value, timedelta) and code.lower().startswith("[h"):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if "s" in code else "")
    if not isinstance(value, int | float):
        return None
    # A negative always gets a minus sign, whether the format shows it in brackets or in red.
    shown = _number(abs(value), _TOKEN.findall(code))
    return f"-{shown}" if shown and value < 0 else shown


def _number(value: float, tokens: list[str]) -> str | None:
    patterns = [token for token in tokens if token[0] in "#0"]
    if not patterns:
        return None
    amount = Decimal(f"{value:.15g}") * 100 ** tokens.count("%")
    digits = _digits(amount, "".join(patterns))
    # Digits fill their places from the right, as in 000-0000, and the first takes what is left.
    pieces: list[str] = []
    for token in reversed(tokens):
        if token[0] not in "#0":
            pieces.append(_literal(token))
            continue
        patterns.pop()
        start = max(0, len(digits) - len(token)) if patterns else 0
        pieces.append(digits[start:])
        digits = digits[:start]
    return "".join(reversed(pieces)).strip()


def _digits(amount: Decimal, pattern: str) -> str:
    whole_places, _, decimal_places = pattern.partition(".")
    rounded = amount.quantize(Decimal(10) ** -len(decimal_places), context=_ROUNDING)
    whole, _, decimals = f"{rounded:{',' if ',' in pattern else ''}f}".partition(".")
    whole = whole.zfill(whole_places.count("0"))
    decimals = decimals.rstrip("0").ljust(decimal_places.count("0"), "0")
    return f"{whole}.{decimals}" if decimals else whole


def _moment(value: date | time, tokens: list[str]) -> str:
    if isinstance(value, time):
        value = datetime.combine(date.min, value)
    moment = value if isinstance(value, datetime) else datetime.combine(value, time.min)
    codes = [token.lower() for token in tokens if token[0].lower() in "ymdhs"]
    twelve_hours = "am/pm" in map(str.lower, tokens)
    fields = {
        "m": moment.month,
        "d": moment.day,
        "h": (moment.hour % 12 or 12) if twelve_hours else moment.hour,
        "s": moment.second,
    }
    words = {
        "yy": f"{moment.year % 100:02}",
        "yyyy": str(moment.year),
        "mmm": calendar.month_abbr[moment.month],
        "mmmm": calendar.month_name[moment.month],
        "ddd": calendar.day_abbr[moment.weekday()],
        "dddd": calendar.day_name[moment.weekday()],
        "am/pm": "AM" if moment.hour < 12 else "PM",
    }
    pieces, previous = [], ""
    for token in tokens:
        code = token.lower()
        following = codes[1] if len(codes) > 1 else ""
        if code in words:
            pieces.append(words[code])
        elif code[0] == "m" and (previous.startswith("h") or following.startswith("s")):
            pieces.append(str(moment.minute).zfill(len(code)))
        elif code[0] in fields:
            pieces.append(str(fields[code[0]]).zfill(len(code)))
        else:
            pieces.append(_literal(token))
        if codes and code == codes[0]:
            previous = codes.pop(0)
    return "".join(pieces).strip()


def _literal(token: str) -> str:
    """What a token that is no digit or date shows. Padding and colours show nothing."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*?":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')
