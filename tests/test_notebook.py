"""Burnish in a notebook, whose cells run inside an event loop."""

import asyncio
import html
import re

from tests.world import SEED_INSTRUCTION


def test_optimize_works_under_a_running_event_loop(world, optimize):
    async def cell():
        return optimize(world, 40, settings={"stages": []})

    result = asyncio.run(cell())

    assert result.status == "finished"
    assert result.usage.calls == len(world.requests)
    assert result.summary in html.unescape(result._repr_html_())


def test_the_result_displays_as_a_fragment_that_leaves_its_host_alone(world, optimize):
    prompt = f"{SEED_INSTRUCTION} <b>Be brief.</b>\n\n{{ticket}}"
    fragment = optimize(world, 90, prompt=prompt, settings={"stages": ["examples"]})._repr_html_()

    assert "Should I ship it?" in fragment
    assert "&lt;b&gt;Be brief.&lt;/b&gt;" in fragment
    assert not re.search(r"<(html|body|script|link|img|a|b)\b| id=|url\(|@import", fragment)
    style = re.sub(r"/\*.*?\*/|@media[^{]*\{", "", fragment.split("style>")[1])
    selectors = ",".join(re.findall(r"([^{}]+)\{", style)).split(",")
    assert {selector.split()[0] for selector in selectors} == {".burnish"}


def test_a_waiting_result_displays_its_proposal(world, optimize):
    result = optimize(world, 40, review="each")
    text = html.unescape(result._repr_html_())

    assert "waiting for a review" in text
    assert all(message.content in text for message in result.proposal.messages)
