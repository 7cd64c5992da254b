"""The command line that the side-by-side benchmarks share."""

import os
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.endpoint import Server
from benchmarks.methods import Method, Methods
from benchmarks.record import RESULTS


def parse(
    arguments: Sequence[str] | None,
    description: str,
    tasks: Sequence[str],
    methods: Methods,
    results: str,
) -> Namespace:
    parser = ArgumentParser(description=description, formatter_class=RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--data", type=Path, required=True, help="the folder of data sets")
    add("--server", required=True, metavar="URL", help="an OpenAI-compatible server")
    add("--tasks", nargs="+", required=True, choices=tasks)
    add("--methods", nargs="+", required=True)
    add("--target", default="target", help="the server's name for the model that answers")
    add("--optimizer", default="relay", help="its name for the model that writes prompts")
    add("--seeds", nargs="+", type=int, default=[0])
    add("--concurrency", type=int, default=24)
    add("--again", action="store_true", help="repeat runs that have finished")
    add("--results", type=Path, default=RESULTS / results, help="the file of figures")
    add("--runs", type=Path, default=RESULTS.with_name("runs"), help="for prompts and replies")
    given = parser.parse_args(arguments)
    try:
        given.methods = [Method.parse(label, methods) for label in given.methods]
    except ValueError as error:
        parser.error(str(error))
    key = os.environ.get("BENCHMARK_API_KEY", "none")
    given.server = Server(given.server, key, given.target, given.optimizer, given.concurrency)
    return given
