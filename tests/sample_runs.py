"""One simulated run of each kind, made when first asked for. Tests only read them."""

import os
from contextlib import contextmanager, suppress
from functools import cached_property
from unittest.mock import patch

import burnish
from tests import long_prompt
from tests.conftest import KEY, MODELS
from tests.scripted import Scripted
from tests.world import SEED_INSTRUCTION, TICKET, World

PROMPT = SEED_INSTRUCTION + "\n\n{ticket}"
NO_CREDIT = (429, {"error": {"message": "No credit.", "code": "insufficient_quota"}}, {})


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

    def support(self, name, slips=0.0, **keys):
        """A run on the long production prompt."""
        task = {
            "description": "Decide what to do with a customer's message.",
            "prompt_file": long_prompt.PROMPT,
            "data": long_prompt.ROWS,
            "price": (0.15, 0.6),
        }
        return self.make(name, long_prompt.endpoint(slips), **task | keys)

    @cached_property
    def improved(self):
        """With examples, a pinned case, broken rows and no price."""
        world = World(repeatable=True)
        pinned = [{"ticket": "Ticket 000001: the printer hums.", "queue": world.table["printer"]}]
        return self.route("improved", world, 120, pinned=pinned, max_calls=400)

    @cached_property
    def mended(self):
        """Improved by two edits."""
        return self.support("mended", settings={"stages": ["refine"], "test_size": 75})

    @cached_property
    def unproven(self):
        """With partial credit."""
        return self.support("unproven", slips=0.04, settings={"stages": ["refine"]})

    @cached_property
    def cheaper(self):
        settings = {"stages": ["drop"], "dev_size": 12}
        return self.support("cheaper", goal="cost", settings=settings, max_calls=400)

    @cached_property
    def unchanged(self):
        return self.route("unchanged", World(repeatable=True), 40, settings={"stages": []})

    @cached_property
    def unfinished(self):
        world = World(repeatable=True, fault=lambda number, _: NO_CREDIT if number > 150 else None)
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
