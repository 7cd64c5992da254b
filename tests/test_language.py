"""A prompt that is not in English gets no English added to it."""

import json
import re

import pytest
from langchain_core.messages import convert_to_messages
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

import burnish
from tests.scripted import Scripted
from tests.tool_model import ToolModel, asked
from tests.world import reply_type, text_of

GERMAN = "Ist dieser Text Spam? Antworte mit yes oder no."
MESSAGES = [("system", GERMAN), ("user", "{text}")]
ROWS = [{"text": f"Fall {n} von vielen", "label": ["yes", "no"][n % 2]} for n in range(48)]


class Melden(BaseModel):
    spam: str


def answer(request):
    """Right only when it is shown examples."""
    numbers = re.findall(r"Fall (\d+)", request)
    return ["yes", "no"][int(numbers[-1]) % 2] if len(numbers) > 1 else "Vielleicht."


def words(text):
    return set(re.findall(r"[^\W\d_]+", text.casefold()))


def added_words(world):
    """The words in the model's requests that are in neither the prompt nor the rows."""
    bodies = [body for body in world.requests if body["model"] == "target"]
    sent = " ".join(text_of(message) for body in bodies for message in body["messages"])
    assert any(json.dumps(body).count("Fall") > 1 for body in bodies)
    return words(sent) - words(f"{GERMAN} Fall von vielen")


@pytest.fixture
def optimize(tmp_path):
    def run(settings, **keys):
        keys = {"examples": ROWS, "optimizer": "openai:optimizer", "progress": False} | keys
        return burnish.optimize(run=tmp_path / "run", settings={"repeat": False} | settings, **keys)

    return run


@pytest.mark.parametrize("retrieval", [False, True])
@pytest.mark.parametrize("prompt", [GERMAN + "\n\n{text}", MESSAGES], ids=["text", "messages"])
def test_format_rules_and_examples(serve, optimize, prompt, retrieval):
    world = serve(Scripted(answer))
    settings = {"stages": "format examples", "retrieval": retrieval}

    optimize(settings, prompt=prompt, model="openai:target")

    assert not added_words(world)


def test_examples_for_an_apps_inner_prompt(serve, optimize):
    def app(prompts):
        def messages(row):
            return convert_to_messages([("system", prompts["filter"]), ("user", row["text"])])

        return messages | ChatOpenAI(model="target") | (lambda reply: reply.text.rstrip("!"))

    world = serve(Scripted(lambda request: answer(request).replace("Vielleicht.", "yes") + "!"))

    optimize({"stages": "examples"}, app=app, prompts={"filter": GERMAN})

    assert not added_words(world)


@pytest.mark.parametrize("prompt", [GERMAN + "\n\n{text}", MESSAGES], ids=["text", "messages"])
def test_examples_of_tool_calls(serve, optimize, prompt):
    def call(label):
        return [{"name": "Melden", "args": {"spam": label}}]

    world = serve(ToolModel(lambda body: call(answer(asked(body)))))
    rows = [{"text": row["text"], "expected": call(row["label"])} for row in ROWS]
    model = ChatOpenAI(model="target", max_tokens=64).bind_tools([Melden])

    optimize({"stages": "examples"}, prompt=prompt, examples=rows, model=model)

    assert added_words(world) <= {"melden", "name", "args"}


def test_reasoning_and_new_examples_are_asked_for_in_the_prompts_language(serve, optimize):
    world = serve(Scripted(answer))

    optimize({"stages": "reasoning sequential"}, prompt=MESSAGES, model="openai:target")

    asks = {reply_type(body): text_of(body["messages"][0]) for body in world.requests}
    assert all("language of the instruction" in asks[each] for each in ("Reasonings", "Examples"))
