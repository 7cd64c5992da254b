"""A prompt, and the one function that turns it into messages."""

import re
from collections.abc import Mapping, Sequence
from difflib import unified_diff
from itertools import groupby
from typing import TYPE_CHECKING, Literal, Self

from burnish.state.example import Example
from burnish.state.template import Message, caption, escape, fill, slots, transcript, variables
from burnish.state.value import Value

if TYPE_CHECKING:
    from langchain_core.prompts import ChatPromptTemplate

Layout = Literal["turns", "inline"]

CUE = "Answer:"
_SPEAKERS: tuple[Literal["user", "assistant"], ...] = ("user", "assistant")
_JUST_A_SLOT = re.compile(r"([\w ]+: *)?\{\w+\} *")
_LIST_ITEM = re.compile(r"[-*+•] +\w")
_CLOSING_CUE = re.compile(r"\n[^\n{]+: *\Z")
_CAPTION = re.compile(r"(\S+ ){0,2}\S+:|#+( \S+){1,3}|</?\w+>|\W*\w*")


class Frame(Value):
    """The part of the user's prompt that no component rewrites: roles, variables, own turns."""

    earlier: tuple[Message, ...] = ()
    before: str = ""
    after: str = ""
    """With `before`, the rest of the message that holds the instruction."""
    role: Literal["system", "user"] = "user"
    later: tuple[Message, ...] = ()

    def around(self, prose: str) -> list[Message]:
        content = self.before + prose + self.after
        if not prose:
            rest = self.after[2:] if self.after.startswith("\n\n") else self.after.lstrip()
            content = "\n".join(filter(None, [self.before.rstrip(), rest]))
        holder = [Message(role=self.role, content=content)] if content else []
        return [*self.earlier, *holder, *self.later]

    @property
    def query(self) -> str:
        """The last user message, without the instruction."""
        if self.role == "user":
            return "".join(each.content for each in self.but(earlier=(), later=()).around(""))
        return self.later[last_user_turn(self.later)].content

    @property
    def inputs(self) -> set[str]:
        """The variables of the query."""
        return set(slots(self.query))

    @property
    def query_is_bare(self) -> bool:
        """Whether it holds only variables and their captions, so that nothing is lost with it."""
        lines = [line.strip() for line in self.query.split("\n")]
        return all(_JUST_A_SLOT.fullmatch(line) or _CAPTION.fullmatch(line) for line in lines)

    def asking(self, query: str) -> Self:
        """With the inputs laid out anew. `query` opens with what parts it from the instruction."""
        if self.role == "user":
            return self.but(before="", after=query)
        later = list(self.later)
        asked = last_user_turn(later)
        later[asked] = later[asked].but(content=query.lstrip())
        return self.but(later=tuple(later))


