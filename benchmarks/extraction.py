"""How well answers are extracted from recorded replies, and how fast.

    python benchmarks/extraction.py REPLIES_FOLDER

The reference shares no code with the extractor. Each source asked its model for one closing format,
and a strict pattern for that format reads the replies that kept to it. The other replies are
model-labelled below. The exit status is 1 if a target is missed.
"""

import argparse
import json
import re
import sys
import time
from decimal import Decimal
from pathlib import Path

from burnish.scoring.metrics import choose_metric, find_labels, load_metric
from burnish.state.example import Example, Grade

TARGET_SHARE = 0.995
TARGET_POINTS = 1.0

# Suzgun et al. 2022: code-davinci-002 with chain of thought.
PUBLISHED = {
    "bbh_cot_causal_judgement": 54.0,
    "bbh_cot_date_understanding": 87.2,
    "bbh_cot_dyck_languages": 56.8,
    "bbh_cot_multistep_arithmetic_two": 47.6,
}

# The metric that suits each source, and the closing format that it asked for.
SOURCES = {
    "bbh": ("exact", r"So the answer is ([^\n]+?)\.?\s*\Z"),
    "mmlu_pro": ("choice", r"[Tt]he (?:best |correct )?answer is \(([A-J])\)\.?\s*\Z"),
    "zeroeval": ("number", r'"answer": "?\$?(-?[\d,.]+)"?\s*\}[\s`]*\Z'),
}

# Model-labelled, by line: the replies that state an answer outside their format. The remaining
# ones break off, loop or decline, and state none.
STATED_OTHERWISE = {
    "bbh_cot_dyck_languages": {128: ") ]"},
    "mmlu_pro_Meta-Llama-3.1-8B-Instruct": {253: "I"},
    "mmlu_pro_gemini-1.5-flash-002": {
        6: "J",
        29: "H",
        40: "B",
        45: "C",
        118: "F",
        193: "F",
        203: "G",
        244: "J",
        284: "C",
    },
}

HOSTILE = [
    " ",
    "\n",
    "9",
    "1,",
    "(",
    "[1",
    '{"a":',
    '{"a":"',
    "*",
    "A ",
    "not A, ",
    "5 or ",
    "a=1. ",
]
HOSTILE += ["<answer>", "<think>", r"\boxed{", r"\text{", "answer is ", "\nQ: x", "\n\nA: b", "```"]
HOSTILE += ["\u0301\u0316", "9^{", "2²", "½", "- ", "是1", "(1,", "\u0e48", "a+"]
TIMED_METRICS = ("exact", "choice", "number", "contains", "f1", "set", "json", "tool_calls")


def grade_all(rows: list[dict[str, str]], name: str) -> list[Grade]:
    metric = load_metric(name, find_labels([(row["gold"],) for row in rows], name))
    return [
        metric(row["reply"], Example(inputs={"question": row["question"]}, answers=(row["gold"],)))
        for row in rows
    ]


def comparable(answer: str) -> str | Decimal:
    if re.fullmatch(r"-?\d[\d,]*(\.\d+)?", answer):
        return Decimal(answer.replace(",", ""))
    return re.sub(r"^\((\w)\)$", r"\1", answer)


def check(file: Path, *, auto: bool) -> tuple[int, int, bool]:
    """Print a file's line of the table. Return the answers found, those stated, and a pass."""
    rows = [json.loads(line) for line in file.read_text("utf-8").split("\n") if line]
    name, closing = next(each for source, each in SOURCES.items() if file.stem.startswith(source))
    if auto:
        name = choose_metric([(row["gold"],) for row in rows])
    grades = grade_all(rows, name)

    found = stated = lucky = 0
    disagreements = []
    for line, (row, grade) in enumerate(zip(rows, grades, strict=True), start=1):
        match = re.search(closing, row["reply"])
        reference = match[1] if match else STATED_OTHERWISE.get(file.stem, {}).get(line)
        if reference is None:
            lucky += grade.score > 0
            agrees = name == "exact" or not grade.legal  # Any text is a legal exact answer.
        else:
            agrees = grade.legal and comparable(grade.answer) == comparable(reference)
            stated += 1
            found += agrees
        if not agrees:
            disagreements.append(f"    line {line}: {reference!r}, extracted {grade.answer[:40]!r}")

    score = 100 * sum(grade.score for grade in grades) / len(grades)
    published = PUBLISHED.get(file.stem)
    print(
        f"{file.stem:<40}{name:<8}{score:>6.1f}{published or '':>11}"
        f"{f'{found}/{stated}':>11}{f'{lucky}/{len(rows) - stated}':>19}",
        *disagreements,
        sep="\n",
    )
    return found, stated, published is None or abs(score - published) <= TARGET_POINTS


def report_accuracy(files: list[Path], *, auto: bool) -> bool:
    print(f"{'replies':<40}metric   score  published  extracted  unstated credited")
    found, stated, close = zip(*(check(file, auto=auto) for file in files), strict=True)
    share = sum(found) / sum(stated)
    print(f"Extracted {sum(found)} of {sum(stated)} stated answers: {share:.2%}\n")
    return share >= TARGET_SHARE and all(close)


def seconds_to_grade(name: str, reply: str) -> float:
    gold = {"json": '{"a": 1}', "number": "1", "tool_calls": "[]"}.get(name, "A")
    example = Example(inputs={}, answers=(gold,))
    metric = load_metric(name, None)
    start = time.process_time()
    metric(reply, example)
    return time.process_time() - start


def report_speed() -> None:
    for size in (25_000, 100_000):
        seconds, name, unit = max(
            (seconds_to_grade(name, "x " + unit * (size // len(unit)) + "1x"), name, unit)
            for name in TIMED_METRICS
            for unit in HOSTILE
        )
        print(f"Slowest hostile reply of {size:,} characters: {seconds:.2f} s ({name}, {unit!r})")
    for kind, classes in (("100 classes", 100), ("free text", 10**6)):
        answers = [(f"answer {row % classes}",) for row in range(10**6)]
        start = time.process_time()
        find_labels(answers, choose_metric(answers))
        print(f"auto on a million rows of {kind}: {time.process_time() - start:.2f} s")


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure answer extraction on recorded replies.")
    parser.add_argument("replies", type=Path, help="the folder of recorded replies")
    parser.add_argument("--speed", action="store_true", help="also time hostile and large input")
    arguments = parser.parse_args()
    files = sorted(arguments.replies.glob("*.jsonl"))
    if not files:
        parser.error(f"{arguments.replies} holds no .jsonl files")
    passed = [report_accuracy(files, auto=auto) for auto in (False, True)]
    if arguments.speed:
        report_speed()
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
