"""The metric for classification and multiple choice."""

from collections.abc import Sequence
from functools import cached_property
from string import ascii_uppercase

from burnish.scoring import extract
from burnish.scoring.graders import best_over_answers, exact, illegal, quote, without_echo, wrong
from burnish.state.example import Example, Grade

CHOICE_METRICS = ("choice", "balanced_accuracy", "macro_f1")
"""These grade a row alike, and differ in how rows add up to a score."""

CLOSED_SETS = (("yes", "no"), ("true", "false"))
"""Labels that imply each other, even if the gold answers hold only one of them."""

_MOST_LABELS_TO_NAME = 10


class Choice:
    """Scores 1 for the right label. `Grade.answer` spells a label as `labels` does."""

    def __init__(self, labels: Sequence[str] | None) -> None:
        self._labels = tuple(labels or ())
        self._by_key = {extract.normalize(label): label for label in self._labels}
        self._counts = len(self._by_key) > 1 and all(map(str.isdecimal, self._by_key))

    def __call__(self, reply: str, example: Example) -> Grade:
        golds = {extract.normalize(gold) for gold in example.answers}
        if not any(map(extract.words, example.answers)) and example.answers:
            # Symbols have no names to look for.
            grade = best_over_answers(exact)(reply, example)
            return grade.but(answer=self._canonical(grade.answer))
        reader, allowed = self._reader(example)
        answer = without_echo(reply, example)
        label = reader(answer)
        if self._counts and (label is None or "=" in answer):
            label = self._counted(answer, example)
        if label is None:
            grade = illegal(reply, f"single one of the allowed answers{_naming(allowed)}")
            # If the labels are not known, a short reply without the gold may be another of them.
            is_short = 0 < len(grade.answer.split()) <= 3
            names_gold = extract.affirms(grade.answer, example.answer)
            is_unknown_label = len(allowed) < 2 and is_short and not names_gold
            return wrong(grade.answer, example.answer) if is_unknown_label else grade
        label = self._canonical(label)
        if extract.normalize(label) in golds:
            return Grade(score=1, answer=label)
        return wrong(label, example.answer)

    def _counted(self, reply: str, example: Example) -> str | None:
        """Read the reply as arithmetic, since labels such as 1 to 4 may be counts."""
        question = "\n".join(example.texts.values())
        named = (self._by_key.keys() & extract.words(reply)) - set(extract.words(question))
        if len(named) > 1 and "=" not in reply:
            return None
        return self._by_key.get(str(extract.extract_number(reply, question)))

    def _canonical(self, label: str) -> str:
        return self._by_key.get(extract.normalize(label), label)

    def _reader(self, example: Example) -> tuple[extract.LabelReader, Sequence[str]]:
        """Return a reader for this row's labels, and those labels if they are known."""
        options = extract.lettered_options(example.texts.values())
        gold = extract.normalize(example.answer)
        if extract.option_letter(example.answer):
            letters = {letter: self._spelled(letter, example.answer) for letter in options}
            if gold.upper() not in letters:
                every = {each: self._spelled(each, example.answer) for each in ascii_uppercase}
                return extract.LabelReader(every | _by_name(self._labels)), self._labels
            texts = {
                text: letters[letter] for letter, text in options.items() if text not in letters
            }
            return extract.LabelReader(letters | texts), list(letters.values())
        if gold in map(extract.normalize, options.values()):
            named = {letter: self._canonical(text) for letter, text in options.items()}
            return extract.LabelReader(_by_name(list(named.values())) | named), list(named.values())
        if all(extract.normalize(each) in self._by_key for each in example.answers):
            return self._usual_reader, self._labels
        return _reader_of([*self._labels, *example.answers], self._labels), self._labels

    @cached_property
    def _usual_reader(self) -> extract.LabelReader:
        return _reader_of(self._labels, self._labels)

    def _spelled(self, letter: str, like: str) -> str:
        """Spell a letter as the labels do, or else in the style of the gold answer."""
        styled = "".join(letter if each.isalpha() else each for each in like.strip())
        return self._by_key.get(letter.casefold(), styled.lower() if like.islower() else styled)


def _reader_of(labels: Sequence[str], declared: Sequence[str]) -> extract.LabelReader:
    known = {extract.normalize(label) for label in labels}
    implied = [
        name.title() if labels[0].istitle() else name
        for names in CLOSED_SETS
        if known and known.issubset(names)
        for name in names
        if name not in known
    ]
    return extract.LabelReader(_by_name([*labels, *implied]), complete=len(declared) > 1)


def _by_name(labels: Sequence[str]) -> dict[str, str]:
    return {label: label for label in labels}


def _naming(labels: Sequence[str]) -> str:
    few = 1 < len(labels) <= _MOST_LABELS_TO_NAME
    return f" ({', '.join(map(quote, labels))})" if few else ""
