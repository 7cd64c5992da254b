"""What Burnish sends is what LangChain makes of the user's template, before and after edits."""

import json
from datetime import date
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import SystemMessage
from langchain_core.prompts import (
    ChatPromptTemplate,
    FewShotChatMessagePromptTemplate,
    FewShotPromptTemplate,
    MessagesPlaceholder,
    PromptTemplate,
)

from burnish.data.load import load_dataset
from burnish.data.prompt_objects import read_prompt
from burnish.data.task_file import make_task
from burnish.programs.edits import add_rule, apply_edit, prepend
from burnish.state.errors import InputError
from burnish.state.example import Example
from burnish.state.prompt import Prompt
from burnish.state.template import Message, to_langchain_messages

ROWS = [{"ticket": "Card charged twice", "label": "billing"}, {"ticket": "Down", "label": "tech"}]
SHOWN = [Example(inputs={"ticket": "Refund me"}, answers=("billing",))]

PIECES = {
    "f-string": ["{tone}", "{plan}", '{{"a": 1}}', "{score:.1f}"],
    "mustache": [
        "{{tone}}",
        "{{#vip}}Waive fees for {{plan}}.{{/vip}}",
        "{{^vip}}\nCharge.\n{{/vip}}",
        "{{#docs}}- {{title}}\n{{/docs}}",
        "{{user.name}}",
        "{{! note }}",
        '{"a": 1}',
    ],
    "jinja2": [
        "{{ tone }}",
        "{% if vip %}Waive fees.{% else %}{{ plan | upper }}{% endif %}",
        "{%- for doc in docs %}\n{{ loop.index }}. {{ doc.title }}{% endfor -%}",
        "{{ user.name }} {{ score + 1 }}",
        "{% set kind = plan ~ '}}' %}{{ kind }}",
        "{% raw %}{{ text }}{% endraw %}",
        "{# note #}",
        '{"a": 1}',
    ],
}
SLOTS = {"f-string": "{ticket}", "mustache": "{{ticket}}", "jinja2": "{{ ticket }}"}
PROSE = ["Read the text.", "Notes:", "<b>", "</b>", "```", "é", " ", "\n", "\n\n", "\r\n"]

awkward = st.lists(
    st.sampled_from(["{", "}", "{{", "}}", "{%", "%}", "{#", "{x}", "<%", "'", "a", " ", "\n"]),
    max_size=6,
).map(lambda parts: f"x{''.join(parts)}y")
rows = st.fixed_dictionaries(
    {
        "ticket": awkward,
        "plan": st.sampled_from(["", "gold", "<a & b>"]),
        "vip": st.booleans(),
        "score": st.sampled_from([0, 2.5]),
        "user": st.fixed_dictionaries({"name": awkward}),
        "docs": st.lists(st.fixed_dictionaries({"title": awkward}), max_size=2),
        "history": st.lists(
            st.fixed_dictionaries({"role": st.just("user"), "content": awkward}), max_size=1
        ).map(lambda turns: [*turns, {"role": "assistant", "content": "Go on."}] * len(turns)),
        "label": awkward,
    }
)


@st.composite
def templates(draw):
    format = draw(st.sampled_from(list(PIECES)))
    texts = st.lists(st.sampled_from(PIECES[format] + PROSE), max_size=5).map("".join)
    instruction = f"{draw(texts)} OLD RULE. {draw(texts)}"
    question = f"{draw(texts)} {SLOTS[format]} {draw(texts)}"
    if draw(st.booleans()):
        template = PromptTemplate.from_template(instruction + question, template_format=format)
    else:
        extras = [MessagesPlaceholder("history"), SystemMessage("Keep {this} {{too}}\r\n")]
        middle = draw(st.lists(st.sampled_from(extras), max_size=2, unique_by=id))
        parts = [("system", instruction), *middle, ("user", question)]
        template = ChatPromptTemplate(parts, template_format=format)
    return template.partial(tone="{calm}")


def bound(prompt, rows=ROWS, **keys):
    return load_dataset(make_task({"prompt": prompt, "examples": rows} | keys))


def contents(messages):
    return [message.content for message in messages]


