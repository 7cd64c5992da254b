"""Where a prompt's examples and added inputs go, and how an example is shown."""

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from burnish.state.errors import InputError
from burnish.state.example import Example, input_text
from burnish.state.regions import MAX_CLOSING_TEXT, Regions, inserted
from burnish.state.rendering import as_template, chat_template, render
from burnish.state.retrieval import RETRIEVED
from burnish.state.syntax import SYNTAXES, Plain
from burnish.state.template import Message, TemplateFormat, ToolCall, caption, spoken

if TYPE_CHECKING:
    from burnish.state.prompt import Prompt

CUE = "Answer:"
_WORDLESS_CUE = "→"
_MAX_REPEATED_TEXT = 600
_DEFINITION = re.compile(r"\{%[-+]?\s*(set|macro)\b")


class Arranged(NamedTuple):
    """A prompt's source with its examples."""

    messages: list[Message]
    """The source's own messages, with any inline examples."""
    turns: list[Message]
    at: int
    """The message that the turns go before."""

    @property
    def all(self) -> list[Message]:
        return [*self.messages[: self.at], *self.turns, *self.messages[self.at :]]


class _Question(NamedTuple):
    history: list[Message]
    text: str
    cue: str
    """The prompt's own last line before the answer, with the space before it."""


def arrange(prompt: Prompt) -> Arranged:
    if prompt.retrieval:
        return arrange(with_placeholder(prompt))
    if prompt.arranged:
        return Arranged([Message(role=role, content=text) for role, text in prompt.arranged], [], 0)
    messages = list(prompt.source)
    if not prompt.examples:
        return Arranged(messages, [], 0)
    at = _place_for_turns(prompt)
    if prompt.layout == "turns" and not prompt.is_one_text and at is not None:
        return Arranged(messages, _turns(prompt), at)
    at = instruction_index(prompt)
    messages[at] = _with_inline_examples(prompt, at)
    return Arranged(messages, [], 0)


def full_template(prompt: Prompt) -> list[Message]:
    """The source with its examples and added inputs, in syntaxes that LangChain has."""
    if prompt.retrieval:
        return full_template(with_placeholder(prompt))
    own, turns, at = arrange(prompt)
    format = prompt.template_format
    messages = [as_template(message, format) for message in own]
    asked = asked_index(prompt)
    if prompt.added_inputs and asked is None:
        asked = len(messages)
        messages.append(Message(role="user", content=added_query(prompt, format)))
    elif prompt.added_inputs and asked is not None:
        query = added_query(prompt, prompt.syntax(messages[asked]).format)
        messages[asked] = messages[asked].but(content=f"{messages[asked].content}\n\n{query}")
    if prompt.added_history:
        place = len(messages) if asked is None else asked
        messages.insert(place, Message.placeholder(prompt.added_history))
    return [*messages[:at], *(as_template(turn, format) for turn in turns), *messages[at:]]


def with_placeholder(prompt: Prompt) -> Prompt:
    """The prompt with a placeholder in place of its retrieval."""
    prompt = prompt.but(source=_instruction_apart(prompt), retrieval=None)
    source, at = prompt.source, _place_for_turns(prompt)
    if at is None:
        at = asked_index(prompt) or len(source)
    placeholder = Message.placeholder(RETRIEVED, required=True)
    return prompt.but(source=(*source[:at], placeholder, *source[at:]))


def _instruction_apart(prompt: Prompt) -> tuple[Message, ...]:
    """A lone user message as instruction and question, so that turns can go between them."""
    message = prompt.source[0]
    if len(prompt.source) > 1 or message.role != "user":
        return prompt.source
    if prompt.added_inputs:
        return (message.but(role="system"),)
    divided = regions(prompt, 0)
    inputs = divided.carrying(prompt.fixed_variables)
    place = divided.before(inputs[0]) if inputs else 0
    instruction, question = message.content[:place].rstrip(), message.content[place:]
    # A definition does not reach into the next message.
    if not instruction or _DEFINITION.search(instruction):
        return prompt.source
    return message.but(role="system", content=instruction), message.but(content=question)


