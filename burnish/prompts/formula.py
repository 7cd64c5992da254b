"""The wording of a prompt formula's placeholders."""

import re
from collections.abc import Collection, Sequence

from burnish.prompts.ask import Ask, Typed, sections, solved
from burnish.state.example import Example
from burnish.state.formula import FormulaTexts
from burnish.state.template import caption


class Placeholders(Typed):
    base: str
    action: str
    competencies: str
    format: str

    def usable(self) -> dict[str, str]:
        """The texts that read as they should. A weak model may give one word for a command."""
        return {
            name: text
            for name, text in self
            if len(text.split()) >= (1 if name == "competencies" else 2)
            and (name == "base" or not text.endswith("?"))
        }


_SAMPLE = Placeholders(
    base="Which language is the text written in?",
    action="Identify the language of the text.",
    competencies="spelling, vocabulary and grammar",
    format="Write one word, in lowercase.",
)


def fill_placeholders(
    task: str, instruction: str, variables: Sequence[str], examples: Sequence[Example]
) -> Ask[Placeholders]:
    names = series([caption(name).lower() for name in variables], "and")
    text = sections(
        "You write the parts of a prompt for a language model.",
        ("Task", task),
        ("Current instruction", instruction),
        ("Examples", solved(examples)),
        "Write four short parts that suit any input. None lists the possible answers or says "
        '"please".\n'
        f"- base: the task as one plain question about the {names}.\n"
        "- action: one command that starts with a verb for what to do, such as Compare or Select.\n"
        '- competencies: the knowledge or skills needed, to complete the sentence "Draw on …".\n'
        "- format: one command that says how long the answer is and what form it takes.",
        ("The parts for another task, to show their form", _SAMPLE.model_dump_json()),
    )
    return Ask(text, Placeholders)


def is_on_topic(text: str, task: str) -> bool:
    """Whether a text shares the stem of some word of substance with the task."""
    return bool(_stems(text) & _stems(task))


def _stems(text: str) -> set[str]:
    return set(re.findall(r"\b\w{5}", text.casefold())) - {"which", "there", "these", "their"}


def allowable_answers(labels: Sequence[str]) -> str:
    quoted = [f'"{label}"' for label in labels]
    return f"Reply with {series(quoted, 'or')}."


def plain_format(metric: str) -> str:
    noun = {"number": "number", "json": "JSON object"}.get(metric, "answer")
    return f"Give only the {noun}, with no explanation."


def sentences(texts: FormulaTexts, features: Collection[str]) -> list[str]:
    """What these features add after the base question."""
    skills = texts.competencies.removeprefix("Draw on ")
    commands = {
        "action": texts.action,
        "competencies": f"Draw on {_uncapitalized(skills)}",
        "answers": texts.answers,
        "format": texts.format,
    }
    chosen = [_sentence(text) for name, text in commands.items() if name in features]
    if "polite" in features:
        chosen = chosen or ["Give your answer."]
        # As in the paper: on the first command, and again on the allowable answers.
        for at, command in enumerate(chosen):
            if at == 0 or command == _sentence(texts.answers):
                chosen[at] = f"Please {_uncapitalized(command.removeprefix('Please '))}"
    return chosen + [text for name, text in texts.features.items() if name in features]


def series(items: Sequence[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?", "!")) else ".")


def _uncapitalized(text: str) -> str:
    """Put the first letter in lower case, unless it starts an acronym."""
    return text if text[1:2].isupper() else text[:1].lower() + text[1:]
