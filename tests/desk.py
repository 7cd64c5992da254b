"""A help desk with a router and two specialists, and an endpoint that obeys their prompts."""

import json
import random
import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypedDict

from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from tests.world import World, reply_type, text_of

TEAMS = {"billing": ["refund", "invoice", "discount"], "technical": ["crash", "login", "export"]}
TEAM_OF = {topic: team for team, topics in TEAMS.items() for topic in topics}
RULE = re.compile(r"For (\w+), say (\w+)\.")
TOPIC = re.compile(r"about my (\w+)")


def rules(pairs):
    return "\n".join(f"For {topic}, say {answer}." for topic, answer in pairs)


SOUND = {
    "router_prompt": f"Name the team.\n{rules(TEAM_OF.items())}",
    **{
        f"{team}_prompt": f"You work in {team}.\n{rules((each, f'{each}_form') for each in topics)}"
        for team, topics in TEAMS.items()
    },
}
FAULTS = {
    "router_prompt": ("For refund, say billing.", "For refund, say technical."),
    "billing_prompt": ("For invoice, say invoice_form.", "For invoice, say refund_form."),
    "technical_prompt": ("For login, say login_form.", "For login, say crash_form."),
}


def with_fault(name):
    return SOUND | {name: SOUND[name].replace(*FAULTS[name])}


def rows(count=120, seed=0):
    rng = random.Random(seed)
    topics = [rng.choice(list(TEAM_OF)) for _ in range(count)]
    numbers = rng.sample(range(10_000, 99_999), count)
    return [
        {"question": f"Ticket {number} is about my {topic}.", "form": f"{topic}_form"}
        for number, topic in zip(numbers, topics, strict=True)
    ]


@dataclass
class Context:
    router_prompt: str = SOUND["router_prompt"]
    billing_prompt: str = field(default=with_fault("billing_prompt")["billing_prompt"])
    technical_prompt: str = SOUND["technical_prompt"]
    model: str = "target"


class State(TypedDict, total=False):
    question: str
    team: str
    form: str


def ask(prompt, state, context):
    system = prompt.format(now=datetime.now().isoformat())
    messages = [("system", system), ("user", state["question"])]
    return ChatOpenAI(model=context.model, max_tokens=16).invoke(messages).text


def route(state: State, runtime: Runtime[Context]):
    return {"team": ask(runtime.context.router_prompt, state, runtime.context)}


def billing(state: State, runtime: Runtime[Context]):
    return {"form": ask(runtime.context.billing_prompt, state, runtime.context)}


def technical(state: State, runtime: Runtime[Context]):
    return {"form": ask(runtime.context.technical_prompt, state, runtime.context)}


builder = StateGraph(State, Context).add_node(route).add_node(billing).add_node(technical)
builder.add_edge(START, "route")
builder.add_conditional_edges("route", lambda state: state["team"], list(TEAMS))
graph = builder.compile()


class Desk(World):
    """Its optimizer knows the forms and the teams, but finds the fault only from the traces."""

    slips = 0.0

    def reply(self, body):
        request = "\n".join(map(text_of, body["messages"]))
        if reply_type(body) == "Diagnosis":
            blamed = {name for name, _, _ in _first_errors(request)}
            groups = [{"cause": "A rule is wrong.", "prompt": name} for name in sorted(blamed)]
            return json.dumps({"groups": groups})
        if reply_type(body) == "Edits":
            edits = [
                {"prompt": name, "find": find, "replace": new}
                for name, find, new in sorted(_first_errors(request))
            ]
            return json.dumps({"edits": edits})
        if reply_type(body):
            return super().reply(body)
        known, question = dict(RULE.findall(request)), text_of(body["messages"][-1])
        luck = random.Random(f"{self.seed} {request}")
        if luck.random() < self.slips:
            return luck.choice(list(known.values()))
        return known.get(TOPIC.findall(question)[-1], "unknown")

    def asked(self, words):
        bodies = [body for body in self.requests if body["model"] == "target"]
        return [body for body in bodies if words in text_of(body["messages"][0])]


def _first_errors(request):
    """For each case, the prompt whose step first went wrong, with an edit that would mend it."""
    found = set()
    for case in request.split("Right answer: ")[1:]:
        topic = case.partition("_form")[0]
        steps = re.findall(r"\(prompts: (\w+)\).*?wrote: (\w+)", case, re.S)
        for name, said in steps:
            right = TEAM_OF[topic] if name == "router_prompt" else f"{topic}_form"
            if said != right:
                found.add((name, rules([(topic, said)]), rules([(topic, right)])))
                break
    return found
