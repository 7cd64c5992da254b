"""The manual's snippets run, on the simulated endpoint, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from burnish import build_graph
from burnish.state.recipe import Recipe
from burnish.state.task import Task
from docs.diagram import diagram

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SNIPPET = re.compile(r"(?ms)^```(sh|python)\n(.*?)^```")
# .ci/run runs the README's installation and test line for real.
INSTALLATION = re.compile(r"python3\.14 -m venv .*?pip install [^&\n]*(&& pytest.*|&& )?")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if SNIPPET.search(page.read_text())], ids=lambda page: page.name
)
def test_a_pages_snippets_run_in_order(page, world, tmp_path, monkeypatch):
    text = page.read_text()
    if "DATABASE_URL" in text:
        if "BURNISH_TEST_POSTGRES" not in os.environ:
            pytest.skip("BURNISH_TEST_POSTGRES names no PostgreSQL server")
        monkeypatch.setenv("DATABASE_URL", os.environ["BURNISH_TEST_POSTGRES"])
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(
        ROOT / "benchmarks",
        tmp_path / "benchmarks",
        ignore=lambda _, names: {"data", ".cache"} & {*names},
    )
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{ROOT}")

    for language, code in SNIPPET.findall(text):
        code = re.sub(r"--model local:\S+", "--model openai:target", INSTALLATION.sub("", code))
        runner = ["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]
        ran = subprocess.run([*runner, code], cwd=tmp_path, capture_output=True, text=True)
        assert ran.returncode == 0, f"{code}\n{ran.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_graph_fits_on_one_screen():
    assert len(build_graph().builder.nodes) <= 20


def test_the_diagram_is_the_graph():
    assert diagram() in (ROOT / "README.md").read_text()


@pytest.mark.parametrize(("kind", "page"), [(Task, "task-file.md"), (Recipe, "recipes.md")])
def test_every_key_is_documented(kind, page):
    text = (ROOT / "docs" / page).read_text()
    assert [key for key in kind.model_fields if f"`{key}`" not in text] == []
