"""Each template syntax: where its tags are, and how text is written in it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from burnish.state.errors import InputError
from burnish.state.template import Message, TemplateFormat, escape

_BRACED = re.compile(r"\{\{[^{}]*\}\}|\{[^{}\n]+\}")
_LATEX = re.compile(r"\\[A-Za-z]{2,}((?:\{[^{}]*\})+)")


class Tag(NamedTuple):
    """A slot, a statement or a comment."""

    start: int
    end: int
    text: str


class Syntax(ABC):
    format: TemplateFormat
    """What LangChain renders it as."""
    tokens: re.Pattern[str]
    """Matches a tag or, as the group `escape`, a brace that is written to stay text."""

    def tags(self, source: str) -> list[Tag]:
        found = self.tokens.finditer(source)
        return [Tag(*each.span(), each[0]) for each in found if not each["escape"]]

    def escapes(self, source: str) -> list[tuple[int, int]]:
        return [each.span() for each in self.tokens.finditer(source) if each["escape"]]

    def unescape(self, source: str) -> str:
        return self.tokens.sub(lambda each: each["brace"] or each[0], source)

    @abstractmethod
    def escape(self, text: str) -> str:
        """Source that renders to the text."""

    @abstractmethod
    def slot(self, variable: str) -> str:
        """Source that renders to the variable's value."""

    @abstractmethod
    def variables(self, source: str) -> list[str]:
        """The variables that LangChain asks for, in order. Raises InputError if it is invalid."""

    def names(self, source: str) -> list[str]:
        """Every variable that the source may read."""
        return self.variables(source)

    def nesting(self, tag: str) -> int:
        """1 for a tag that opens a block, -1 for one that closes it, and otherwise 0."""
        return 0

    def template(self, source: str) -> str:
        """The source as LangChain takes it."""
        return source

    def whole_message(self, text: str) -> str:
        """A message's source that renders to exactly the text."""
        return self.escape(text)


class FString(Syntax):
    format = "f-string"
    tokens = re.compile(r"(?P<escape>(?P<brace>[{}])(?P=brace))|\{[^{}]*\}")

    def __init__(self, slots: tuple[tuple[str, str], ...] = ()) -> None:
        self.slots = dict(slots)

    def escape(self, text: str) -> str:
        return escape(text)

    def slot(self, variable: str) -> str:
        return f"{{{variable}}}"

    def variables(self, source: str) -> list[str]:
        return _variables(self, self.template(source))

    def template(self, source: str) -> str:
        def renamed(token: re.Match[str]) -> str:
            return self.slot(self.slots[token[0]]) if token[0] in self.slots else token[0]

        return self.tokens.sub(renamed, source)


class Plain(FString):
    """Text as people type it: the listed slots are filled, and every other brace is text."""

    def tags(self, source: str) -> list[Tag]:
        return [tag for tag, spelling in braced(source) if spelling in self.slots]

    def escapes(self, source: str) -> list[tuple[int, int]]:
        return []

    def unescape(self, source: str) -> str:
        return source

    def escape(self, text: str) -> str:
        # This syntax has no escape. Doubled braces are not a slot, and are sent doubled.
        for tag in reversed(self.tags(text)):
            text = f"{text[: tag.start]}{{{tag.text}}}{text[tag.end :]}"
        return text

    def template(self, source: str) -> str:
        parts, done = [], 0
        for tag, spelling in braced(source):
            if spelling in self.slots:
                parts += [escape(source[done : tag.start]), self.slot(self.slots[spelling])]
                done = tag.end
        return "".join(parts) + escape(source[done:])


