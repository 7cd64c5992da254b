"""The benchmark's tasks: public data sets, each with a starting prompt and a seeded split."""

import csv
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

from benchmarks.task import Row, Task

TRAIN_ROWS = 300
TEST_ROWS = 200
REPLY_TOKENS = 10


def domains(data: Path) -> Task:
    intents = json.loads((data / "clinc150/domains.json").read_bytes())
    domain_of = {intent: domain for domain in intents for intent in intents[domain]}
    rows = [Row({"request": text}, domain_of[intent]) for text, intent in clinc_requests(data)]
    job = "You route requests for a virtual assistant. Do not answer the request: name its domain."
    return _task("domains", job, "Request to classify: {request}", rows)


def intents(data: Path) -> Task:
    rows = [Row({"request": text}, intent) for text, intent in clinc_requests(data)]
    job = "You route requests for a virtual assistant. Do not answer the request: name its intent."
    return _task("intents", job, "Request to classify: {request}", rows)


def hatecheck(data: Path) -> Task:
    cases = _table(data / "hatecheck/test_suite_cases.csv", ",")
    names = {"hateful": "hateful", "non-hateful": "not hateful"}
    rows = [Row({"post": case["test_case"].strip()}, names[case["label_gold"]]) for case in cases]
    job = "You moderate an online forum. Decide whether the post is hate speech."
    templates = [case["templ_id"] for case in cases]
    return _task("hatecheck", job, "Post: {post}", rows, groups=templates)


def emotion_rows(data: Path) -> list[Row]:
    return _tweets(data / "tweeteval/emotion", ["anger", "joy", "optimism", "sadness"])


def emotion(data: Path) -> Task:
    rows = emotion_rows(data)
    return _task("emotion", "Classify the main emotion of the tweet.", "Tweet: {tweet}", rows)


def irony(data: Path) -> Task:
    rows = _tweets(data / "tweeteval/irony", ["not ironic", "ironic"])
    return _task("irony", "Decide whether the tweet is ironic.", "Tweet: {tweet}", rows)


def snli(data: Path) -> Task:
    pairs = _table(data / "snli/validation.tsv", "\t")
    names = {"0": "entailment", "1": "neutral", "2": "contradiction"}
    rows = [
        Row({"premise": pair["premise"], "hypothesis": pair["hypothesis"]}, names[pair["label"]])
        for pair in pairs
    ]
    job = "Classify the logical relation between the premise and the hypothesis."
    premises = [pair["premise"] for pair in pairs]
    return _task("snli", job, "Premise: {premise}\nHypothesis: {hypothesis}", rows, premises)


def legalbench(data: Path) -> Task:
    files = [data / f"legalbench/diversity_{number}.tsv" for number in range(1, 7)]
    cases = [case for file in files for case in _table(file, "\t")]
    rows = [Row({"facts": case["text"]}, case["label"]) for case in cases]
    job = "Decide whether a US federal court has diversity jurisdiction over the lawsuit."
    return _task("legalbench", job, "Facts: {facts}", rows)


def commonsenseqa(data: Path) -> Task:
    rows = []
    for item in map(json.loads, _lines(data / "commonsenseqa/dev_rand_split.jsonl")):
        question = item["question"]
        choices = "\n".join(f"{each['label']}. {each['text']}" for each in question["choices"])
        rows.append(Row({"question": question["stem"], "choices": choices}, item["answerKey"]))
    job = "Answer the multiple-choice question with the letter of the most sensible choice."
    return _task("commonsenseqa", job, "Question: {question}\n{choices}", rows)


GROUPS: dict[str, list[Callable[[Path], Task]]] = {
    "tuning": [domains, hatecheck, emotion, snli],
    "reporting": [intents, irony, legalbench, commonsenseqa],
}
"""Burnish's default recipe is tuned on the first group alone."""
TASKS = {load.__name__: load for group in GROUPS.values() for load in group}


def load_tasks(names: Sequence[str], data: Path) -> list[Task]:
    """Load the tasks, or groups of tasks, with these names."""
    return [load(data) for name in names for load in GROUPS.get(name) or [TASKS[name]]]


def _task(
    name: str, job: str, template: str, rows: Sequence[Row], groups: Sequence[str] = ()
) -> Task:
    labels = sorted({row.label for row in rows})
    train, test = split(rows, groups)
    return Task(name, instruction_for(job, labels), template, labels, train, test, REPLY_TOKENS)


def instruction_for(job: str, labels: Sequence[str]) -> str:
    return (
        f"{job}\n\nReply with exactly one of these labels and nothing else: {', '.join(labels)}"
        "\n\nNever explain or add any other text."
    )


def split(rows: Sequence[Row], groups: Sequence[str] = ()) -> tuple[list[Row], list[Row]]:
    """Draw distinct training and test rows. Rows of one group fall on the same side."""
    rng = Random(0)
    texts = ["\n".join(row.inputs.values()) for row in rows]
    distinct = dict(zip(texts, zip(rows, groups or texts, strict=True), strict=True)).values()
    names = sorted({group for _, group in distinct})
    held_out = set(rng.sample(names, len(names) * TEST_ROWS // (TRAIN_ROWS + TEST_ROWS)))
    train = [row for row, group in distinct if group not in held_out]
    test = [row for row, group in distinct if group in held_out]
    return rng.sample(train, TRAIN_ROWS), rng.sample(test, TEST_ROWS)


def clinc_requests(data: Path) -> list[list[str]]:
    return list(json.loads((data / "clinc150/data_full.json").read_bytes())["train"])


def _tweets(folder: Path, labels: Sequence[str]) -> list[Row]:
    pairs = zip(_lines(folder / "train_text.txt"), _lines(folder / "train_labels.txt"), strict=True)
    return [Row({"tweet": text}, labels[int(code)]) for text, code in pairs]


def _lines(path: Path) -> list[str]:
    with path.open(encoding="utf-8") as file:
        return [line.strip() for line in file]


def _table(path: Path, delimiter: str) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))
