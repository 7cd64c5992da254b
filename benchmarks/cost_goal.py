"""Cut a padded prompt down with `goal: cost`, then check the result on fresh rows.

The prompt, padded_prompt.md, is model-written, for an invented company. The rows are TweetEval's
emotion task. The exit status is 1 unless the advice is to ship, the prompt is at most half as
long, and it scores within the margin on the fresh rows.
"""

import json
import os
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from tempfile import mkdtemp

import burnish
from benchmarks.datasets import REPLY_TOKENS, emotion_rows
from benchmarks.endpoint import TIMEOUT, Client, Server
from benchmarks.record import RESULTS
from benchmarks.task import Row, read_label
from burnish.data.duplicates import group_near_duplicates
from burnish.selection.statistics import compare
from burnish.state.example import Example, Grade
from burnish.state.prompt import Prompt

PADDED = Path(__file__).with_name("padded_prompt.md")
MARGIN = 0.05


def draw(given: Namespace) -> tuple[list[Row], list[Row]]:
    """Return rows for Burnish and fresh rows, with no near-duplicates among them."""
    rows = emotion_rows(given.data)
    groups = group_near_duplicates(row.inputs.values() for row in rows)
    distinct = [row for at, row in enumerate(rows) if groups[at] == at]
    drawn = Random(given.seed).sample(distinct, given.rows + given.fresh)
    return drawn[: given.rows], drawn[given.rows :]


def optimize(rows: Sequence[Row], server: Server, given: Namespace) -> burnish.Result:
    os.environ |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": server.key}
    given.runs.mkdir(parents=True, exist_ok=True)
    return burnish.optimize(
        prompt=[
            {"role": "system", "content": PADDED.read_text(encoding="utf-8").strip()},
            {"role": "user", "content": "Tweet: {tweet}"},
        ],
        examples=[{**row.inputs, "label": row.label} for row in rows],
        answer="label",
        goal="cost",
        margin=MARGIN,
        max_tokens=given.max_tokens,
        model=f"openai:{server.target}",
        optimizer=f"openai:{server.optimizer}",
        model_options={"timeout": TIMEOUT, "max_tokens": REPLY_TOKENS},
        optimizer_options={"timeout": TIMEOUT},
        concurrency=server.concurrency,
        seed=given.seed,
        run=mkdtemp(prefix=f"cost_goal.{given.seed}.", dir=given.runs),
    )


def check(prompt: Prompt, rows: Sequence[Row], server: Server) -> tuple[list[Grade], int]:
    """Return a prompt's grades by the benchmark's own grader, and a request's mean tokens."""
    client, labels = Client(server), sorted({row.label for row in rows})
    requests = [[each.as_dict() for each in prompt.render(row.inputs)] for row in rows]
    replies = client.answer_all(requests, max_tokens=REPLY_TOKENS)
    answers = [read_label(reply.text, labels) or "" for reply in replies]
    grades = [
        Grade(score=answer == row.label, answer=answer)
        for answer, row in zip(answers, rows, strict=True)
    ]
    return grades, client.input_tokens // client.calls


def parse(arguments: Sequence[str] | None) -> Namespace:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--data", type=Path, required=True, help="the folder of data sets")
    add("--server", required=True, metavar="URL", help="an OpenAI-compatible server")
    add("--target", default="target", help="the server's name for the model that answers")
    add("--optimizer", default="target", help="its name for the model that writes prompts")
    add("--max-tokens", type=int, default=4_000_000, help="the cap, which counts a shared prefix")
    add("--rows", type=int, default=700, help="how many rows Burnish is given")
    add("--fresh", type=int, default=300, help="how many others the result is checked on")
    add("--seed", type=int, default=0)
    add("--concurrency", type=int, default=24)
    add("--runs", type=Path, default=RESULTS.with_name("runs"), help="for the run's folder")
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> int:
    given = parse(arguments)
    key = os.environ.get("BENCHMARK_API_KEY", "none")
    server = Server(given.server, key, given.target, given.optimizer, given.concurrency)
    rows, fresh = draw(given)
    result = optimize(rows, server, given)
    before, tokens_before = check(result.seed_prompt, fresh, server)
    after, tokens_after = check(result.prompt, fresh, server)
    examples = [Example(inputs=dict(row.inputs), answers=(row.label,)) for row in fresh]
    on_fresh = compare("exact", examples, before, after)
    figures = {
        "run": result.run,
        "verdict": result.verdict,
        "test_rows": result.test_examples,
        "test_scores": [result.seed_score, result.score],
        "test_interval": result.gain_interval,
        "fresh_rows": len(fresh),
        "fresh_scores": [on_fresh.before, on_fresh.after],
        "fresh_interval": on_fresh.interval,
        "request_tokens": [tokens_before, tokens_after],
        "calls": result.usage.calls,
        "tokens": result.usage.tokens,
    }
    print(json.dumps(figures))
    is_halved = 2 * tokens_after <= tokens_before
    return 0 if result.recommendation == "ship" and is_halved and on_fresh.gain > -MARGIN else 1


if __name__ == "__main__":
    sys.exit(main())
