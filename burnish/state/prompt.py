"""A prompt, and the one function that turns it into messages."""

import re
from collections.abc import Mapping, Sequence
from difflib import unified_diff
from itertools import groupby
from typing import TYPE_CHECKING, Literal, Self

from burnish.state.example import Example
from burnish.state.template import Message, escape, fill, slots, transcript, variables
from burnish.state.value import Value

if TYPE_CHECKING:
    from langchain_core.prompts import ChatPromptTemplate

Layout = Literal["turns", "inline"]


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
        if not prose and (self.before or self.after):
            content = "\n".join(filter(None, [self.before.rstrip(), self.after.lstrip()]))
        holder = [Message(role=self.role, content=content)] if content else []
        return [*self.earlier, *holder, *self.later]


class Prompt(Value):
    """Every field but the frame is plain text, whose braces are literal."""

    frame: Frame
    instruction: str
    persona: str = ""
    intent: str = ""
    rules: tuple[str, ...] = ()
    """Sentences that follow the instruction and outlive its rewrites."""
    examples: tuple[Example, ...] = ()
    layout: Layout = "turns"
    wrapper: tuple[str, str] = ("", "")
    """What stands before and after an example's answer, so that it shows the user's format."""

    @classmethod
    def of(cls, messages: Sequence[Message]) -> Self:
        """Take the longest passage without variables as the instruction, the rest as the frame."""
        asked = _last_user_turn(messages)
        passages = [
            (index, *span)
            for index, message in enumerate(messages)
            if message.role == "system" or index == asked
            for span in _plain_spans(message.content)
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
        if not self.examples:
            return self.frame.around(self._prose())
        if self.layout == "inline":
            solved = [f"{each.text}\n{self._reply(each, 'Answer: ')}" for each in self.examples]
            return self.frame.around(self._prose("Solved examples:", *solved))
        return self._with_turns()

    @property
    def variables(self) -> list[str]:
        return variables(self.messages)

    @property
    def text(self) -> str:
        return transcript(self.messages)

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

    def _reply(self, example: Example, cue: str = "") -> str:
        answer = example.answer.join(self.wrapper)
        if not example.reasoning:
            return cue + answer
        return f"{example.reasoning}\n{'' if any(self.wrapper) else 'Answer: '}{answer}"

    def _with_turns(self) -> list[Message]:
        in_system = self.frame.role == "system"
        messages = self.frame.around(self._prose() if in_system else "")
        asked = _last_user_turn(messages)
        query = messages[asked].content
        turns = []
        for example in self.examples:
            fits = set(slots(query)) == set(example.inputs)
            question = query.format_map(example.inputs) if fits else example.text
            turns.append(Message(role="user", content=escape(question)))
            turns.append(Message(role="assistant", content=escape(self._reply(example))))
        if not in_system and (prose := self._prose()):
            turns[0] = Message(role="user", content=f"{prose}\n\n{turns[0].content}")
        return [*messages[:asked], *turns, *messages[asked:]]


def _last_user_turn(messages: Sequence[Message]) -> int:
    return max(index for index, message in enumerate(messages) if message.role == "user")


def _plain_spans(template: str) -> list[tuple[int, int]]:
    """Runs of whole lines with no variable, less the captions and tags that belong to one."""
    lines = list(re.finditer(r".+", template))
    bound = [bool(slots(line[0])) for line in lines]
    near = [any(bound[max(0, at - 1) : at + 2]) for at in range(len(lines))]
    free = [
        not bound[at] and not (near[at] and _CAPTION.fullmatch(line[0].strip()))
        for at, line in enumerate(lines)
    ]
    runs = [list(run) for _, run in groupby(range(len(lines)), free.__getitem__)]
    return [(lines[run[0]].start(), lines[run[-1]].end()) for run in runs if free[run[0]]]


_CAPTION = re.compile(r"(\S+ ?){1,3}:|#+ (\S+ ?){1,3}|</?\w+>|\W*(\w+)?")
