"""A router with three specialists, on clinc150: the router picks a domain, and they the intent."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime

from benchmarks.app_task import TEST_ROWS, TRAIN_ROWS, AppTask
from benchmarks.datasets import REPLY_TOKENS, clinc_requests, instruction_for, split
from benchmarks.task import Row, read_label

DOMAINS = {
    "banking": "bank accounts, bills and transfers",
    "credit_cards": "credit cards and credit scores",
    "work": "pay, benefits, time off and meetings",
}


def router(data: Path) -> AppTask:
    every = json.loads((data / "clinc150/domains.json").read_bytes())
    intents = {domain: sorted(every[domain]) for domain in DOMAINS}
    labels = [intent for each in intents.values() for intent in each]
    rows = [Row({"request": text}, name) for text, name in clinc_requests(data) if name in labels]
    train, test = split(rows)
    prompts = _starting_prompts(intents)
    return AppTask(
        name="router",
        build=partial(_build, prompts),
        prompts=prompts,
        read=partial(_read, labels),
        train=train[:TRAIN_ROWS],
        test=test[:TEST_ROWS],
        reply_tokens=REPLY_TOKENS,
    )


def _starting_prompts(intents: Mapping[str, Sequence[str]]) -> dict[str, str]:
    teams = "\n".join(f"- {domain}: {scope}" for domain, scope in DOMAINS.items())
    job = "You route requests for a virtual assistant. Do not answer the request: name its team."
    prompts = {"router_prompt": instruction_for(f"{job}\n\n{teams}", list(DOMAINS))}
    for domain, scope in DOMAINS.items():
        job = f"You classify requests about {scope}. Do not answer the request: name its intent."
        prompts[f"{domain}_prompt"] = instruction_for(job, intents[domain])
    return prompts


def _build(prompts: Mapping[str, str], model: BaseChatModel) -> Any:
    @dataclass
    class Context:
        router_prompt: str = prompts["router_prompt"]
        banking_prompt: str = prompts["banking_prompt"]
        credit_cards_prompt: str = prompts["credit_cards_prompt"]
        work_prompt: str = prompts["work_prompt"]

    def classifier(name: str) -> Callable[..., Any]:
        def classify(state: MessagesState, runtime: Runtime[Context]) -> dict[str, Any]:
            prompt = getattr(runtime.context, f"{name}_prompt")
            request = f"Request to classify: {state['messages'][0].text}"
            reply = model.invoke([("system", prompt), ("user", request)])
            return {"messages": [reply.model_copy(update={"name": name})]}

        return classify

    def route(state: MessagesState) -> str:
        return read_label(state["messages"][-1].text, list(DOMAINS)) or "banking"

    graph = StateGraph(MessagesState, context_schema=Context)
    for name in ("router", *DOMAINS):
        graph.add_node(name, classifier(name))
    graph.add_edge(START, "router")
    graph.add_conditional_edges("router", route, list(DOMAINS))
    return graph.compile()


def _read(labels: Sequence[str], replies: Sequence[AIMessage]) -> str | None:
    return read_label(replies[-1].text, labels)
