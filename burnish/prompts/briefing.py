"""How prompts and cases are laid out for the optimizer model."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from burnish.prompts.ask import bullets, clip, numbered
from burnish.state.candidate import Prompts
from burnish.state.example import Example
from burnish.state.prompt import Prompt
from burnish.state.results import RowResult
from burnish.state.rollout import Step, marker
from burnish.state.template import spoken

LONGEST_TURN = 1200
_ABOUT_STEPS = (
    "Each case lists the app's model calls as steps, in order. A step is sent its prompts and the "
    "input, and whatever else it read. ⟨name⟩ stands for the words of that prompt.\n\n"
)
_JUST_A_SLOT = re.compile(r"([\w ]+: *)?\{+ *[\w.]+ *\}+ *")


@dataclass(frozen=True)
class Briefing:
    """What every question about a candidate starts with."""

    task: str
    prompts: Prompts
    locked: Collection[str] = ()
    rubric: str = ""
    reply_limit: int | None = None
    failing_pinned: str = ""
    broken_pinned: str = ""
    schemas: str = ""

    def sections(self) -> list[tuple[str, str]]:
        limit = f"A reply is cut off after {self.reply_limit} tokens." if self.reply_limit else ""
        return [
            ("Task", self.task),
            *(self._prompt_section(name, prompt) for name, prompt in self.prompts.items()),
            ("The tools and reply schemas of its steps", self.schemas),
            ("Passages that must stay word for word", bullets(self.locked)),
            ("Cases that must be right, and that it gets wrong", self.failing_pinned),
            ("Cases that must stay right, and that earlier changes broke", self.broken_pinned),
            ("How replies are graded", self.rubric),
            ("Limits", limit),
        ]

    def _prompt_section(self, name: str, prompt: Prompt) -> tuple[str, str]:
        heading = "The prompt" if len(self.prompts) == 1 else f"The prompt named '{name}'"
        count = prompt.example_count
        aside = (
            f"\nIt also shows {count} solved examples, which are left out here." if count else ""
        )
        return heading, f"<prompt>\n{prompt.editable_text}\n</prompt>{aside}"


class Case(NamedTuple):
    row: Example
    result: RowResult


def describe_cases(cases: Sequence[Case], room: int) -> str:
    """Number the cases. One is shortened only if it would take more than its share of `room`."""
    texts = [describe_case(case) for case in cases]
    if sum(map(len, texts)) > room:
        texts = [clip(text, room // len(texts)) for text in texts]
    has_steps = any(case.result.steps for case in cases)
    return _ABOUT_STEPS * has_steps + numbered(texts)


def describe_case(case: Case) -> str:
    row, result = case
    given = "Final output" if len(result.steps) > 1 else "Model's reply"
    facts = {"Right answer": " or ".join(row.answers), given: result.reply, "Fault": result.reason}
    lines = [f"{name}: {text}" for name, text in facts.items() if text]
    verdict = ["(The model got this one right.)"] if result.score == 1 else []
    steps = [_describe_step(step, row) for step in result.steps]
    return "\n".join([row.text, *lines, *verdict, *steps])


def _describe_step(step: Step, row: Example) -> str:
    """Leaves out a message that is only the prompt or only the row, since both are shown."""
    prompts = ", ".join(step.prompts) or "none"
    known = {row.text, *map(marker, step.prompts)}
    new = [each for each in step.messages if spoken(each).strip() not in known]
    sent = [f"  read ({each.role}): {clip(spoken(each), LONGEST_TURN)}" for each in new]
    reply = f"  wrote: {clip(spoken(step.reply), LONGEST_TURN)}"
    return "\n".join([f"Step '{step.node}' (prompts: {prompts})", *sent, reply])


def without_inputs(prompt: Prompt) -> str:
    """The prompt as plain text, for a call that lays out several inputs of its own."""
    inline = prompt.with_examples(prompt.examples, prompt.wrapper, "inline")
    lines = [line for message in inline.messages for line in message.content.split("\n")]
    text = "\n".join(line for line in lines if not _JUST_A_SLOT.fullmatch(line))
    if prompt.template_format == "f-string":
        text = text.replace("{{", "{").replace("}}", "}")
    return text.strip().removesuffix("Answer:").strip()
