"""Questions about the instruction: mutate it, critique it, rewrite it, frame it."""

from collections.abc import Sequence

from burnish.prompts.ask import Ask, Typed, bullets, clip, numbered, sections, solved
from burnish.state.candidate import Candidate
from burnish.state.example import Example, Mark
from burnish.state.prompt import Prompt

Case = tuple[Example, Mark]

_SELF_CONTAINED = (
    "Address the model that will do the task. The input is attached for you, so write no "
    "placeholder for it, and copy no example."
)


class Mutations(Typed):
    instructions: list[str]


class Critique(Typed):
    weaknesses: str


class Rewrite(Typed):
    instruction: str


class Intent(Typed):
    keywords: list[str]


class Persona(Typed):
    persona: str


def mutate(task: str, prompt: Prompt, styles: Sequence[str]) -> Ask[Mutations]:
    text = sections(
        "You write instructions for a language model.",
        *_briefing(task, prompt),
        ("Ways of thinking", bullets(styles)),
        f"Write {len(styles)} new versions of the instruction, one for each way of thinking. Each "
        f"asks for the same task and keeps every fact of the current one. {_SELF_CONTAINED}",
    )
    return Ask(text, Mutations)


def critique(
    task: str, prompt: Prompt, cases: Sequence[Case], tried: Sequence[Candidate]
) -> Ask[Critique]:
    attempts = (
        f"{clip(each.prompt.instruction, 240)} (score change: {each.gain:+.0%})" for each in tried
    )
    text = sections(
        "You review the instruction that a language model was given.",
        *_briefing(task, prompt),
        _evidence(prompt, cases),
        ("Already tried, without success", bullets(attempts)),
        "In a few sentences, say what the instruction leaves unclear or gets wrong, and which "
        "rules or facts would lead to the right answers on new inputs like these.",
    )
    return Ask(text, Critique)


def synthesize(
    task: str, prompt: Prompt, feedback: str, cases: Sequence[Case], objections: Sequence[str]
) -> Ask[Rewrite]:
    text = sections(
        "You improve the instruction that a language model is given.",
        *_briefing(task, prompt),
        ("Critique", feedback),
        ("A reviewer rejected earlier drafts because", bullets(objections)),
        _evidence(prompt, cases),
        "Write the improved instruction in full. Keep what works, and mend the weaknesses with "
        f"brief, general rules. {_SELF_CONTAINED}",
    )
    return Ask(text, Rewrite)


def intent(task: str, prompt: Prompt) -> Ask[Intent]:
    request = "Give three to five keywords for the skills that this task calls for."
    return Ask(sections(*_briefing(task, prompt), request), Intent)


def persona(task: str, prompt: Prompt) -> Ask[Persona]:
    request = (
        "Describe the expert who is best suited to this task, in two sentences that are "
        'addressed to that expert and begin "You are".'
    )
    return Ask(sections(*_briefing(task, prompt), request), Persona)


def _briefing(task: str, prompt: Prompt) -> list[tuple[str, str]]:
    fixed = prompt.but(instruction="", persona="", intent="", examples=()).text
    return [
        ("Task", task),
        ("Current instruction", prompt.instruction or "(none yet)"),
        ("The rest of the prompt, which stays as it is", clip(fixed)),
    ]


def _evidence(prompt: Prompt, cases: Sequence[Case]) -> tuple[str, str]:
    if not cases:
        return "Examples that the prompt shows", solved(prompt.examples)
    return "How the model did", numbered(_case(example, mark) for example, mark in cases)


def _case(example: Example, mark: Mark) -> str:
    lines = {"Right answer": example.answer, "Model's reply": mark.reply, "Fault": mark.reason}
    facts = [f"{name}: {clip(text)}" for name, text in lines.items() if text]
    return "\n".join([clip(example.text), *facts])