def sent(prompt, **inputs):
    return [(each.role, each.content) for each in prompt.render(inputs or {"ticket": "T"})]


@settings(derandomize=True, max_examples=120, deadline=None)
@given(
    templates(), st.lists(rows, min_size=2, max_size=3), awkward, st.sampled_from([None, "inline"])
)
def test_any_template_renders_as_in_langchain(template, rows, text, layout):
    dataset = bound(template, rows, answer="label")
    start = Prompt.model_validate_json(dataset.prompt.model_dump_json())
    examples = [dataset.example(row) for row in dataset.rows]
    for row, example in zip(rows, examples, strict=True):
        ours = to_langchain_messages(start.render(example.inputs))
        assert ours == template.invoke(row).to_messages()

    edited = apply_edit(start, "OLD RULE.", text)
    before, after = start.editable_text.split("OLD RULE.")
    assert edited.editable_text.startswith(before)
    assert edited.editable_text.endswith(after)

    final = prepend(add_rule(edited, "NEW RULE."), "PERSONA.")
    final = final.with_examples(examples[:1], layout=layout)
    assert final.variables == start.variables
    for row, example in zip(rows, examples, strict=True):
        scored = to_langchain_messages(final.render(example.inputs))
        assert final.to_langchain().invoke(row).to_messages() == scored
        assert final.to_source().invoke(row).to_messages() == scored
        everything = "\n".join(contents(scored)).replace("\r\n", "\n")
        assert everything.count("NEW RULE.") == 1
        assert examples[0].answer in everything
    assert type(final.to_source()) is type(template)


def test_examples_are_asked_as_the_real_input_will_be():
    messages = [("system", "Name the queue."), ("user", "Ticket: {ticket}\nQueue:")]
    assert sent(bound(messages).prompt.with_examples(SHOWN)) == [
        ("system", "Name the queue."),
        ("user", "Ticket: Refund me\nQueue:"),
        ("assistant", "billing"),
        ("user", "Ticket: T\nQueue:"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Name the queue.\n\nTicket: {ticket}\nQueue:",
            "Name the queue.\n\nExamples:\n\nTicket: Refund me\nQueue: billing\n\n"
            "Ticket: {ticket}\nQueue:",
        ),
        ("Name the queue.\n", "Name the queue.\n\nExamples:\n\nRefund me\nAnswer: billing\n"),
        (
            "Read this.\n<t>\n{ticket}\n</t>\nWhich queue?",
            "Read this.\n\nExamples:\n\n<t>\nRefund me\n</t>\nWhich queue?\nAnswer: billing\n\n"
            "<t>\n{ticket}\n</t>\nWhich queue?",
        ),
        (
            "Name the queue that should handle the following ticket: {ticket}",
            "Examples:\n\nRefund me\nAnswer: billing\n\n"
            "Name the queue that should handle the following ticket: {ticket}",
        ),
        (
            "Welche Abteilung ist zuständig?\n\n{ticket}",
            "Welche Abteilung ist zuständig?\n\nRefund me\n→ billing\n\n{ticket}",
        ),
    ],
)
def test_one_text_goes_back_as_one_text(text, expected):
    assert bound(text).prompt.with_examples(SHOWN, layout="turns").to_source() == expected


def test_an_example_repeats_neither_the_instruction_nor_a_constant():
    rows = [row | {"company": "Acme", "notes": row["ticket"][0]} for row in ROWS]
    system = "You work for {company}.\n\n<notes>\n{notes}\n</notes>\n\nFollow the policy."
    dataset = bound([("system", system), ("user", "{ticket}")], rows)
    shown = dataset.example(dataset.rows[1]).but(reasoning="It is an outage.")
    assert contents(dataset.prompt.with_examples([shown]).messages[1:3]) == [
        "<notes>\nD\n</notes>\n\nDown",
        "It is an outage.\nAnswer: tech",
    ]


def test_tool_calls_are_shown_as_turns():
    answer = json.dumps([{"name": "refund", "args": {"order": "{1}"}}])
    prompt = bound([("system", "Help."), ("user", "{ticket}")]).prompt
    prompt = prompt.with_examples([SHOWN[0].but(answers=(answer,))], tool_calls=True)
    for each in (prompt, bound(prompt.to_source()).prompt):
        _, _, call, result, _ = to_langchain_messages(each.render({"ticket": "T"}))
        assert call.tool_calls[0]["args"] == {"order": "{1}"}
        assert result.tool_call_id == call.tool_calls[0]["id"]