class Prompt(Value):
    """Every field but the frame is plain text, whose braces are literal."""

    frame: Frame
    instruction: str
    persona: str = ""
    intent: str = ""
    rules: tuple[str, ...] = ()
    """Sentences that follow the instruction and outlive its rewrites."""
    question: str = ""
    """Comes after the input, with the rules, in each example too."""
    examples: tuple[Example, ...] = ()
    layout: Layout = "turns"
    wrapper: tuple[str, str] = ("", "")
    """What stands before and after an example's answer, so that it shows the user's format."""

    @classmethod
    def of(cls, messages: Sequence[Message]) -> Self:
        """Take the longest passage without variables as the instruction, the rest as the frame."""
        asked = last_user_turn(messages)
        passages = [
            (index, *span)
            for index, message in enumerate(messages)
            if (message.role == "system" and index < asked) or index == asked
            for span in plain_spans(message.content)
        ]
        index, start, end = max(passages, key=lambda at: at[2] - at[1], default=(asked, 0, 0))
        holder = messages[index]
        frame = Frame(
            earlier=tuple(messages[:index]),
            before=holder.content[:start],
            after=holder.content[end:] if end else "\n\n" + holder.content,
            role="system" if holder.role == "system" else "user",
            later=tuple(messages[index + 1 :]),
        )
        return cls(frame=frame, instruction=holder.content[start:end].format())

    @property
    def messages(self) -> list[Message]:
        """The template that is scored, and that is exported."""
        if self.question:
            return self._with_question_in_frame().messages
        if not self.examples:
            return self.frame.around(self._prose())
        # Turns would mislead where the real input does not come in the last user message.
        in_turns = self.layout == "turns" and self.frame.inputs
        return self._with_turns() if in_turns else self._with_inline_examples()

    @property
    def variables(self) -> list[str]:
        return variables(self.messages)

    @property
    def text(self) -> str:
        return transcript(self.messages)

    @property
    def without_inputs(self) -> str:
        """The prompt as plain text, for a call that lays out several inputs of its own."""
        messages = self.but(layout="inline").messages
        lines = [line for each in messages for line in each.content.split("\n")]
        names = {name: f"the {caption(name).lower()}" for name in self.variables}
        spoken = [line for line in lines if not _JUST_A_SLOT.fullmatch(line)]
        return "\n".join(spoken).format_map(names).strip().removesuffix(CUE).strip()

    def says(self, passage: str) -> bool:
        """Whether the passage is there word for word, as the template or as the model reads it."""
        return passage in self.text or escape(passage) in self.text

    def render(self, inputs: Mapping[str, str]) -> list[Message]:
        return fill(self.messages, inputs)

    def diff(self, older: "Prompt") -> str:
        lines = unified_diff(older.text.splitlines(), self.text.splitlines(), lineterm="")
        return "\n".join(list(lines)[2:])

    def to_langchain(self) -> "ChatPromptTemplate":
        from langchain_core.prompts import ChatPromptTemplate

        return ChatPromptTemplate([(message.role, message.content) for message in self.messages])

    def _prose(self, *examples: str) -> str:
        parts = [self.persona, self.instruction, self.intent, " ".join(self.rules), *examples]
        return escape("\n\n".join(filter(None, parts)))

    def _with_question_in_frame(self) -> Self:
        """Nothing is said twice in one message, and a system message stays whole."""
        query = self.frame.query.rstrip()
        cue = "".join(_CLOSING_CUE.findall(query))
        closing = escape("\n\n".join(filter(None, [self.question, " ".join(self.rules)])))
        frame = self.frame.asking(f"\n\n{query.removesuffix(cue).rstrip()}\n\n{closing}{cue}")
        prompt = self.but(frame=frame, question="")
        if frame.role == "system":
            return prompt
        instruction = "" if self.instruction == self.question else self.instruction
        return prompt.but(instruction=instruction, rules=())

    def _solved(self) -> list[tuple[str, str]]:
        """Each example's question, put as the real one will be, and its reply."""
        query, inputs = self.frame.query, self.frame.inputs
        pairs = []
        for example in self.examples:
            fits = inputs == set(example.inputs)
            reply = example.answer.join(self.wrapper)
            if example.reasoning:
                reply = f"{example.reasoning}\n{'' if any(self.wrapper) else CUE + ' '}{reply}"
            pairs.append((query.format_map(example.inputs) if fits else example.text, reply))
        return pairs

    def _with_inline_examples(self) -> list[Message]:
        blocks = [
            f"{question.removesuffix(CUE).rstrip()}\n{'' if CUE in reply else CUE + ' '}{reply}"
            for question, reply in self._solved()
        ]
        after = self.frame.after.lstrip()
        frame = self.frame.but(after=after and "\n\n" + after)
        return frame.around(self._prose("Examples:", *blocks))

    def _with_turns(self) -> list[Message]:
        in_system = self.frame.role == "system"
        messages = self.frame.around(self._prose() if in_system else "")
        turns = [
            Message(role=role, content=escape(text))
            for pair in self._solved()
            for role, text in zip(_SPEAKERS, pair, strict=True)
        ]
        if not in_system and (prose := self._prose()):
            turns[0] = Message(role="user", content=f"{prose}\n\n{turns[0].content}")
        asked = last_user_turn(messages)
        return [*messages[:asked], *turns, *messages[asked:]]


def last_user_turn(messages: Sequence[Message]) -> int:
    return max(index for index, message in enumerate(messages) if message.role == "user")


def plain_spans(template: str) -> list[tuple[int, int]]:
    """Runs of whole lines with no variable, less the captions and tags that belong to one."""
    lines = list(re.finditer(r".+", template))
    bound = [bool(slots(line[0])) for line in lines]
    neighbours = list(zip([False, *bound], [*bound[1:], False], strict=False))
    free = [
        not bound[at] and not _is_caption(line[0].strip(), *neighbours[at])
        for at, line in enumerate(lines)
    ]
    runs = [list(run) for _, run in groupby(range(len(lines)), free.__getitem__)]
    return [(lines[run[0]].start(), lines[run[-1]].end()) for run in runs if free[run[0]]]


def _is_caption(line: str, after_variable: bool, before_variable: bool) -> bool:
    """The end of a list, or of a tag that opened earlier, belongs to the text above it."""
    ends_something = _LIST_ITEM.match(line) or line.startswith("</")
    is_near = after_variable or (before_variable and not ends_something)
    return is_near and bool(_CAPTION.fullmatch(line))
