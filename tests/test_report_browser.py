"""The report in headless Chromium, with markup in everything that a user or a model wrote."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import burnish
from tests.sample_runs import PROMPT, serving
from tests.world import SEED_INSTRUCTION, World

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="There is no chromium on PATH.")

MIDDLE = "a needle in the middle"
# The browser is offline: the test itself answers for this address.
PLAIN_HTTP = "http://reports.test/"
FOCUS = """() => {
  const element = document.activeElement, shown = element.closest(".choices label") ?? element;
  const box = shown.getBoundingClientRect(), style = getComputedStyle(shown);
  return element === document.body ? null : {
    html: element.outerHTML.slice(0, 80),
    outlined: style.outlineStyle !== "none" && parseFloat(style.outlineWidth) > 0,
    inView: box.width > 0 && box.bottom > 0 && box.top < innerHeight,
  };
}"""


def markup(source):
    return f"'\"></div></title><img class=planted src=x><script>console.error('{source}')</script>"


class MarkupWorld(World):
    def instruction(self, request, rng):
        return f"{markup('optimizer')} {super().instruction(request, rng)}"

    def answer(self, prompt, ticket):
        if ticket[1].endswith("7"):
            return f"{markup('model')} {'so ' * 150}{MIDDLE} {'on ' * 150}"
        return super().answer(prompt, ticket)


@pytest.fixture(scope="module")
def hostile(samples):
    world = MarkupWorld(repeatable=True, untaught=0.1)
    rows = [
        {"ticket": f"{ticket} {markup('data')} {'long' * 40}", "queue": queue}
        for ticket, queue in world.rows(120)
    ]
    return samples.make(
        "hostile",
        world,
        description=markup("description"),
        prompt=f"{SEED_INSTRUCTION} {markup('prompt')}\r\n\n{{ticket}}",
        examples=rows,
        pinned=[{"ticket": f"Ticket 000007: the modem {markup('pinned')}", "queue": "amber"}],
        settings={"stages": ["refine"]},
    )


@pytest.fixture(scope="module")
def comparison(samples):
    path = samples.folder / "comparison.html"
    sides = PROMPT, samples.improved
    with serving(World(repeatable=True)) as world:
        burnish.compare(*sides, data=world.examples(30), html=path)
    return path


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    with browser.new_context(offline=True) as context:
        yield context.new_page()


def address(run):
    return (run / "report.html").as_uri()


def shown(page):
    return page.locator("#examples .pair:visible .input")


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")


def pasted(page):
    page.evaluate("document.body.append(document.createElement('textarea'))")
    page.locator("textarea").last.press("ControlOrMeta+V")
    return page.locator("textarea").last.input_value()


def test_the_report_works_offline_and_shows_markup_as_text(hostile, page):
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address(hostile))

    assert page.locator(".planted").count() == 0
    assert page.locator("script").count() == 1
    for source, place in [
        ("description", ".masthead"),
        ("prompt", "#prompt"),
        ("pinned", "#pinned"),
        ("optimizer", "#search"),
        ("data", "#examples"),
        ("model", "#illegal"),
    ]:
        expect(page.locator(place)).to_contain_text(markup(source))

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    assert (complaints, requests) == ([], [address(hostile)])


@pytest.mark.parametrize("is_plain_http", [False, True])
def test_the_buttons_copy_what_export_prints(hostile, page, is_plain_http):
    page.route(PLAIN_HTTP, lambda route: route.fulfill(path=hostile / "report.html"))
    page.goto(PLAIN_HTTP if is_plain_http else address(hostile))
    assert page.evaluate("navigator.clipboard === undefined") == is_plain_http

    buttons = page.locator(".actions button").all()
    for button, format in zip(buttons, ["source", "diff"], strict=True):
        button.press("Enter")
        expect(button).to_have_text("Copied")
        expect(button).to_be_focused()
        # A text area drops carriage returns.
        assert pasted(page) == burnish.export(hostile, format).replace("\r", "")


def test_the_next_command_is_copied_as_one_line(samples, page):
    page.goto(address(samples.unfinished))
    page.locator("#summary code").click()
    page.keyboard.press("ControlOrMeta+C")

    assert pasted(page) == f"burnish resume {samples.unfinished}"


def test_long_replies_can_be_searched_and_read_whole(hostile, page):
    pairs = burnish.inspect(hostile).state.result.pairs
    long = [pair for pair in pairs if MIDDLE in pair.after.reply]
    page.goto(address(hostile))

    page.get_by_label("Search inputs and replies").fill(MIDDLE.upper())
    expect(page.get_by_role("status")).to_have_text(f"None here; {len(long)} under All")
    page.locator(".choices label").last.click()
    expect(shown(page)).to_have_text([pair.example.text for pair in long[:5]])
    expect(page.locator("#examples .pair:visible").first).to_contain_text(long[0].after.reply)


def test_the_filter_survives_the_back_button_and_a_reload(samples, page):
    page.goto(address(samples.improved))
    page.get_by_text("Still right").click()
    page.get_by_label("Search inputs and replies").fill("since")
    page.get_by_role("button", name="Show all").click()
    listed = shown(page).all_inner_texts()
    assert len(listed) > 5

    def expect_the_filter():
        expect(page.get_by_label("Still right")).to_be_checked()
        expect(page.get_by_label("Search inputs and replies")).to_have_value("since")
        expect(shown(page)).to_have_text(listed)

    page.goto(address(samples.unchanged))
    page.go_back()
    expect_the_filter()
    page.reload()
    expect_the_filter()
    page.get_by_role("link", name="broke").click()
    expect(page.get_by_label("Broken")).to_be_checked()
    page.go_back()
    expect_the_filter()


def test_the_summary_links_to_the_examples_that_broke(samples, page):
    pairs = burnish.inspect(samples.improved).state.result.pairs
    broken = [pair.example.text for pair in pairs if pair.after.score < pair.before.score]
    page.goto(address(samples.improved))

    for _ in range(2):
        page.get_by_text("Still right").click()
        page.get_by_role("link", name="broke").click()
        expect(shown(page)).to_have_text(broken[:5])
        expect(shown(page).first).to_be_in_viewport()


def test_focus_is_always_visible_and_never_lost(samples, page):
    page.goto(address(samples.improved))
    unfold(page)
    stops = []
    while page.keyboard.press("Tab") or (focus := page.evaluate(FOCUS)):
        stops.append(focus)
    assert len(stops) > 15
    assert [each for each in stops if not (each["outlined"] and each["inView"])] == []

    page.get_by_label("Broken").press("ArrowRight")
    expect(page.get_by_label("Fixed")).to_be_focused()
    page.get_by_role("button", name="Show all").press("Enter")
    expect(page.locator("#examples .pair:visible").nth(5)).to_be_focused()
    assert page.evaluate(FOCUS)["outlined"]


def test_nothing_scrolls_sideways_at_320_pixels(samples, hostile, comparison, page):
    runs = [hostile, samples.improved, samples.unproven, samples.cheaper, samples.unfinished]
    page.set_viewport_size({"width": 320, "height": 640})
    too_wide = """() => [...document.querySelectorAll("*")]
      .filter(each => each.scrollWidth > each.clientWidth + 1)
      .filter(each => !each.parentElement || getComputedStyle(each).overflowX === "auto")
      .map(each => each.outerHTML.slice(0, 80))"""

    for place in [
        *map(address, [*runs, samples.moved, samples.formula, samples.app]),
        comparison.as_uri(),
    ]:
        page.goto(place)
        unfold(page)
        assert page.evaluate(too_wide) == [], place


def test_a_comparison_has_the_same_filter(comparison, page):
    page.goto(comparison.as_uri())

    expect(page.get_by_role("heading", level=1)).to_contain_text("B is better")
    page.locator(".choices label").last.click()
    page.get_by_role("button", name="Show all").click()
    expect(shown(page)).to_have_count(30)
