"""A production prompt with one policy out of date and one missing, and models that go by it."""

import csv
import json
import re
from pathlib import Path
from random import Random

from tests.scripted import Scripted

PROMPT = Path(__file__).parent / "cases" / "long_system_prompt.md"
ROWS = Path(__file__).parent / "cases" / "long_prompt_rows.csv"
OUTDATED = "8. Gift cards. A gift card purchase is refunded through the billing queue."
MENDED = "8. Gift cards. A gift card refund is denied by the billing queue."
LAST = "so these requests are denied by the billing queue."
MISSING = "11. Marketplace. A marketplace order is escalated to the returns queue."

_PROBLEM = re.compile(r"my problem is: ([\w ]+)\.")
_WRONG = '{"action": "refund", "queue": "billing"}'


def endpoint(slips=0.0):
    """The model follows the policies, but for random slips. The optimizer mends what it sees."""
    with ROWS.open(newline="", encoding="utf-8") as file:
        golds = {
            _PROBLEM.search(row["message"])[1]: row["expected"] for row in csv.DictReader(file)
        }

    def target(request):
        problem = _PROBLEM.findall(request)[-1]
        needed = {"gift card": MENDED, "marketplace": MISSING}.get(problem, "")
        if Random(request).random() < slips:
            return json.dumps({"action": "escalate", "queue": "logistics"})
        return golds[problem] if needed in request else _WRONG

    def edits(request):
        failed = re.findall(
            _PROBLEM.pattern + r".*\nRight answer.*\nModel's reply.*\nFault", request
        )
        if "gift card" in failed and OUTDATED in request:
            yield OUTDATED, MENDED
        if "marketplace" in failed and LAST in request and MISSING not in request:
            yield LAST, f"{LAST}\n{MISSING}"

    return Scripted(target, edits)


def mended_source():
    source = PROMPT.read_text(encoding="utf-8")
    return source.replace(OUTDATED, MENDED).replace(LAST, f"{LAST}\n{MISSING}")
