"""Check the `tool_calls` metric against the Berkeley Function Calling Leaderboard's answers.

    python benchmarks/tool_calls.py BFCL_FOLDER

Right replies are built from each acceptable value, and wrong ones by breaking a right one. The code
that builds them shares nothing with the metric. The exit status is 1 if any grade disagrees.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from burnish.scoring.metrics import choose_metric, gold_calls, load_metric
from burnish.state.example import Example

Case = tuple[str, str, int]
"""The kind of reply, the reply, and the score that it deserves."""

WORDS = "I cannot help with that."


def read_lines(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text("utf-8").splitlines() if line]


def call(name: str, args: dict[str, Any], times: int = 1) -> str:
    return json.dumps([{"name": name, "args": args}] * times)


def expansions(value: Any) -> list[Any]:
    """List every value that an answer accepts. A dict holds each key's options; "" omits it."""
    if isinstance(value, list):
        return [list(items) for items in product(*map(expansions, value))]
    if not isinstance(value, dict) or not all(isinstance(each, list) for each in value.values()):
        return [value]
    options = [[one for option in each for one in expansions(option)] for each in value.values()]
    return [
        {key: each for key, each in zip(value, chosen, strict=True) if each != ""}
        for chosen in product(*options)
    ]


def changed(value: Any) -> Any:
    """Return a different value, of the same type where it can be."""
    match value:
        case bool():
            return not value
        case int() | float():
            return value * 2 + 3
        case str():
            return f"{value} too"
        case list():
            return [*value, "more"]
        case dict() if value:
            return {key: changed(each) for key, each in value.items()}
    return "something"


def replies(name: str, choices: dict[str, list[Any]]) -> Iterator[Case]:
    accepted = expansions(choices)
    for args in accepted:
        yield "acceptable values", call(name, args), 1
    right = max(accepted, key=len)
    yield "another tool", call(f"{name}_2", right), 0
    yield "the call twice", call(name, right, times=2), 0
    yield "no call", WORDS, 0
    yield "an extra argument", call(name, right | {"invented": 1}), 0
    for key, value in right.items():
        rest = {other: each for other, each in right.items() if other != key}
        broken = {"a missing argument": rest, "a wrong value": rest | {key: changed(value)}}
        if not isinstance(value, str):
            broken["a wrong type"] = rest | {key: json.dumps(value)}
        for kind, args in broken.items():
            if args not in accepted:
                yield kind, call(name, args), 0


def cases(folder: Path) -> Iterator[tuple[str, str, Case]]:
    """Yield each case with its row's id and gold answer."""
    for file in sorted(folder.glob("possible_answer/*.json")):
        for row in read_lines(file):
            gold = json.dumps(row["ground_truth"])
            [[(name, choices)]] = (each.items() for each in row["ground_truth"])
            shown = ("the call that examples show", json.dumps(gold_calls(gold)), 1)
            yield from ((row["id"], gold, case) for case in (*replies(name, choices), shown))
    for file in sorted(folder.glob("*irrelevance.json")):
        for row in read_lines(file):
            yield row["id"], "[]", ("no call where none fits", WORDS, 1)
            yield (
                row["id"],
                "[]",
                ("a call where none fits", call(row["function"][0]["name"], {}), 0),
            )


def main() -> int:
    parser = argparse.ArgumentParser(description="Check the tool_calls metric against BFCL.")
    parser.add_argument("folder", type=Path, help="BFCL's data, with its possible_answer folder")
    folder = parser.parse_args().folder
    metric = load_metric("tool_calls")
    total: Counter[tuple[int, str]] = Counter()
    agreed: Counter[tuple[int, str]] = Counter()
    golds = {}
    for row_id, gold, (kind, reply, score) in cases(folder):
        golds[row_id] = (gold,)
        total[score, kind] += 1
        if metric(reply, Example(inputs={}, answers=(gold,))).score == score:
            agreed[score, kind] += 1
        else:
            print(f"{row_id}: {kind} should score {score}: {reply}")
    if not golds:
        parser.error(f"{folder} holds no BFCL files")
    for (score, kind), count in sorted(total.items(), reverse=True):
        print(f"{'right' if score else 'wrong':<7}{kind:<30}{agreed[score, kind]:>6} of {count}")
    print(f"{agreed.total()} of {total.total()} grades agree, on {len(golds)} rows.")
    print(f"auto picks {choose_metric(list(golds.values()))}.")
    return 0 if agreed == total else 1


if __name__ == "__main__":
    sys.exit(main())
