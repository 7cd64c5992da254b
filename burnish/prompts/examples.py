"""Questions about examples: critique them, write them, explain them, check them."""

from collections.abc import Sequence
from typing import Any

from pydantic import create_model

from burnish.prompts.ask import Ask, Typed, bullets, listing, numbered, sections, solved
from burnish.state.example import Example

_SAME_LANGUAGE = "Write in the language of the instruction, and not in that of this request."


class Critique(Typed):
    weaknesses: str


class Draft(Typed):
    """Gains a field for each of the task's inputs, and then one for the answer."""

    def as_example(self, variables: Sequence[str]) -> Example:
        *inputs, answer = self.model_dump().values()
        named = dict(zip(variables, inputs, strict=True))
        return Example(inputs=named, answers=(answer,), synthetic=True)


class Drafts(Typed):
    examples: list[Draft]

    def usable(self, variables: Sequence[str]) -> list[Example]:
        """The distinct examples that have both an input and an answer."""
        examples = [draft.as_example(variables) for draft in self.examples]
        return list({each.key: each for each in examples if each.key and each.answer}.values())


class Reasonings(Typed):
    reasonings: list[str]


class Conclusion(Typed):
    coherent: bool
    answer: str


class Conclusions(Typed):
    answers: list[Conclusion]


class Solution(Typed):
    reasoning: str
    answer: str


class Solutions(Typed):
    answers: list[Solution]


class Answers(Typed):
    answers: list[str]


def critique(task: str, instruction: str, examples: Sequence[Example]) -> Ask[Critique]:
    text = sections(
        "You review the examples that teach a language model a task.",
        ("Task", task),
        ("Instruction", instruction),
        ("Examples", solved(examples)),
        "In a few sentences, say which kinds of input and which hard cases these examples fail "
        "to teach, and how a better set would differ.",
    )
    return Ask(text, Critique)


def synthesize(
    task: str,
    instruction: str,
    examples: Sequence[Example],
    advice: Sequence[str],
    variables: Sequence[str],
    count: int,
    *,
    is_english: bool,
) -> Ask[Drafts]:
    text = sections(
        "You write examples that teach a language model a task.",
        ("Task", task),
        ("Instruction", instruction),
        ("Advice to follow", bullets(advice)),
        ("Current examples", solved(examples)),
        f"Write {count} new examples that are realistic and unlike each other. Give each its "
        "right answer, with no explanation.",
        "" if is_english else _SAME_LANGUAGE,
    )
    fields: dict[str, Any] = {f"input_{name}": str for name in variables} | {"answer": str}
    draft: Any = create_model("Example", __base__=Draft, **fields)
    return Ask(text, create_model("Examples", __base__=Drafts, examples=list[draft]))


def reason(instruction: str, examples: Sequence[Example], *, is_english: bool) -> Ask[Reasonings]:
    text = sections(
        ("Instruction", instruction),
        ("Solved examples", solved(examples)),
        f"For each of the {len(examples)} examples, in order, write the few short steps of "
        "reasoning that lead from its input to its right answer.",
        "" if is_english else _SAME_LANGUAGE,
    )
    return Ask(text, listing(Reasonings, "reasonings", len(examples)))


def follow_reasoning(instruction: str, examples: Sequence[Example]) -> Ask[Conclusions]:
    """Ask where each reasoning leads. The right answers are withheld from the checker."""
    text = sections(
        ("Instruction", instruction),
        ("Arguments", numbered(f"{each.text}\nReasoning: {each.reasoning}" for each in examples)),
        f"For each of the {len(examples)} arguments, in order, say whether its reasoning is "
        "coherent and about its input, and give the bare answer that this reasoning arrives at.",
    )
    return Ask(text, listing(Conclusions, "answers", len(examples)))


def solve(instruction: str, examples: Sequence[Example]) -> Ask[Solutions]:
    text = sections(
        ("Instruction", instruction),
        ("Inputs", numbered(each.text for each in examples)),
        f"Solve each of the {len(examples)} inputs, in order: reason briefly, then give the "
        "bare answer.",
    )
    return Ask(text, listing(Solutions, "answers", len(examples)))


def answer_together(instruction: str, examples: Sequence[Example]) -> Ask[Answers]:
    text = sections(
        instruction,
        numbered(each.text for each in examples),
        f"Answer each of these {len(examples)} inputs separately, in order.",
    )
    return Ask(text, listing(Answers, "answers", len(examples)))