def test_a_changed_copy_renders_its_own_source():
    prompt = bound("A {ticket}").prompt
    assert sent(prompt) == [("user", "A T")]
    assert sent(prompt.but(source=(Message(role="user", content="B {ticket}"),))) == [
        ("user", "B T")
    ]


def test_a_callable_partial_is_called_once_and_never_frozen():
    calls = count(1)
    template = PromptTemplate.from_template("{day} {ticket}").partial(day=lambda: str(next(calls)))
    prompt = Prompt.model_validate_json(bound(template).prompt.model_dump_json())
    assert sent(prompt) == sent(prompt) == [("user", "1 T")]
    assert prompt.to_source().format(ticket="T") == "2 T"
    assert contents(prompt.to_langchain().format_messages(ticket="T")) == ["3 T"]
    in_another_process = prompt.but(live_partials={"day": "unknown"})
    assert in_another_process.to_langchain().input_variables == ["day", "ticket"]


def test_a_partial_that_is_an_object_comes_back():
    day = date(2026, 1, 2)
    prompt = bound(PromptTemplate.from_template("{day} {ticket}").partial(day=day)).prompt
    assert sent(prompt) == [("user", "2026-01-02 T")]
    assert prompt.to_source().partial_variables == {"day": day}


def test_few_shot_parts_render_as_in_langchain():
    shots = [{"q": "a", "a": "b"}]
    pair = ChatPromptTemplate([("user", "{q}"), ("ai", "{a}")])
    part = FewShotChatMessagePromptTemplate(examples=shots, example_prompt=pair)
    text = FewShotPromptTemplate(
        examples=shots, example_prompt=PromptTemplate.from_template("{q}={a}"), suffix="{ticket}="
    )
    for template in (ChatPromptTemplate([("system", "Go."), part, ("user", "{ticket}")]), text):
        ours = to_langchain_messages(bound(template).prompt.render({"ticket": "T"}))
        assert ours == template.invoke({"ticket": "T"}).to_messages()


@pytest.mark.parametrize("wrap", [list, ChatPromptTemplate])
def test_an_image_is_refused(wrap):
    image = {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}
    with pytest.raises(InputError, match="image"):
        read_prompt(wrap([("user", [{"type": "text", "text": "{ticket}"}, image])]))


def test_jinja2_is_sandboxed():
    with pytest.raises(InputError, match="unsafe"):
        bound("{{ ticket.__class__.__mro__ }}")


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Be kind.\nTime: {system_time}", 'Say {{"a": 1}}.'),
        ("Be kind.\nFor: {user.name}", 'Say {{"a": 1}}.'),
        ("Be kind.", 'Say {"a": 1}.'),
        ('Be kind, as in {"b": 2}.', 'Say {"a": 1}.'),
    ],
)
def test_text_added_to_an_apps_prompt_is_escaped_only_in_a_template(text, rule):
    prompt = add_rule(Prompt.of_text(text), 'Say {"a": 1}.').with_examples(SHOWN)
    first, *rest = text.split("\n")
    examples = "\n\nExamples:\n\nRefund me\nAnswer: billing"
    assert prompt.to_source() == "\n".join([first, rule, *rest]) + examples


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Classify sentiment.", True),
        ("Which queue should handle it? {x}", True),
        ("Route it.", True),
        ("Is it spam? yes or no", True),
        ("Ist dieser Text Spam? Antworte mit yes oder no.", False),
        ("Wat is het sentiment in dit bericht?", False),
        ("Clasifica el ticket: billing o tech.", False),
        ("请将工单分类为 billing or tech。", False),
    ],
)
def test_english_is_told_from_other_languages(text, expected):
    assert Prompt.of_text(text).is_english is expected


def test_the_shared_prefix_ends_at_the_first_variable():
    prompt = bound([("system", "Say {{}}."), ("user", "Ticket: {ticket}!")]).prompt
    assert prompt.shared_prefix == "Say {}.\n\nTicket: "
