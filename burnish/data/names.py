"""Column names: how they are compared, and what the customary ones suggest."""

import re
import unicodedata

_INPUT = re.compile(
    r"(input|text|question|query|prompt|sentence|message|comment|content|body|context|passage"
    r"|premise|hypothesis|stem)s?\d?"
)
_ANSWER = re.compile(
    r"(gold|expected|correct|final|true|ideal|reference)(answer|label|output|response)?"
    r"|answers?|answerkey|label|target|outputs?|groundtruth|completion"
)
_BARE_IDENTIFIER = re.compile(r"id|idx|index|uuid|#|no\.?|row|unnamed:\d+")
_IDENTIFIER = re.compile(r".*[\W_](id|idx|index|uuid)", re.IGNORECASE)
_OPTIONS = re.compile(r"option|choice|candidate|alternative|ending", re.IGNORECASE)
_LABELS = re.compile(
    r".*(tags|labels|categories|classes|topics|intents|genres|entities|keywords|emotions|flags)"
)
_ALTERNATIVES = re.compile(
    r".*(answers?|ideal|alias(es)?|references|alternatives|synonyms|translations)|accept.*"
)
_HISTORY = re.compile(r".*(history|previous|earlier|prior).*|context")


def fold(name: str) -> str:
    """Equal for names that differ only in case, spacing, underscores or hyphens."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def variable_for(column: str) -> str:
    """An identifier that can stand for the column in a template."""
    if column.isidentifier():
        return column
    name = "_".join(re.findall(r"\w+", unicodedata.normalize("NFKC", column).lower()))
    return next(each for each in (name, f"column_{name}", "column") if each.isidentifier())


def by_position(index: int) -> str:
    return f"column {index + 1}"


def suggests_input(name: str) -> bool:
    return bool(_INPUT.fullmatch(fold(name)))


def suggests_answer(name: str) -> bool:
    return bool(_ANSWER.fullmatch(fold(name)))


def suggests_identifier(name: str) -> bool:
    return is_bare_identifier(name) or bool(_IDENTIFIER.fullmatch(name))


def is_bare_identifier(name: str) -> bool:
    return bool(_BARE_IDENTIFIER.fullmatch(fold(name)))


def suggests_labels(name: str) -> bool:
    return bool(_LABELS.fullmatch(fold(name)))


def suggests_alternatives(name: str) -> bool:
    return any(_ALTERNATIVES.fullmatch(fold(step)) for step in name.split("."))


def suggests_history(name: str) -> bool:
    return bool(_HISTORY.fullmatch(fold(name)))


def suggests_options(name: str) -> bool:
    return bool(_OPTIONS.search(name))
