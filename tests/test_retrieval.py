"""Examples that are retrieved for each input, from the plan to the exported module."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from langchain_core.embeddings import Embeddings
from langchain_core.load import loads
from langchain_core.messages import convert_to_openai_messages
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_openai import ChatOpenAI

import burnish
from burnish.runs.export import export_prompts
from burnish.runtime.costs import prompt_tokens, tokens_in
from burnish.state.errors import InputError, ProviderError
from burnish.state.example import Example
from burnish.state.prompt import Prompt
from burnish.state.retrieval import Retrieval
from burnish.state.template import Message
from tests.conftest import KEY, MODELS
from tests.world import SEED_INSTRUCTION, TICKET, TOPICS, World

SETTINGS = {"stages": ["examples"], "few_shot_count": 4}
TASK = MODELS | {"prompt": SEED_INSTRUCTION + "\n\n{ticket}", "answer": "queue"}
WITHOUT_BURNISH = """
import json, sys
sys.modules["burnish"] = None
from langchain_core.messages import convert_to_openai_messages
from exported import load_prompt
prompt = load_prompt()
rendered = [prompt.invoke(inputs).messages for inputs in json.load(sys.stdin)]
print(json.dumps([convert_to_openai_messages(each) for each in rendered]))
"""


class Topics(Embeddings):
    def __init__(self, model="topics", fails=False):
        self.model, self.fails, self.queries = model, fails, []

    def embed_documents(self, texts):
        return [[float(topic in text) for topic in TOPICS] for text in texts]

    def embed_query(self, text):
        if self.fails:
            raise ConnectionError("down")
        self.queries.append(text)
        return self.embed_documents([text])[0]


def optimize(run, rows, **keys):
    keys = TASK | {"settings": SETTINGS | {"retrieval": True}} | keys
    return burnish.optimize(examples=rows, run=run, progress=False, **keys)


def sent(world):
    """The calls that showed retrieved examples. Fixed ones go inside the prompt's one message."""
    return [body["messages"] for body in world.requests if len(body["messages"]) > 2]


def rendered(template, inputs):
    return convert_to_openai_messages(template.invoke(inputs).messages)


def write_module(folder, export):
    (folder / "pool.json").write_text(export("pool"), encoding="utf-8")
    (folder / "exported.py").write_text(export("python"), encoding="utf-8")


def imported(folder):
    module = {"__file__": str(folder / "exported.py")}
    exec((folder / "exported.py").read_text(encoding="utf-8"), module)
    return module


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with World(repeatable=True) as world, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_BASE_URL", world.url)
        patch.setenv("OPENAI_API_KEY", KEY)
        rows = world.examples(180)
        rows = [row | {"ticket": f"{row['ticket']} From kim@mail.org"} for row in rows]
        rows += [row | {"ticket": f"Re: {row['ticket']} Thanks"} for row in rows[:30]]
        result = optimize(tmp_path_factory.mktemp("retrieval") / "run", rows)
    assert result.verdict == "improved"
    assert result.prompt.retrieval.count == 4
    return result, sent(world), rows


def test_no_row_retrieves_itself_a_near_duplicate_a_test_row_or_an_identifier(finished):
    result, calls, _ = finished
    tested = {TICKET.search(pair.example.text)[1] for pair in result.pairs}
    for messages in calls:
        *shown, asked = [TICKET.search(each["content"])[1] for each in messages[1::2]]
        assert len(shown) == 4
        assert not {asked, *tested} & set(shown)
        assert all("[EMAIL]" in each["content"] for each in messages[1:-1:2])
    assert len(calls) > len(tested)
    assert result.rows_shown == len(json.loads(burnish.export(result.run, "pool"))) > 50


def test_the_result_and_the_exported_module_send_what_was_scored(finished, tmp_path):
    result, calls, _ = finished
    rows = [pair.example.inputs for pair in result.pairs]
    by_ticket = {messages[-1]["content"]: messages for messages in calls}
    scored = [by_ticket[row["ticket"]] for row in rows]

    template = burnish.resume(result.run, progress=False).prompt.to_langchain()
    assert [rendered(template, row) for row in rows] == scored
    write_module(tmp_path, lambda format: burnish.export(result.run, format))
    command = [sys.executable, "-c", WITHOUT_BURNISH]
    printed = subprocess.check_output(command, input=json.dumps(rows).encode(), cwd=tmp_path)
    assert json.loads(printed) == scored
    assert type(loads(burnish.export(result.run, "langchain")).messages[1]) is MessagesPlaceholder


def test_a_call_is_priced_with_its_examples_and_shares_only_the_instruction(finished):
    result, calls, _ = finished
    assert result.prompt.shared_prefix == SEED_INSTRUCTION
    read = sum(tokens_in(each["content"]) + 4 for each in calls[-1][:-1])
    assert prompt_tokens(result.returned) == pytest.approx(read, rel=0.15)


def test_evaluate_compare_and_a_later_run_take_the_folder(finished, world, tmp_path):
    result, _, rows = finished
    new = world.examples(300)[-60:]
    pool = [{"ticket": row.text, "queue": row.answer} for row in result.prompt.rows[:10]]
    assert len(burnish.evaluate(result.run, examples=new + pool).rows) == len(new)
    assert burnish.compare(TASK["prompt"], result.run, examples=new).verdict == "better"
    keys = {"settings": SETTINGS | {"retrieval": True}, "run": tmp_path / "later"}
    later = burnish.optimize(start_from=result.run, examples=rows + new, progress=False, **keys)
    assert later.seed_prompt == result.prompt
    for messages in sent(world):
        *shown, asked = [TICKET.search(each["content"])[1] for each in messages[1::2]]
        assert asked not in shown
    with pytest.raises(InputError, match="no pool"):
        burnish.evaluate(Path(result.run, "prompt.json"), examples=new, model="openai:target")