def added_query(prompt: Prompt, format: TemplateFormat) -> str:
    """The slots of the inputs that the source does not mention."""
    slots = {name: SYNTAXES[format].slot(name) for name in prompt.added_inputs}
    return _listed(slots, _captions_added_inputs(prompt))


def _captions_added_inputs(prompt: Prompt) -> bool:
    """Whether they need captions, to be told from each other or from the message's own slots."""
    asked = asked_index(prompt)
    has_others = asked is not None and bool(regions(prompt, asked).carrying(prompt.partials))
    return prompt.is_english and (has_others or len(prompt.added_inputs) > 1)


def asked_index(prompt: Prompt) -> int | None:
    """The user message that asks the question. None where the question follows the source."""
    users = [at for at, message in enumerate(prompt.source) if message.role == "user"]
    if not users:
        return None
    is_last = users[-1] == len(prompt.source) - 1
    return users[-1] if is_last or regions(prompt, users[-1]).blocks else None


def instruction_indexes(prompt: Prompt) -> list[int]:
    """The messages that can hold the instruction: not example turns, and not tool results."""
    asked = asked_index(prompt)
    roles = [message.role for message in prompt.source]
    found = [at for at, role in enumerate(roles) if role == "system" or at == asked]
    return found or [at for at, role in enumerate(roles) if role == "user"][:1]


def instruction_index(prompt: Prompt) -> int:
    """The message that has the most instruction."""

    def length(at: int) -> int:
        return sum(end - start for start, end in regions(prompt, at).prose())

    return max(instruction_indexes(prompt), key=length)


def regions(prompt: Prompt, at: int) -> Regions:
    message = prompt.source[at]
    return Regions(message.content, prompt.syntax(message))


def _place_for_turns(prompt: Prompt) -> int | None:
    """Where example turns go: before the conversation. None if no user's turn has the input."""
    at = asked_index(prompt)
    if at is None:
        at = len(prompt.source)
        has_input = prompt.source[-1].role == "placeholder"
    else:
        has_input = bool(regions(prompt, at).carrying(prompt.fixed_variables))
    if not (has_input or prompt.added_inputs):
        return None
    while at and prompt.source[at - 1].role == "placeholder":
        at -= 1
    return at


def _turns(prompt: Prompt) -> list[Message]:
    turns = [turn for at, each in enumerate(prompt.examples) for turn in as_turns(prompt, each, at)]
    syntaxes = [prompt.syntax(each) for each in prompt.source if each.role != "placeholder"]
    if prompt.form == "messages" and all(isinstance(each, Plain) for each in syntaxes):
        return [turn.but(syntax="plain") for turn in turns]
    return [as_template(turn.but(syntax="plain"), prompt.template_format) for turn in turns]


def as_turns(prompt: Prompt, example: Example, number: int) -> list[Message]:
    """One example as the turns that are sent. `number` tells its tool calls from others'."""
    question = _question(prompt, example)
    asked = Message(role="user", content=question.text + question.cue)
    replies = _replies(prompt, example, number)
    return [*question.history, asked, *replies] if replies else []


def _replies(prompt: Prompt, example: Example, number: int) -> list[Message]:
    calls = _tool_calls(example.answer, number) if prompt.shows_tool_calls else None
    if calls is None:
        cue = CUE if prompt.is_english else _WORDLESS_CUE
        return [Message(role="assistant", content=_reply(prompt, example, cue))]
    if not calls and not example.reasoning:
        return []  # Providers refuse an empty turn.
    # They also refuse a call that has no result.
    results = [Message(role="tool", content="{}", tool_call_id=call.id) for call in calls]
    return [Message(role="assistant", content=example.reasoning, tool_calls=calls), *results]


def _tool_calls(answer: str, number: int) -> tuple[ToolCall, ...] | None:
    try:
        return tuple(
            ToolCall(name=call["name"], args=call.get("args", {}), id=f"call{number:03}{at:02}")
            for at, call in enumerate(json.loads(answer))
        )
    except KeyError, TypeError, ValueError:
        return None


def _reply(prompt: Prompt, example: Example, cue: str) -> str:
    answer = example.answer.join(prompt.wrapper)
    if not example.reasoning:
        return answer
    return f"{example.reasoning}\n{answer if any(prompt.wrapper) else f'{cue} {answer}'}"


