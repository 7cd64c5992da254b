"""Stores runs in the current format: `python -m tests.stored.write`.

It never overwrites an archive. Until a format is released, delete its archive to write it again.
"""

import os
import tempfile
import zipfile
from pathlib import Path

import burnish
from burnish.runs.folder import FORMAT, REPORT
from tests.apps import task_for
from tests.conftest import KEY, MODELS
from tests.world import World

RUNS = {
    "finished": {
        "recipe": "formula",
        "settings": {"dev_size": 4, "test_size": 6, "shot_draws": 1},
        "max_calls": None,
    },
    "waiting": {"review": "final", "max_calls": 200},
}


def write(archive):
    with World(repeatable=True) as world, tempfile.TemporaryDirectory() as place:
        os.environ.update(OPENAI_BASE_URL=world.url, OPENAI_API_KEY=KEY)
        for name, keys in RUNS.items():
            task = task_for(world, **keys)
            burnish.optimize(**task, **MODELS, run=Path(place, name), progress=False)
        with zipfile.ZipFile(archive, "x", zipfile.ZIP_DEFLATED) as stored:
            for path in sorted(Path(place).glob("*/*")):
                if path.name not in ("lock", REPORT):
                    stored.write(path, path.relative_to(place))


if __name__ == "__main__":
    write(Path(__file__).parent / f"format-{FORMAT}.zip")
