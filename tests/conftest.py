from contextlib import ExitStack

import pytest

import burnish
from tests.world import World

MODELS = {"model": "openai:target", "optimizer": "openai:optimizer"}
KEY = "sk-test-0123456789abcdef"


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch):
    """A test can reach only the endpoint that it starts."""
    for name in ("OPENAI_API_KEY", "OPENAI_API_BASE", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LANGSMITH_TRACING", "false")


@pytest.fixture
def serve(monkeypatch):
    """Starts a simulated endpoint, and points this process and its children at it."""
    with ExitStack() as running:

        def start(world):
            running.enter_context(world)
            monkeypatch.setenv("OPENAI_BASE_URL", world.url)
            monkeypatch.setenv("OPENAI_API_KEY", KEY)
            return world

        yield start


@pytest.fixture
def world(serve):
    return serve(World(repeatable=True))


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    from tests.sample_runs import SampleRuns

    return SampleRuns(tmp_path_factory.mktemp("samples"))


@pytest.fixture
def optimize(tmp_path_factory):
    """Optimizes a world's ticket task, in a run folder of its own."""

    def run(world, rows=200, **keys):
        folder = tmp_path_factory.mktemp("task")
        keys = MODELS | {"run": folder / "run", "progress": False} | keys
        return burnish.optimize(world.write_task(folder, rows), **keys)

    return run