@pytest.mark.parametrize("settings", [{"retrieval": False}, {"few_shot_count": 0}])
def test_a_fork_that_rules_retrieval_out_returns_no_pool(finished, world, tmp_path, settings):
    run = finished[0].run
    step = burnish.inspect(run).steps[-1].step
    fork = burnish.fork(run, step, settings=settings, run=tmp_path / "fork", progress=False)
    assert fork.prompt.retrieval is None
    with pytest.raises(InputError, match="This one does not"):
        burnish.export(fork.run, "pool")


def test_embeddings_are_given_again_to_resume(world, tmp_path):
    run = tmp_path / "run"
    with pytest.raises(ProviderError, match=r"Topics\(topics\) raised ConnectionError"):
        optimize(run, world.examples(150), settings=SETTINGS, embeddings=Topics(fails=True))
    command = [sys.executable, "-m", "burnish", "resume", run]
    assert "embeddings=" in subprocess.run(command, capture_output=True, text=True).stderr
    with pytest.raises(InputError, match="cannot change to"):
        burnish.resume(run, embeddings=Topics("another"), progress=False)

    embeddings = Topics()
    result = burnish.resume(run, embeddings=embeddings, progress=False)
    assert len(embeddings.queries) == len(set(embeddings.queries)) > 0
    write_module(tmp_path, lambda format: burnish.export(run, format))
    template = imported(tmp_path)["load_prompt"](Topics())
    assert all(rendered(template, pair.example.inputs) in sent(world) for pair in result.pairs)


def test_the_plan_suggests_it_only_where_neighbours_agree(world):
    def notes(rows, **keys):
        return " ".join(burnish.plan(examples=rows, **TASK | keys).notes)

    rows = world.examples(300)
    shifted = [row | {"queue": rows[at - 1]["queue"]} for at, row in enumerate(rows)]
    chain = ChatOpenAI(model="target") | (lambda reply: reply.text)
    assert "retrieval=true" in notes(rows)
    assert "retrieval" not in notes(shifted) + notes(rows, settings={"retrieval": True})
    assert "retrieval" not in notes(rows, model=chain)
    assert "not for an app" in notes(rows, model=chain, settings={"retrieval": True})


def retrieving(prompt, texts):
    pool = tuple(
        Example(inputs={"q": text}, answers=(f"{{{at}}}",)) for at, text in enumerate(texts)
    )
    return prompt.but(retrieval=Retrieval(pool=pool, count=2, variables=("q",)))


@pytest.mark.parametrize(
    ("query", "texts"),
    [
        ("我的信用卡丢了", ["今天天气很好", "信用卡被盗怎么办", "我想订机票"]),
        ("บัตรเครดิตหาย", ["อากาศดีมาก", "ขอบัตรเครดิตใหม่", "จองตั๋ว"]),
        ("मेरा कार्ड खो गया", ["मौसम अच्छा है", "नया कार्ड चाहिए", "टिकट बुक करो"]),
        ("KREDITKARTENSPERRE!", ["Wetter heute", "Kreditkarte sperren", "Flug buchen"]),
        ("карту", ["погода", "потеряна карта", "?!"]),
    ],
)
def test_the_nearest_example_comes_last_in_any_language(query, texts):
    prompt = retrieving(Prompt(source=(Message(role="user", content="{q}"),)), texts)
    assert [each.content for each in prompt.render({"q": query})[-3:]] == [texts[1], "{1}", query]


@pytest.mark.parametrize(
    ("format", "messages"),
    [
        ("f-string", [("user", 'Say """{{yes}}""" or \\no.\n\nText: {q}\nAnswer:')]),
        ("f-string", [("system", "Sort it."), ("placeholder", "{past}"), ("user", "{q}")]),
        ("f-string", [("system", "Sort {q}."), ("user", "Go on.")]),
        ("mustache", [("user", "Sort it as {json}.\n\n<text>{{q}}</text>")]),
        ("jinja2", [("user", "{% set mark = '>' %}Sort it.\n\n{{ mark }} {{ q }}")]),
    ],
)
def test_every_way_to_render_agrees(format, messages, tmp_path):
    source = tuple(Message(role=role, content=text) for role, text in messages)
    bare = Prompt(source=source, template_format=format, form="ChatPromptTemplate")
    prompt = retrieving(bare, ["red {apple}", "green pear", "red {{plum}}"])
    write_module(tmp_path, lambda format: export_prompts({"": prompt}, {"": bare}, format))
    assert isinstance(prompt.to_source(), ChatPromptTemplate)
    for inputs in ({"q": "red"}, {"q": ""}, {"q": "unheard of"}):
        scored = [each.as_dict() for each in prompt.render(inputs)]
        assert [each["role"] for each in scored].count("assistant") == 2
        assert scored[-1]["role"] == "user"
        assert rendered(prompt.to_source(), inputs) == scored
        assert rendered(imported(tmp_path)["load_prompt"](), inputs) == scored