def _with_inline_examples(prompt: Prompt, at: int) -> Message:
    blocks = ["Examples:"] if prompt.is_english else []
    for example in prompt.examples:
        question = _question(prompt, example)
        cue = question.cue.strip() or (CUE if prompt.is_english else _WORDLESS_CUE)
        reply = _reply(prompt, example, cue)
        if not example.reasoning or any(prompt.wrapper):
            reply = f"{cue} {reply}"
        blocks.append("\n".join([*map(spoken, question.history), question.text, reply]))
    holder = regions(prompt, at)
    inputs = holder.carrying(prompt.fixed_variables)
    if prompt.form == "app":
        place = len(holder.source)
    elif inputs and at == asked_index(prompt) and not prompt.added_inputs:
        place = holder.before(inputs[-1])
    else:
        place = holder.end_of_instruction(prompt.fixed_variables)
    text = holder.syntax.escape("\n\n".join(blocks))
    return prompt.source[at].but(content=inserted(holder.source, place, text, gap="\n\n"))


def _question(prompt: Prompt, example: Example) -> _Question:
    """The example's inputs, shown as the real ones will be."""
    placeholders = list(prompt.placeholders.values())
    if prompt.added_history:
        placeholders.append(Message.placeholder(prompt.added_history))
    given = [each for each in placeholders if isinstance(example.inputs.get(each.variable), list)]
    history = render(chat_template(given, "f-string", {}), example.inputs) if given else []
    apart = prompt.fixed_variables | {each.variable for each in given}
    texts = {name: input_text(value) for name, value in example.inputs.items() if name not in apart}
    if not texts and history:
        return _Question(history[:-1], history[-1].content, "")
    try:
        parts, cue = _carrying_parts(prompt, example.inputs)
    except InputError:
        parts, cue = [], ""
    added = {name: texts[name] for name in prompt.added_inputs if name in texts}
    unplaced = texts.keys() - added.keys() - set(prompt.source_names)
    if not parts or unplaced:
        return _Question(history, _listed(texts, prompt.is_english and len(texts) > 1), "")
    if added:
        parts.append(_listed(added, _captions_added_inputs(prompt)))
    return _Question(history, "\n\n".join(parts), cue)


def _carrying_parts(prompt: Prompt, inputs: Mapping[str, Any]) -> tuple[list[str], str]:
    """The rendered passages that hold these inputs, and the cue that follows them."""
    ignored = prompt.fixed_variables | (set(prompt.source_variables) - inputs.keys())
    parts, cue = [], ""
    for at, message in enumerate(prompt.source):
        divided = regions(prompt, at)
        spans = [] if message.role == "placeholder" else divided.carrying(ignored)
        if not spans:
            continue
        source = message.content
        pieces = [source[start:end] for start, end in spans]
        if sum(map(len, pieces)) > _MAX_REPEATED_TEXT + _tag_length(divided):
            return [], ""
        if at == asked_index(prompt) and not prompt.added_inputs:
            closing, cue = _closing(divided, spans[-1].end)
            pieces[-1] += closing
        blocks = [source[start:end] for start, end in divided.blocks]
        definitions = "".join(filter(_DEFINITION.match, blocks))
        for piece in pieces:
            part = [message.but(content=definitions + piece)]
            template = chat_template(part, prompt.template_format, prompt.partials)
            parts.append(render(template, inputs)[0].content.strip("\n"))
    return [part for part in parts if part.strip()], cue


def _closing(divided: Regions, start: int) -> tuple[str, str]:
    """The source of a short text after the inputs, and the text of the cue after that."""
    end = max(start, len(divided.source[: divided.closing_cue()].rstrip()))
    closing, cue = divided.source[start:end], divided.source[end:].rstrip()
    is_short = len(closing) <= MAX_CLOSING_TEXT and divided.blocks[-1].end <= start
    return closing if is_short else "", cue


def _tag_length(divided: Regions) -> int:
    return sum(len(tag.text) for tag in divided.syntax.tags(divided.source))


def _listed(values: Mapping[str, str], captions: bool) -> str:
    if captions:
        return "\n".join(f"{caption(name)}: {value}" for name, value in values.items())
    return "\n\n".join(values.values())
