r"""The value of an answer in closed form, such as `2^{10}` or `\frac{\sqrt{3}}{2}`.

`latex2sympy2_extended` parses it and SymPy evaluates it. Some short expressions would keep them
busy for hours, and a worker thread cannot be interrupted. So they are given only short text, made
of the symbols below, with small exponents that are written out.
"""

import re
from fractions import Fraction
from functools import lru_cache
from threading import Lock

_LONGEST = 80
_MOST_BRACKETS = 10
_DIGITS = 100

_SPELLINGS = (
    (r"\\left|\\right|\\[,!;()\[\]]|\$", ""),
    (r"\A\s*[a-z] ?=", ""),
    ("\u03c0", r"\\pi "),
    (r"[\u00d7\u00b7]|\\times|\\cdot", "*"),
    (r"\u221a(\d+)", r"\\sqrt{\1}"),
    (r"\\sqrt ?(\d)", r"\\sqrt{\1}"),
    (r"\^(-?\d+)", r"^{\1}"),
)
_SAFE = re.compile(
    r"(?:\d++(?:\.\d++)?+(?! *[\d.]|e[-+]?\d)"
    r"|\^\{-?\d{1,3}(?:/[1-9])?\}(?! *[\^\d])"
    r"|\\[dt]?frac|\\sqrt(?:\[[2-9]\])?|\\pi|e|[-+*/(){} ])+",
    re.ASCII,
)
_BEYOND_A_NUMERAL = re.compile(r"\^|\\sqrt|\\pi")
_IRRATIONAL = re.compile(r"\\sqrt|\\pi|e")
_ARITHMETIC = re.compile(r"[\d)}] *[-+*(]")

# The parser's caches and mpmath's precision are shared by all threads.
_LIBRARY_LOCK = Lock()


def evaluate(text: str, question: str = "") -> Fraction | None:
    """Return the value of a text that is one closed form and nothing else.

    Arithmetic that is still to be done has none, nor has a form that the question holds.
    """
    if len(text) > _LONGEST:
        return None
    latex = _as_latex(text)
    if not (_BEYOND_A_NUMERAL.search(latex) and _SAFE.fullmatch(latex)):
        return None
    if latex.count("(") + latex.count("{") > _MOST_BRACKETS:
        return None
    if _ARITHMETIC.search(latex) and not _IRRATIONAL.search(latex):
        return None
    if latex.replace(" ", "") in _as_latex(question).replace(" ", ""):
        return None
    return _value(latex)


def _as_latex(text: str) -> str:
    for pattern, replacement in _SPELLINGS:
        text = re.sub(pattern, replacement, text)
    return text.strip()


@lru_cache(maxsize=4096)
def _value(latex: str) -> Fraction | None:
    with _LIBRARY_LOCK:
        from latex2sympy2_extended.latex2sympy2 import latex2sympy

        try:
            value = latex2sympy(latex, normalization_config=None).evalf(_DIGITS)
        except Exception:  # The parser raises a bare Exception for bad syntax.
            return None
        is_in_range = value.is_Float and 10.0**-_DIGITS < abs(value) < 10.0**_DIGITS
        return Fraction(str(value)) if is_in_range else None
