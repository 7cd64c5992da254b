"""Questions about a prompt's wording: mutate it, critique it, edit it, frame it."""

from collections.abc import Sequence

from burnish.prompts.ask import Ask, Typed, bullets, numbered, sections
from burnish.prompts.briefing import Briefing
from burnish.state.recipe import EditStyle

MOST_CAUSES = 6

_SELF_CONTAINED = (
    "Address the model that will do the task, in the language of the prompt. Keep what the "
    "prompt says about the form of the answer. The input is attached for you, so write no "
    "placeholder for it, and copy no example."
)


_EDIT_STYLES: dict[EditStyle, str] = {
    "rules": (
        "Make one edit for each cause. Correct a wrong rule where it stands, and add a missing "
        "one. State a general rule with the signs to look for, so that it holds for new inputs "
        "and does not draw in cases that are now right. If the prompt never says what the "
        "possible answers mean, one edit may define them all."
    ),
    "guide": (
        "Make one edit, which adds a short guide to the whole task. Say what each possible answer "
        "covers, as the right answers show, or else list the steps that decide the answer. Give "
        "every answer equal weight, even one that is now given too often. Say what to look for, "
        "in plain words, and not what to avoid. Use at most 150 words."
    ),
    "question": (
        "Make one edit, which adds a question right after the input, where the model reads it "
        "last. The question turns its attention to what decides the answer, leans toward no "
        "answer, and asks for the reply in its usual form. Use at most 30 words."
    ),
}


class Mutations(Typed):
    instructions: list[str]


class Group(Typed):
    cause: str
    prompt: str = ""
    cases: list[int] = []


class Diagnosis(Typed):
    groups: list[Group]


class Edit(Typed):
    """An empty `find` adds a rule, and an empty `replace` deletes."""

    group: int = 0
    prompt: str = ""
    find: str = ""
    replace: str


class Edits(Typed):
    edits: list[Edit]


class Rewrite(Typed):
    instruction: str


class Intent(Typed):
    keywords: list[str]


class Persona(Typed):
    persona: str


def mutate(briefing: Briefing, instruction: str | None, styles: Sequence[str]) -> Ask[Mutations]:
    """Ask for new versions of the instruction or, if it is None, for sentences to add."""
    if instruction is None:
        request = (
            f"Write {len(styles)} short instructions to add to the prompt, one for each way of "
            "thinking. Each fits that way of thinking to this task, in a sentence or two."
        )
    else:
        request = (
            f"Write {len(styles)} new versions of the instruction, one for each way of thinking. "
            "Each asks for the same task and keeps every fact of the current one."
        )
    text = sections(
        "You write instructions for a language model.",
        *briefing.sections(),
        ("The instruction within it", instruction or ""),
        ("Ways of thinking", bullets(styles)),
        f"{request} {_SELF_CONTAINED}",
    )
    return Ask(text, Mutations)


def critique(briefing: Briefing, summary: str, cases: str, tried: Sequence[str]) -> Ask[Diagnosis]:
    several = len(briefing.prompts) > 1
    text = sections(
        "You find out why a language model gets some inputs of a task wrong.",
        *briefing.sections(),
        ("How it has done", summary),
        ("Cases", cases),
        ("Already tried, without success", bullets(tried)),
        "Sort the failures into groups by cause, such as two answers that are confused, or a rule "
        f"that is missing, unclear or wrong. Give at most {MOST_CAUSES} groups, the largest first. "
        "Pass over a case whose right answer looks mistaken. For each group give:\n"
        "- cause: in a sentence or two, the general rule that the right answers follow, and what "
        "the prompt lacks or says against it;\n"
        + (
            "- prompt: the name of the one prompt whose step first went wrong;\n"
            if several
            else "- prompt: an empty string;\n"
        )
        + "- cases: the numbers of its cases.",
    )
    return Ask(text, Diagnosis)


def edit(
    style: EditStyle,
    briefing: Briefing,
    causes: Sequence[str],
    cases: str,
    objections: Sequence[str],
) -> Ask[Edits]:
    several = len(briefing.prompts) > 1
    text = sections(
        "You improve the prompt that a language model is given, by small edits that will pass "
        "code review.",
        *briefing.sections(),
        ("Causes of its failures", numbered(causes)),
        ("A reviewer rejected earlier drafts because", bullets(objections)),
        ("Cases", cases),
        f"{_EDIT_STYLES[style]} Be brief and direct, in the prompt's own language and style. "
        "Copy no case, change no template variable or tag, and keep the form of the answer. For "
        "each edit give:\n"
        "- group: the number of its cause;\n"
        f"- prompt: {'the name of the prompt to change' if several else 'an empty string'};\n"
        "- find: a passage copied exactly from the prompt, or an empty string to add a rule at "
        "the end of the instruction;\n"
        "- replace: the text that takes its place. To add a rule after some line, give that line "
        "as `find`, and repeat it here before the rule.",
    )
    return Ask(text, Edits)


def rewrite(
    briefing: Briefing,
    instruction: str,
    causes: Sequence[str],
    cases: str,
    objections: Sequence[str],
) -> Ask[Rewrite]:
    text = sections(
        "You improve the instruction that a language model is given.",
        *briefing.sections(),
        ("The instruction within it", instruction),
        ("Critique", bullets(causes)),
        ("A reviewer rejected earlier drafts because", bullets(objections)),
        ("Cases", cases),
        "Write the improved instruction in full. Keep what works, and mend the weaknesses with "
        f"brief, general rules. {_SELF_CONTAINED}",
    )
    return Ask(text, Rewrite)


def intent(briefing: Briefing) -> Ask[Intent]:
    request = (
        "Give three to five keywords, in the language of the prompt, for the skills that this "
        "task calls for."
    )
    return Ask(sections(*briefing.sections(), request), Intent)


def persona(briefing: Briefing) -> Ask[Persona]:
    request = (
        "Describe the expert who is best suited to this task, in two sentences in the language "
        'of the prompt that are addressed to that expert, as in "You are …".'
    )
    return Ask(sections(*briefing.sections(), request), Persona)
