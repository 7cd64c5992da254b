"""A prompt is recognized in what an app sends, however the app fills it."""

import random
import textwrap

import pytest
from langchain_core.prompts import PromptTemplate

from burnish.programs.attribution import Wording
from burnish.state.example import Example
from burnish.state.prompt import Prompt
from burnish.state.rollout import MARKER

LINES = [
    "Be brief.",
    "Never {guess}",
    'Reply as {"team": "x"}.',
    "It costs $5, or 10%.",
    "答えて。",
]
SLOTS = {"f-string": "{value}", "mustache": "{{value}}", "jinja2": '{{ value | default("") }}'}


@pytest.mark.parametrize("syntax", SLOTS)
def test_a_filled_prompt_is_found_and_only_its_values_are_left(syntax):
    rng = random.Random(0)
    for _ in range(40):
        lines = [f"Rule {at}: {rng.choice(LINES)} Go on." for at in range(rng.randint(2, 5))]
        if syntax == "f-string":
            lines = [line.replace("{", "{{").replace("}", "}}") for line in lines]
        lines.insert(rng.randrange(len(lines)), f"Given: {SLOTS[syntax]}")
        examples = [Example(inputs={"input": "Hi."}, answers=('[{"a": {"b": 1}}]',))]
        prompt = Prompt.of_text("\n".join(lines), syntax).with_examples(
            examples * rng.randint(0, 1)
        )
        template = PromptTemplate.from_template(prompt.to_source(), template_format=syntax)
        sent = textwrap.indent(template.format(value="VALUE"), "  ")

        wording = Wording.of("rules", prompt)
        assert wording.is_in(sent)
        assert not wording.is_in(sent.replace("Rule 1", "Law 1"))
        left = MARKER.sub("", wording.elided(sent)).replace("{guess}", "")
        assert left.strip() == "VALUE"
