"""A benchmark task, and the grader that every method shares."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

Messages = list[dict[str, str]]


@dataclass(frozen=True)
class Row:
    inputs: dict[str, str]
    label: str


@dataclass(frozen=True)
class Task:
    name: str
    instruction: str
    """The starting prompt's system message."""
    template: str
    """Its user message, with a variable for each of a row's inputs."""
    labels: Sequence[str]
    train: Sequence[Row]
    test: Sequence[Row]
    reply_tokens: int

    def question(self, row: Row) -> str:
        return self.template.format(**row.inputs)

    def messages(self, row: Row, instruction: str, examples: Sequence[Row] = ()) -> Messages:
        messages = [{"role": "system", "content": instruction}]
        for example in examples:
            messages.append({"role": "user", "content": self.question(example)})
            messages.append({"role": "assistant", "content": example.label})
        return [*messages, {"role": "user", "content": self.question(row)}]


def read_label(reply: str, labels: Sequence[str]) -> str | None:
    """Return the label that a reply opens with, or else the only one that it names.

    Reasoning that comes before `Answer:` is left out.
    """
    answer = reply.rpartition("Answer:")[2].strip(" \n*`'\"([")
    longest_first = sorted(labels, key=len, reverse=True)
    choices = "|".join(f"({_pattern(label)})" for label in longest_first)
    matches = list(re.finditer(rf"(?<![\w'-])(?:{choices})(?![\w'-])", answer))
    named = [longest_first[match.lastindex - 1] for match in matches if match.lastindex]
    if named and (matches[0].start() == 0 or len(set(named)) == 1):
        return named[0]
    return None


def _pattern(label: str) -> str:
    # A letter keeps its case, or the article "a" would be read as a choice.
    if len(label) == 1:
        return re.escape(label)
    words = "[ _-]".join(map(re.escape, re.split("[ _-]", label)))
    return f"(?i:{words})"
