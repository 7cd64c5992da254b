"""Old prompts, which were a frame around an instruction, as the messages that they sent."""

import re
from typing import Any

from burnish.state.example import Example
from burnish.state.prompt import Prompt
from burnish.state.syntax import SYNTAXES
from burnish.state.template import Message, escape

Old = dict[str, Any]

_CUE = "Answer:"
_CLOSING_CUE = re.compile(r"\n[^\n{]+: *\Z")


def convert_prompt(old: Old) -> Prompt:
    """A prompt whose template is the old one, byte for byte."""
    bare = Prompt(source=_messages(old | {"examples": []}))
    if not old["examples"]:
        return bare
    examples = [Example.model_validate(each) for each in old["examples"]]
    prompt = bare.with_examples(examples, tuple(old["wrapper"]), old["layout"])
    # Examples are now laid out a little differently, and the scores belong to the old layout.
    return prompt.but(arranged=tuple((each.role, each.content) for each in _messages(old)))


def _messages(prompt: Old) -> tuple[Message, ...]:
    if prompt.get("question"):
        prompt = _with_question_in_frame(prompt)
    if not prompt["examples"]:
        messages = _around(prompt["frame"], _prose(prompt))
    elif prompt["layout"] == "turns" and _inputs(prompt["frame"]):
        messages = _with_turns(prompt)
    else:
        messages = _with_inline_examples(prompt)
    return tuple(Message.model_validate(each) for each in messages)


def _prose(prompt: Old, *examples: str) -> str:
    parts = [prompt["persona"], prompt["instruction"], prompt["intent"], " ".join(prompt["rules"])]
    return escape("\n\n".join(filter(None, [*parts, *examples])))


def _around(frame: Old, prose: str) -> list[Old]:
    content = _holder_text(frame, prose)
    holder = [{"role": frame["role"], "content": content}] if content else []
    return [*frame["earlier"], *holder, *frame["later"]]


def _holder_text(frame: Old, prose: str) -> str:
    """The text of the message that holds the instruction."""
    before, after = str(frame["before"]), str(frame["after"])
    if prose:
        return before + prose + after
    rest = after[2:] if after.startswith("\n\n") else after.lstrip()
    return "\n".join(filter(None, [before.rstrip(), rest]))


def _query(frame: Old) -> str:
    """The last user message, without the instruction."""
    if frame["role"] == "user":
        return _holder_text(frame, "")
    return str(frame["later"][_last_user_turn(frame["later"])]["content"])


def _inputs(frame: Old) -> set[str]:
    return set(SYNTAXES["f-string"].variables(_query(frame)))


def _last_user_turn(messages: list[Old]) -> int:
    return max(at for at, message in enumerate(messages) if message["role"] == "user")


def _with_question_in_frame(prompt: Old) -> Old:
    frame, question = prompt["frame"], prompt["question"]
    query = _query(frame).rstrip()
    cue = "".join(_CLOSING_CUE.findall(query))
    closing = escape("\n\n".join(filter(None, [question, " ".join(prompt["rules"])])))
    query = f"\n\n{query.removesuffix(cue).rstrip()}\n\n{closing}{cue}"
    if frame["role"] == "system":
        later = list(frame["later"])
        later[_last_user_turn(later)] = {"role": "user", "content": query.lstrip()}
        return prompt | {"frame": frame | {"later": later}}
    instruction = "" if prompt["instruction"] == question else prompt["instruction"]
    frame = frame | {"before": "", "after": query}
    return prompt | {"frame": frame, "instruction": instruction, "rules": []}


def _solved(prompt: Old) -> list[tuple[str, str]]:
    """Each example's question and its reply."""
    query, inputs = _query(prompt["frame"]), _inputs(prompt["frame"])
    pairs = []
    for example in map(Example.model_validate, prompt["examples"]):
        reply = example.answer.join(prompt["wrapper"])
        if example.reasoning:
            cue = "" if any(prompt["wrapper"]) else f"{_CUE} "
            reply = f"{example.reasoning}\n{cue}{reply}"
        fits = inputs == set(example.inputs)
        pairs.append((query.format_map(example.inputs) if fits else example.text, reply))
    return pairs


def _with_inline_examples(prompt: Old) -> list[Old]:
    blocks = []
    for question, reply in _solved(prompt):
        cue = "" if _CUE in reply else f"{_CUE} "
        blocks.append(f"{question.removesuffix(_CUE).rstrip()}\n{cue}{reply}")
    after = prompt["frame"]["after"].lstrip()
    frame = prompt["frame"] | {"after": after and f"\n\n{after}"}
    return _around(frame, _prose(prompt, "Examples:", *blocks))


def _with_turns(prompt: Old) -> list[Old]:
    frame, prose = prompt["frame"], _prose(prompt)
    in_system = frame["role"] == "system"
    messages = _around(frame, prose if in_system else "")
    turns = []
    for question, reply in _solved(prompt):
        turns.append({"role": "user", "content": escape(question)})
        turns.append({"role": "assistant", "content": escape(reply)})
    if prose and not in_system:
        turns[0]["content"] = f"{prose}\n\n{turns[0]['content']}"
    asked = _last_user_turn(messages)
    return [*messages[:asked], *turns, *messages[asked:]]
