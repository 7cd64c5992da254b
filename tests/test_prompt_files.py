"""A prompt file comes back as it was written, but for its edits."""

import json
import subprocess
from pathlib import Path

import pytest
from langchain_core.load import dumps
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder, PromptTemplate

from burnish.data.load import load_dataset
from burnish.data.prompt_file import with_prompt_file
from burnish.data.task_file import make_task, read_task_file
from burnish.programs.edits import add_rule, apply_edit
from burnish.runs.export import export_prompts
from burnish.state.errors import InputError
from burnish.state.example import Example
from burnish.state.prompt import Prompt

ROWS = [{"ticket": "T", "label": "a"}, {"ticket": "U", "label": "b"}]
SHOWN = [Example(inputs={"ticket": 'Shown {"x": {% 1}} é'}, answers=("a",))]
MESSAGES = [{"role": "system", "content": "Be kind, é."}, {"content": "{ticket}", "role": "user"}]
CHAT = [("system", "Be kind, é."), ("user", "T")]
JINJA2 = ChatPromptTemplate(
    [("system", "Be kind, é."), MessagesPlaceholder("past", optional=True), ("user", "{{ticket}}")],
    template_format="jinja2",
)
FILES = {
    "bare.md": ('Be kind. Say {"a": 1}.\n{ticket}\n', [("user", 'Be kind. Say {"a": 1}.\nT\n')]),
    "doubled.txt": ("Be kind. {{}} {Ticket}", [("user", "Be kind. {} T")]),
    "my system.md": (
        "\ufeff---\r\ntitle: x\r\n---\r\n\r\nBe kind.\r\n\r\nBe brief.\r\n",
        [("system", "Be kind.\n\nBe brief.\n"), ("user", "T")],
    ),
    "mixed.txt": ("Be kind.\r\n{ticket}\n", [("user", "Be kind.\r\nT\n")]),
    "a.j2": ("Be kind.\n{{ ticket | lower }}\n", [("user", "Be kind.\nt")]),
    "a.mustache": ("Be kind. {ticket}\n{{ticket}}", [("user", "Be kind. {ticket}\nT")]),
    "a.prompty": ("---\nname: x\n---\nsystem:\nBe kind, é.\n\nuser:\n{{ticket}}\n", CHAT),
    "roles.txt": ("[system]\nBe kind, é.\n\n[user]\n{ticket}\n", CHAT),
    "list.json": (json.dumps(MESSAGES, indent=4) + "\n", CHAT),
    "system.json": (json.dumps(MESSAGES[:1], ensure_ascii=False), CHAT),
    "request.json": (json.dumps({"model": "m", "messages": MESSAGES}), CHAT),
    "chat.json": (dumps(JINJA2, pretty=True), CHAT),
    "text.json": (
        dumps(PromptTemplate.from_template("Be kind.\n{ticket}")),
        [("user", "Be kind.\nT")],
    ),
}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(**keys):
    return load_dataset(make_task({"examples": ROWS} | keys)).prompt


def opened(name, text=None):
    if text is not None:
        Path(name).write_bytes(text.encode())
    return Prompt.model_validate_json(load(prompt_file=name).model_dump_json())


def sent(prompt):
    return [(each.role, each.content) for each in prompt.render({"ticket": "T", "Ticket": "T"})]


def export(prompt, format, baseline=None):
    return export_prompts({"prompt": prompt}, {"prompt": baseline or prompt}, format)


@pytest.mark.parametrize("name", FILES)
def test_a_file_changes_only_where_it_is_edited(name):
    text, expected = FILES[name]
    start = opened(name, text)
    assert sent(start) == expected
    assert (export(start, "source"), export(start, "diff")) == (text, "")
    edited = apply_edit(start, "kind", "fair")
    assert export(edited, "source", start) == text.replace("kind", "fair")


@pytest.mark.parametrize("name", FILES)
def test_the_diff_turns_the_file_into_what_was_scored(name):
    start = opened(name, FILES[name][0])
    final = add_rule(start, 'Say {"b": "x"}.').with_examples(SHOWN)
    subprocess.run(["git", "apply"], input=export(final, "diff", start).encode(), check=True)
    assert Path(name).read_bytes().decode() == export(final, "source", start)
    assert sent(opened(name)) == sent(final)


@pytest.mark.parametrize("format", ["text", "messages", "langchain"])
@pytest.mark.parametrize("prompt", ['Say {"a": 1}. {ticket}', MESSAGES, JINJA2])
def test_an_export_opens_as_the_same_prompt(prompt, format):
    final = load(prompt=prompt).with_examples(SHOWN)
    assert sent(opened("exported", export(final, format))) == sent(final)


def test_a_system_prompt_with_variables_is_still_sent_its_message():
    policies = "Follow the policy. " * 20
    Path("system.md").write_text("Today is {day}.\n" + policies)
    rows = [{"day": "Monday", "message": "Hi", "label": "a"}]
    prompt = load(prompt_file="system.md", examples=rows)
    contents = [message.content for message in prompt.render(rows[0])]
    assert contents == ["Today is Monday.\n" + policies, "Hi"]
    assert load(prompt_file="system.md", examples=rows, inputs="day").variables == ["day"]


def test_an_export_leaves_a_callable_partial_open():
    template = PromptTemplate.from_template("{day} {tone} {ticket}")
    prompt = load(prompt=template.partial(day=lambda: "Monday", tone="calm"))
    exported = json.loads(export(prompt, "langchain"))["kwargs"]
    assert exported["input_variables"] == ["day", "ticket"]
    assert exported["partial_variables"] == {"tone": "calm"}


def test_several_prompts_are_exported_by_name():
    old = {"router": Prompt.of_text("Route."), "writer": Prompt.of_text("Write.")}
    new = old | {"writer": add_rule(old["writer"], "Briefly.")}
    context = json.loads(export_prompts(new, old, "context"))
    assert context == {"router": "Route.", "writer": "Write.\nBriefly."}
    assert export_prompts(new, old, "diff").startswith("--- a/writer\n+++ b/writer\n")


def test_a_prompt_that_names_a_file_is_read_only_when_asked():
    Path("system.md").write_text("Be kind.")
    Path("task.yaml").write_text("prompt: system.md")
    for keys in (with_prompt_file({"prompt": "system.md"}), read_task_file(Path("task.yaml"))[0]):
        assert load(**keys).editable_text == "Be kind."
    assert load(prompt="system.md").editable_text == "system.md"
    assert with_prompt_file({"prompt": "Be kind. " * 99}) == {"prompt": "Be kind. " * 99}
    with pytest.raises(InputError, match="does not exist"):
        with_prompt_file({"prompt": "sytsem.md"})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.md", " \n", "empty"),
        ("a.json", "[{", "not valid JSON"),
        ("a.json", "{}", "neither"),
        ("a.j2", "{% if ticket %}", "not a valid jinja2"),
        ("a.j2", "{{ tikcet }}", "Did you mean 'ticket'"),
        ("a.mustache", "{{=< >=}}<ticket>", "delimiters"),
        ("a.prompty", "user:\n![image]({{ticket}})", "image"),
    ],
)
def test_a_bad_file_is_refused(name, text, message):
    with pytest.raises(InputError, match=message):
        opened(name, text)