class Mustache(Syntax):
    format = "mustache"
    tokens = re.compile(
        r"(?P<escape>\{\{=<% %>=\}\}(?P<brace>\{+)<%=\{\{ \}\}=%>)|\{\{\{.*?\}\}\}|\{\{.*?\}\}",
        re.DOTALL,
    )

    def escape(self, text: str) -> str:
        return re.sub(r"\{\{+", r"{{=<% %>=}}\g<0><%={{ }}=%>", text)

    def slot(self, variable: str) -> str:
        return "{{{" + variable + "}}}"

    def variables(self, source: str) -> list[str]:
        if any(tag.text.startswith("{{=") for tag in self.tags(source)):
            raise InputError("A mustache prompt cannot change its delimiters. Use {{ and }}.")
        return _variables(self, source)

    def names(self, source: str) -> list[str]:
        found = [re.match(r"\{+[#^&]?\s*([^\s.{}!/>#^&]+)", tag.text) for tag in self.tags(source)]
        return list(dict.fromkeys(name[1] for name in found if name))

    def nesting(self, tag: str) -> int:
        return {"#": 1, "^": 1, "/": -1}.get(tag[2], 0)


class Jinja2(Syntax):
    format = "jinja2"
    tokens = re.compile(
        r"""(?P<escape>\{\{\ '(?P<brace>\{)'\ \}\})
        | \{%[-+]?\s*raw\s*-?%\} .*? \{%[-+]?\s*endraw\s*[-+]?%\}
        | \{\# .*? \#\}
        | \{% (?:"(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | [^"'])*? %\}
        | \{\{ (?:"(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | [^"'])*? \}\}""",
        re.DOTALL | re.VERBOSE,
    )
    _OPENS = re.compile(
        r"\{%[-+]?\s*((if|for|macro|call|filter|with|block|autoescape)\b|set\b[^=]*\Z)"
    )
    _CLOSES = re.compile(r"\{%[-+]?\s*end")

    def escape(self, text: str) -> str:
        return re.sub(r"\{(?=[{%#])", "{{ '{' }}", text)

    def slot(self, variable: str) -> str:
        return "{{ " + variable + " }}"

    def variables(self, source: str) -> list[str]:
        return _variables(self, source)

    def nesting(self, tag: str) -> int:
        return bool(self._OPENS.match(tag)) - bool(self._CLOSES.match(tag))

    def whole_message(self, text: str) -> str:
        # Jinja drops a template's last newline, and turns a carriage return into a newline.
        source = re.sub(r"\{?\r", lambda each: "{{ " + repr(each[0]) + " }}", self.escape(text))
        return source + "\n" if source.endswith("\n") else source


SYNTAXES: dict[TemplateFormat, Syntax] = {
    "f-string": FString(),
    "mustache": Mustache(),
    "jinja2": Jinja2(),
}


def syntax_of(message: Message, default: TemplateFormat) -> Syntax:
    if message.role == "placeholder":
        return SYNTAXES["f-string"]
    if message.syntax == "plain" or message.is_tool_use:
        return Plain(message.slots)
    name = message.syntax or default
    return FString(message.slots) if name == "f-string" else SYNTAXES[name]


def braced(text: str) -> Iterator[tuple[Tag, str]]:
    """Each `{...}` that could be a slot, with its spelling.

    The spelling of a LaTeX argument starts with a backslash, so that `\\boxed{answer}` can be
    text in a prompt where `{answer}` is a slot.
    """
    arguments = [command.span(1) for command in _LATEX.finditer(text)]
    for each in _BRACED.finditer(text):
        if not each[0].startswith("{{"):
            is_argument = any(start <= each.start() < end for start, end in arguments)
            yield Tag(*each.span(), each[0]), f"\\{each[0]}" if is_argument else each[0]


def _variables(syntax: Syntax, template: str) -> list[str]:
    return list(_parsed(syntax.format, template)) if "{" in template or "}" in template else []


@lru_cache(512)
def _parsed(format: TemplateFormat, template: str) -> tuple[str, ...]:
    from jinja2 import TemplateError
    from langchain_core.prompts import get_template_variables

    try:
        names = get_template_variables(template, format)
    except (SyntaxError, TemplateError, ValueError, RecursionError) as error:
        problem = " ".join(str(error).split())
        raise InputError(f"The prompt is not a valid {format} template: {problem}") from None
    words = re.findall(r"\w+", " ".join(tag.text for tag in SYNTAXES[format].tags(template)))
    return tuple(sorted(names, key=lambda name: [*words, name].index(name)))
