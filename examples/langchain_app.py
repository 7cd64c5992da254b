"""Optimize a prompt inside a LangChain app, then answer one input with it.

python examples/langchain_app.py openai:gpt-4o-mini
"""

import csv
from argparse import ArgumentParser
from pathlib import Path

import yaml
from langchain.chat_models import init_chat_model
from langchain_core.output_parsers import StrOutputParser

from burnish import build_graph

parser = ArgumentParser(description=__doc__)
parser.add_argument("model", help="a LangChain model, such as openai:gpt-4o-mini")
parser.add_argument(
    "task", nargs="?", type=Path, default=Path(__file__).parent / "tickets/task.yaml"
)
parser.add_argument("--max-calls", type=int, default=300)
arguments = parser.parse_args()

task = yaml.safe_load(arguments.task.read_bytes())
with (arguments.task.parent / task.pop("data")).open(encoding="utf-8", newline="") as file:
    rows = list(csv.DictReader(file))

model = init_chat_model(arguments.model)
graph = build_graph(model)
stage = None
for mode, chunk in graph.stream(
    task | {"examples": rows, "max_calls": arguments.max_calls}, stream_mode=["custom", "values"]
):
    if mode == "values":
        result = chunk.get("result")
    elif chunk.stage not in (None, stage):
        stage = chunk.stage
        print(f"{chunk.usage.calls:>5} calls so far; next: {stage}")
print(result.summary)

chain = result.prompt.to_langchain() | model | StrOutputParser()
inputs = result.pairs[0].example.inputs
print(f"{inputs} -> {chain.invoke(inputs)!r}")
