"""The checks that every proposal passes, whoever wrote it."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from burnish.data.identifiers import find_identifiers, mask_identifiers
from burnish.runtime.costs import prompt_tokens
from burnish.state.candidate import Prompts
from burnish.state.counts import count
from burnish.state.example import Example, input_key
from burnish.state.recipe import Recipe

# A shorter input is too likely to turn up by chance, unless it is in quotation marks.
TELLING_LENGTH = 20
OPENING_COMPARED = 80
_REFUSAL = re.compile(
    r"^\W*(I'm sorry|I am sorry|Sorry,|I can(not|'t)|I'm unable|As an AI)|<string>", re.M
)


@dataclass(frozen=True)
class Guards:
    baseline: Prompts
    recipe: Recipe
    locked: Collection[str] = ()
    rows: Collection[Example] = ()
    labels: Collection[str] = ()

    def objection(self, prompts: Prompts) -> str:
        """Why these prompts cannot stand, or nothing."""
        for name, prompt in prompts.items():
            old, new = set(self.baseline[name].variables), set(prompt.variables)
            if old - new:
                return f"It loses the variable {{{min(old - new)}}}."
            if new - old:
                return f"It has a variable, {{{min(new - old)}}}, that the starting prompt lacks."
            most = self.recipe.few_shot_count
            if most is not None and prompt.example_count > most:
                return f"It shows more than {count(most, 'example')} (few_shot_count)."
        if lost := self.lost_passages(prompts):
            return f"It does not keep the passage {lost[0]!r}."
        wording = _wording(prompts)
        if len(_REFUSAL.findall(wording)) > len(_REFUSAL.findall(self._baseline_wording)):
            return "It is a refusal or a blank form, not an instruction."
        if prompt_tokens(prompts) - prompt_tokens(self.baseline) > self.recipe.max_prompt_tokens:
            return (
                f"It adds more than {self.recipe.max_prompt_tokens:,} tokens (max_prompt_tokens)."
            )
        if self._holds_private_data(wording):
            return "It holds an e-mail address, a card number or another identifier from the rows."
        if copied := self._copied_input(wording):
            return f"It copies a training input into the instruction: {copied!r}."
        return ""

    def lost_passages(self, prompts: Prompts) -> list[str]:
        return [
            passage
            for passage in self.locked
            if not any(prompt.says(passage) for prompt in prompts.values())
        ]

    def masked(self, text: str) -> str:
        """Mask the identifiers in a model's text, except those that the starting prompt has."""
        for identifier in sorted(self._new_identifiers(text), key=len, reverse=True):
            text = text.replace(identifier, mask_identifiers(identifier))
        return text

    @cached_property
    def _baseline_wording(self) -> str:
        return _wording(self.baseline)

    def _new_identifiers(self, text: str) -> set[str]:
        return {each for each in find_identifiers(text) if each not in self._baseline_wording}

    def _holds_private_data(self, wording: str) -> bool:
        identifiers = self._new_identifiers(wording)
        return any(each in row.text + row.answer for each in identifiers for row in self.rows)

    def _copied_input(self, wording: str) -> str | None:
        written = _folded(wording)
        # Listing the classes copies nothing, even where a class is also some row's input.
        given = _folded(" ".join([self._baseline_wording, *(f'"{each}"' for each in self.labels)]))
        for text, telltale in self._telltales.items():
            if telltale in written and telltale not in given:
                return text
        return None

    @cached_property
    def _telltales(self) -> dict[str, str]:
        """The opening of each input, and the form in which a copy of it would show."""
        telltales = {}
        for row in self.rows:
            texts = list(row.texts.values())
            for text in texts:
                key = _folded(text[: 2 * OPENING_COMPARED])[:OPENING_COMPARED]
                if len(key) >= TELLING_LENGTH:
                    telltales[text[:OPENING_COMPARED]] = key.rstrip(".?!")
                elif len(texts) == 1:
                    # One of several inputs, such as a plan's name, is what a rule may turn on.
                    telltales[text] = f'"{key}"'
        return telltales


def _wording(prompts: Prompts) -> str:
    return "\n".join(prompt.editable_text for prompt in prompts.values())


def _folded(text: str) -> str:
    return input_key([text]).replace("'", '"')
