"""One simulated run of each kind, made when first asked for. Tests only read them."""

import json
import os
import re
from contextlib import contextmanager, suppress
from functools import cached_property
from unittest.mock import patch

import burnish
from tests import desk, long_prompt
from tests.conftest import KEY, MODELS
from tests.scripted import Scripted
from tests.world import SEED_INSTRUCTION, TICKET, World, reply_type, text_of

PROMPT = SEED_INSTRUCTION + "\n\n{ticket}"
NO_CREDIT = (429, {"error": {"message": "No credit.", "code": "insufficient_quota"}}, {})

CAUSES = {
    "gift card": "Gift cards are refunded, although the right answers deny them.",
    "marketplace": "No policy covers marketplace orders, which the right answers escalate.",
}


def diagnosing(world):
    """Have the long prompt's optimizer name each group of failures, and each edit's group."""
    plain_reply = world.reply

    def reply(body):
        request = "\n".join(map(text_of, body["messages"]))
        if reply_type(body) == "Diagnosis":
            failed = re.findall(r"my problem is: ([\w ]+)\..*\nRight answer.*\n.*\nFault", request)
            groups = [
                {"cause": cause, "cases": [at for at, each in enumerate(failed, 1) if each == name]}
                for name, cause in CAUSES.items()
                if name in failed
            ]
            return json.dumps({"groups": groups})
        if reply_type(body) == "Edits":
            edits = json.loads(plain_reply(body))["edits"]
            return json.dumps({"edits": [each | {"group": at} for at, each in enumerate(edits, 1)]})
        return plain_reply(body)

    world.reply = reply
    return world


@contextmanager
def serving(world):
    with world, patch.dict(os.environ, OPENAI_BASE_URL=world.url, OPENAI_API_KEY=KEY):
        yield world


class SampleRuns:
    """Each attribute is a run folder."""

    def __init__(self, folder):
        self.folder = folder

    def make(self, name, world, **keys):
        with serving(world):
            burnish.optimize(run=self.folder / name, progress=False, **MODELS | keys)
        return self.folder / name

    def route(self, name, world, rows, **keys):
        """A run on the world's own tickets."""
        task = {"description": "Route support tickets to the right queue.", "prompt": PROMPT}
        return self.make(name, world, **task | {"examples": world.examples(rows)} | keys)

    def support(self, name, world, **keys):
        """A run on the long production prompt."""
        task = {
            "description": "Decide what to do with a customer's message.",
            "prompt_file": long_prompt.PROMPT,
            "data": long_prompt.ROWS,
            "price": (0.15, 0.6),
        }
        return self.make(name, world, **task | keys)

    @cached_property
    def improved(self):
        """With examples, a pinned case, broken rows and no price."""
        world = World(repeatable=True)
        pinned = [{"ticket": "Ticket 000001: the printer hums.", "queue": world.table["printer"]}]
        return self.route("improved", world, 120, pinned=pinned, max_calls=400, seed=6)

    @cached_property
    def mended(self):
        """Improved by two edits."""
        world = diagnosing(long_prompt.endpoint())
        return self.support("mended", world, settings={"stages": ["refine"], "test_size": 75})

    @cached_property
    def unproven(self):
        """With partial credit, and edits that name no group of failures."""
        world = long_prompt.endpoint(slips=0.04)
        return self.support("unproven", world, settings={"stages": ["refine"]})

    @cached_property
    def cheaper(self):
        settings = {"stages": ["drop"], "dev_size": 12}
        return self.support("cheaper", long_prompt.endpoint(), goal="cost", settings=settings)

    @cached_property
    def cheaper_unproven(self):
        settings = {"stages": ["drop"], "dev_size": 8, "test_size": 12}
        return self.support(
            "cheaper_unproven", long_prompt.endpoint(), goal="cost", settings=settings
        )

    @cached_property
    def unchanged(self):
        return self.route("unchanged", World(repeatable=True), 40, settings={"stages": []})

    @cached_property
    def unfinished(self):
        world = World(repeatable=True, fault=lambda number, _: NO_CREDIT if number > 250 else None)
        with suppress(burnish.ProviderError):
            self.route("unfinished", world, 120)
        return self.folder / "unfinished"

    @cached_property
    def moved(self):
        world = Scripted(lambda request: world.table[TICKET.search(request)[2]])
        models = {"reference_model": "openai:large", "model": "openai:small"}
        prices = {"reference_price": (10, 10), "price": (1, 1)}
        settings = {"stages": [], "dev_size": 8, "test_size": 70}
        return self.route("moved", world, 90, settings=settings, **models, **prices)

    @cached_property
    def formula(self):
        keys = {
            "settings": {"dev_size": 12, "test_size": 20, "shot_draws": 2},
            "formula": {"baselines": {"Courteous": ["polite"]}},
        }
        return self.route("formula", World(repeatable=True), 100, recipe="formula", **keys)

    @cached_property
    def retrieving(self):
        settings = {"stages": ["examples"], "few_shot_count": 4, "retrieval": True}
        return self.route("retrieving", World(repeatable=True), 120, settings=settings)

    @cached_property
    def app(self):
        """A help desk whose router has a fault. Its slips break a row."""
        world = desk.Desk()
        world.slips = 0.04
        keys = {"app": f"{desk.__file__}:graph", "prompts": desk.with_fault("router_prompt")}
        task = {"description": "Pick the form for a ticket.", "examples": desk.rows(240)}
        return self.make("app", world, model=None, answer="form", **keys, **task)
