"""The report in headless Chromium, with markup in everything that a user or a model wrote."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import burnish
from tests.conftest import MODELS
from tests.world import SEED_INSTRUCTION, World

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="There is no chromium on PATH.")


def markup(source):
    return f"'\"></div></title><img class=planted src=x><script>console.error('{source}')</script>"


class MarkupWorld(World):
    def instruction(self, request, rng):
        return f"{markup('optimizer')} {super().instruction(request, rng)}"

    def answer(self, prompt, ticket):
        return markup("model") if int(ticket[1]) % 7 == 0 else super().answer(prompt, ticket)


@pytest.fixture
def result(serve, tmp_path):
    world = serve(MarkupWorld(repeatable=True))
    rows = [
        {"ticket": f"{ticket} {markup('data')} {'long' * 40}", "queue": queue}
        for ticket, queue in world.rows(100)
    ]
    return burnish.optimize(
        description=markup("description"),
        prompt=f"{SEED_INSTRUCTION} {markup('prompt')}\n\n{{ticket}}",
        examples=rows,
        answer="queue",
        recipe="paper",
        settings={"stages": ["instruction"], "refine_rounds": 2, "mutate_rounds": 1},
        run=tmp_path / "run",
        progress=False,
        **MODELS,
    )


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_page(permissions=["clipboard-read", "clipboard-write"], offline=True)


def test_the_report_works_offline_and_shows_markup_as_text(result, page):
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    address = (Path(result.run) / "report.html").as_uri()
    page.goto(address)

    assert page.locator(".planted").count() == 0
    assert page.locator("script").count() == 1
    for source, place in [
        ("description", ".masthead"),
        ("prompt", "#prompt"),
        ("optimizer", "#search"),
        ("data", "#examples"),
        ("model", "#illegal"),
    ]:
        expect(page.locator(place)).to_contain_text(markup(source))

    for button, form in zip(
        page.locator(".actions button").all(), ["text", "messages"], strict=True
    ):
        button.click()
        expect(button).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == burnish.export(result.run, form)

    shown = page.locator("#examples .pair:visible .input")
    right = [
        pair.example.text for pair in result.pairs if pair.before.score == pair.after.score == 1
    ]
    assert len(right) > 5
    page.get_by_text("Still right").click()
    expect(shown).to_have_text(right[:5])
    page.get_by_role("button", name="Show all").click()
    expect(shown).to_have_text(right)
    page.get_by_label("Filter by text").fill(right[-1][:13].upper())
    expect(shown).to_have_text(right[-1:])
    page.get_by_text("Broken").click()
    expect(shown).to_have_count(0)

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    assert complaints == []
    assert requests == [address]
