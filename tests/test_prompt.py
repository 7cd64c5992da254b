"""One renderer: what Burnish sends is what LangChain makes of the exported template."""

from hypothesis import given, settings
from hypothesis import strategies as st

from burnish.state.example import Example
from burnish.state.prompt import Prompt
from burnish.state.template import Message, escape

texts = st.text('ab {}:\n\r"<>\u2028é', max_size=12)
templates = st.lists(texts.map(escape) | st.sampled_from(["{x}", "{y}"]), max_size=5).map("".join)
conversations = st.builds(
    lambda earlier, before, after: [*earlier, Message(role="user", content=before + "{x}" + after)],
    st.lists(
        st.builds(
            Message,
            role=st.sampled_from(["system", "user", "assistant"]),
            content=templates.filter(bool),
        ),
        max_size=3,
    ),
    templates,
    templates,
)
examples = st.builds(
    Example, inputs=st.fixed_dictionaries({"x": texts}), answers=st.tuples(texts), reasoning=texts
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(conversations)
def test_the_seed_is_the_users_prompt_byte_for_byte(messages):
    assert Prompt.of(messages).messages == messages


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    conversations,
    texts,
    st.lists(examples, max_size=2),
    st.sampled_from(["turns", "inline"]),
    texts,
    texts,
)
def test_any_candidate_keeps_its_variables_and_renders_alike(
    messages, prose, shown, layout, question, value
):
    seed = Prompt.of(messages)
    prompt = seed.but(instruction=prose, persona=prose, examples=tuple(shown), layout=layout)
    prompt = prompt.but(question=question)
    values = dict.fromkeys(seed.variables, value)

    assert set(prompt.variables) == set(seed.variables)
    exported = prompt.to_langchain().format_messages(**values)
    assert [each.content for each in exported] == [each.content for each in prompt.render(values)]
    assert isinstance(prompt.without_inputs, str)


def test_examples_are_asked_as_the_real_input_will_be():
    seed = Prompt.of([Message(role="user", content="Name the colour.\n\nThing: {x}\nAnswer:")])
    prompt = seed.but(examples=(Example(inputs={"x": "grass"}, answers=("green",)),))

    assert [each.content for each in prompt.messages] == [
        "Name the colour.\n\nThing: grass\nAnswer:",
        "green",
        "Thing: {x}\nAnswer:",
    ]
    assert prompt.but(layout="inline").text == (
        "Name the colour.\n\nExamples:\n\nThing: grass\nAnswer: green\n\nThing: {x}\nAnswer:"
    )
