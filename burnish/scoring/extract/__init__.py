"""Finds the answer in what a model wrote. Wrong credit is worse than a miss.

`statements` finds where a reply gives its answer, and each other module reads one kind of answer
there. Time is linear in the reply's length, whatever the reply holds.
"""

from burnish.scoring.extract.label import LabelReader, affirms
from burnish.scoring.extract.number import extract_number
from burnish.scoring.extract.numerals import parse_number, simplify
from burnish.scoring.extract.options import lettered_options, option_letter
from burnish.scoring.extract.prose import without_thinking
from burnish.scoring.extract.structure import extract_json
from burnish.scoring.extract.text import extract_items, extract_text, readings
from burnish.scoring.extract.tokens import normalize, word_set, words

__all__ = [
    "LabelReader",
    "affirms",
    "extract_items",
    "extract_json",
    "extract_number",
    "extract_text",
    "lettered_options",
    "normalize",
    "option_letter",
    "parse_number",
    "readings",
    "simplify",
    "without_thinking",
    "word_set",
    "words",
]
