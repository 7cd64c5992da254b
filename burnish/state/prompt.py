"""A prompt: the user's source in their own syntax, plus the examples chosen for it."""

import re
from collections.abc import Iterable, Mapping
from difflib import unified_diff
from functools import lru_cache
from operator import not_
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, JsonValue

from burnish.state.errors import InputError
from burnish.state.example import Example
from burnish.state.language import is_english
from burnish.state.layout import arrange, as_turns, full_template, with_placeholder
from burnish.state.partials import kept
from burnish.state.rendering import Renderer, as_template, chat_template
from burnish.state.retrieval import RETRIEVED, Retrieval, RowTest
from burnish.state.source_file import SourceFile
from burnish.state.syntax import SYNTAXES, FString, Syntax, braced, syntax_of
from burnish.state.template import Message, Role, TemplateFormat, transcript
from burnish.state.value import Value

if TYPE_CHECKING:
    from langchain_core.prompts import ChatPromptTemplate, PromptTemplate

Layout = Literal["turns", "inline"]
Form = Literal["text", "app", "messages", "PromptTemplate", "ChatPromptTemplate"]

_LAID_OUT = ("source", "examples", "retrieval", "layout", "wrapper")


class Prompt(Value):
    source: tuple[Message, ...]
    """The messages in the user's syntax, with any edits and without examples."""
    template_format: TemplateFormat = "f-string"
    form: Form = "messages"
    """What it came in as. `app` is a text that the user's app fills itself."""
    file: SourceFile | None = Field(default=None, exclude_if=not_)
    partials: dict[str, JsonValue] = Field(default={}, exclude_if=not_)
    """The value of each partial variable, for this run."""
    live_partials: dict[str, str] = Field(default={}, exclude_if=not_)
    """For a partial that was a function or another object, its key in `state.partials`."""
    constants: tuple[str, ...] = Field(default=(), exclude_if=not_)
    """The variables that are the same in every row."""
    added_inputs: tuple[str, ...] = Field(default=(), exclude_if=not_)
    """The inputs that the source has no slot for. They follow it."""
    added_history: str = Field(default="", exclude_if=not_)
    """The variable of earlier turns, if the source has no placeholder for them."""
    examples: tuple[Example, ...] = Field(default=(), exclude_if=not_)
    retrieval: Retrieval | None = Field(default=None, exclude_if=not_)
    """In place of `examples`: a pool, from which some are retrieved for each input."""
    layout: Layout = "turns"
    wrapper: tuple[str, str] = ("", "")
    """What stands before and after an example's answer, so that it shows the user's format."""
    shows_tool_calls: bool = Field(default=False, exclude_if=not_)
    """Whether an example's answer is a JSON list of tool calls."""
    arranged: tuple[tuple[Role, str], ...] = Field(default=(), exclude_if=not_)
    """The source with its examples as an earlier release laid them out, until either changes."""

    def but(self, **changes: Any) -> Self:
        if any(changes.get(key, value) != value for key, value in self if key in _LAID_OUT):
            changes = {"arranged": ()} | changes
        return super().but(**changes)

    @classmethod
    def of_text(cls, text: str, template_format: TemplateFormat | None = None) -> Self:
        """A prompt inside a user's app, which fills any variables itself."""
        message = Message(role="system", content=text)
        if template_format in (None, "f-string") and not _is_format_string(text):
            typed = [spelling for _, spelling in braced(text) if spelling[1:-1].isidentifier()]
            slots = {spelling: spelling[1:-1] for spelling in typed}
            message = message.but(syntax="plain", slots=tuple(slots.items()))
        elif template_format in (None, "f-string"):
            message = message.but(slots=_awkward_slots(text))
        format = template_format or "f-string"
        return cls(source=(message,), template_format=format, form="app", layout="inline")

    @property
    def is_one_text(self) -> bool:
        return self.form in ("text", "app", "PromptTemplate")

    @property
    def is_langchain(self) -> bool:
        return self.form in ("PromptTemplate", "ChatPromptTemplate")

    @property
    def uses_jinja2(self) -> bool:
        return "jinja2" in [self.template_format, *(each.syntax for each in self.source)]

    @property
    def placeholders(self) -> dict[str, Message]:
        """The source's placeholders, by variable."""
        return {each.variable: each for each in self.source if each.role == "placeholder"}

    @property
    def messages(self) -> list[Message]:
        """The template that is scored and exported: the source, its examples and its inputs."""
        return list(_template(self._json_without_pool))

    @property
    def rows(self) -> tuple[Example, ...]:
        """Every row that it may show."""
        return self.retrieval.pool if self.retrieval else self.examples

    @property
    def example_count(self) -> int:
        """How many examples a call shows."""
        return self.retrieval.count if self.retrieval else len(self.examples)

    @property
    def identity(self) -> str:
        """A text that is equal for prompts that send the same messages."""
        return self.text + (self.retrieval.model_dump_json() if self.retrieval else "")

    @property
    def variables(self) -> list[str]:
        """What a row has to fill."""
        history = [self.added_history] if self.added_history else []
        names = dict.fromkeys([*self.source_variables, *history, *self.added_inputs])
        return [name for name in names if name not in self.partials]

    @property
    def source_variables(self) -> list[str]:
        """The variables that the source itself needs, partials included."""
        found = [self.syntax(each).variables(each.content) for each in self.source]
        return list(dict.fromkeys(name for names in found for name in names))

    @property
    def source_names(self) -> list[str]:
        """Those variables, and the names inside mustache sections, which may be variables too."""
        found = [self.syntax(each).names(each.content) for each in self.source]
        return list(dict.fromkeys(name for names in found for name in names))

    @property
    def fixed_variables(self) -> set[str]:
        return {*self.partials, *self.constants}

    @property
    def text(self) -> str:
        return transcript(self.messages)

    @property
    def editable_text(self) -> str:
        """The source without examples, as the optimizer is shown it and as an edit quotes it."""
        return self.source[0].content if len(self.source) == 1 else transcript(self.source)

    @property
    def shared_prefix(self) -> str:
        """The text before the first variable, which every request starts with."""
        parts = []
        for message in self.messages:
            syntax = self.syntax(message)
            tags = syntax.tags(message.content)
            parts.append(syntax.unescape(message.content[: tags[0].start if tags else None]))
            if tags:
                break
        return "\n\n".join(filter(None, parts))

    @property
    def is_english(self) -> bool:
        # The user's own example turns may be in any language.
        asked = [each for each in self.source if each.role == "user"][-1:]
        instructions = [each for each in self.source if each.role == "system"] + asked
        return is_english("\n".join(each.content for each in instructions))

    def syntax(self, message: Message) -> Syntax:
        return syntax_of(message, self.template_format)

    def says(self, passage: str) -> bool:
        """Whether the source has the passage word for word, as written or as it is sent."""
        sent = [self.syntax(each).unescape(each.content) for each in self.source]
        return any(passage in text for text in [self.editable_text, *sent])

    def with_examples(
        self,
        examples: Iterable[Example],
        wrapper: tuple[str, str] = ("", ""),
        layout: Layout | None = None,
        *,
        tool_calls: bool = False,
    ) -> Self:
        """With these examples in place of any others. One text can only show them inline."""
        return self.but(
            examples=tuple(examples),
            retrieval=None,
            wrapper=wrapper,
            layout="inline" if self.is_one_text else layout or "turns",
            shows_tool_calls=tool_calls,
        )

    def render(self, inputs: Mapping[str, Any], skip: RowTest | None = None) -> list[Message]:
        """The messages that are sent for a row. Raises InputError if it cannot fill them.

        Rows that pass the test `skip` are not retrieved.
        """
        if self.retrieval:
            inputs = {**inputs, RETRIEVED: [each.as_dict() for each in self.retrieve(inputs, skip)]}
        return _renderer(self._json_without_pool).render(inputs)

    def retrieve(self, inputs: Mapping[str, Any], skip: RowTest | None = None) -> list[Message]:
        """The turns of the examples that are retrieved for a row."""
        places = self.retrieval.nearest(inputs, skip) if self.retrieval else []
        return [turn for turns in self.pool_turns(places) for turn in turns]

    def pool_turns(self, places: Iterable[int]) -> list[list[Message]]:
        """The turns of each of these examples in the pool."""
        laid_out = with_placeholder(self)
        return [as_turns(laid_out, self.rows[at], at) for at in places]

    def diff(self, older: Prompt) -> str:
        lines = unified_diff(older.text.splitlines(), self.text.splitlines(), lineterm="")
        return "\n".join(list(lines)[2:])

    def to_langchain(self, *, as_scored: bool = False) -> ChatPromptTemplate:
        """The prompt as a template that renders what was scored.

        A partial that was a function is that function again or, in another process, an open
        variable. With `as_scored`, it has the value that the run used.
        """
        from burnish.state.retrieving_template import retrieving

        template = self.plain_template(as_scored=as_scored)
        return retrieving(template, self.retrieve) if self.retrieval else template

    def plain_template(self, *, as_scored: bool = False) -> ChatPromptTemplate:
        """The same from LangChain's own classes, which leave retrieval to the caller."""
        partials = self.partials if as_scored else self._given_partials()
        return chat_template(self.messages, self.template_format, partials)

    def to_source(self) -> str | list[dict[str, Any]] | PromptTemplate | ChatPromptTemplate:
        """The source with its examples, as the type that came in."""
        if self.retrieval and self.is_langchain:
            return self.to_langchain()
        if self.form == "ChatPromptTemplate":
            return chat_template(arrange(self).all, self.template_format, self._given_partials())
        if self.form == "PromptTemplate":
            from langchain_core.prompts import PromptTemplate

            return PromptTemplate.from_template(
                arrange(self).messages[0].content,
                template_format=self.template_format,
                partial_variables=self._given_partials(),
            )
        return self.source_json()

    def source_json(self) -> str | list[dict[str, Any]]:
        """The source with its examples, as one text or as a list of messages."""
        messages = arrange(self).all
        if self.form == "ChatPromptTemplate":
            messages = [as_template(message, self.template_format) for message in messages]
        if self.retrieval or not self.is_one_text:
            return [message.as_dict() for message in messages]
        in_file = self.file.write(messages) if self.file and self.file.kind == "text" else None
        return in_file or messages[0].content

    @property
    def _json_without_pool(self) -> str:
        return self.model_dump_json(exclude={"retrieval": {"pool"}})

    def _given_partials(self) -> dict[str, Any]:
        stored = {
            name: each for name, each in self.partials.items() if name not in self.live_partials
        }
        return stored | kept(self.live_partials)


# Keyed by content, because a cache on the instance would be copied by `but`.
@lru_cache(256)
def _template(prompt_json: str) -> tuple[Message, ...]:
    return tuple(full_template(Prompt.model_validate_json(prompt_json)))


@lru_cache(256)
def _renderer(prompt_json: str) -> Renderer:
    prompt = Prompt.model_validate_json(prompt_json)
    return Renderer(prompt.messages, prompt.template_format, prompt.partials)


def _is_format_string(text: str) -> bool:
    """Whether `str.format` could fill the text by name, and would have something to fill."""
    syntax = FString(_awkward_slots(text))
    try:
        variables = syntax.variables(text)
    except InputError:
        return False
    return bool(variables) and all(map(str.isidentifier, variables))


def _awkward_slots(text: str) -> tuple[tuple[str, str], ...]:
    """The slots that `str.format` takes and LangChain does not, such as `{user.name}`."""
    tags = [tag.text for tag in SYNTAXES["f-string"].tags(text)]
    found = [re.fullmatch(r"\{([^\W\d]\w*)(\.\w+|\[\w+\])+([!:].*)?\}", tag) for tag in tags]
    return tuple({slot[0]: slot[1] for slot in found if slot}.items())
