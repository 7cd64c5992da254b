"""Pinned cases in a search."""

import json
from random import Random

import pytest

import burnish
from tests.world import QUEUES, SEED_INSTRUCTION, TICKET, World, reply_type, text_of


class FragileWorld(World):
    """Tickets numbered under 100000 are right for the starting prompt, and for a few others."""

    def __init__(self, seed, breaks):
        super().__init__(seed, repeatable=True)
        self.breaks = breaks

    def answer(self, prompt, ticket):
        if not ticket[1].startswith("0"):
            return super().answer(prompt, ticket)
        gold = self.table[ticket[2]]
        is_changed = prompt.strip() != SEED_INSTRUCTION
        is_broken = is_changed and Random(f"{self.seed} {prompt}").random() < self.breaks
        is_hopeless = ticket[1] == "000000"
        return QUEUES[QUEUES.index(gold) - 1] if is_broken or is_hopeless else gold

    def cases(self):
        return [
            {"ticket": f"Ticket 00000{number}: the {topic} is on fire.", "queue": self.table[topic]}
            for number, topic in enumerate(["forklift", "modem", "locker"])
        ]

    def passes(self, prompt, case):
        sent = "\n".join(each.content for each in prompt.render({"ticket": case["ticket"]}))
        *_, ticket = TICKET.finditer(sent)
        return self.answer(sent[: ticket.start()], ticket) == case["queue"]


def objections(result):
    return [each.objection for each in burnish.inspect(result.run).state.candidates]


@pytest.mark.parametrize("recipe", ["auto", "paper", "formula"])
def test_no_returned_prompt_breaks_a_pinned_case(recipe, serve, optimize):
    disqualified = []
    for seed in range(2):
        world = serve(FragileWorld(seed, breaks=Random(seed).uniform(0.5, 0.9)))
        cases = world.cases()
        result = optimize(world, 60, pinned=cases, recipe=recipe, seed=seed, max_calls=220)

        assert [world.passes(result.prompt, case) for case in cases] == [False, True, True]
        assert [case.outcome for case in result.pinned] == ["still fails", "held", "held"]
        assert len(world.requests) <= 220
        disqualified += [each for each in objections(result) if "breaks the pinned case" in each]
    assert disqualified


def test_the_critic_sees_cases_that_fail_and_cases_that_were_broken(serve, optimize):
    world = serve(FragileWorld(0, breaks=1))
    stages = {"stages": ["examples", "refine"]}
    result = optimize(world, 90, pinned=world.cases(), settings=stages, max_calls=400)

    critiques = [body for body in world.requests if reply_type(body) == "Diagnosis"]
    failing, broken = text_of(critiques[-1]["messages"][0]).split("earlier changes broke")
    assert "Ticket 000000" in failing
    assert "Ticket 000001" in broken
    assert result.verdict == "unchanged"


def test_pinned_rows_and_their_near_duplicates_count_toward_no_score(world, optimize):
    rows = world.examples(60)
    cases = [row | {"ticket": f"Re: {row['ticket']}"} for row in rows[:20]]
    result = optimize(world, 60, pinned=cases, max_calls=200)

    scored = [*burnish.inspect(result.run).pool.values(), *(p.example for p in result.pairs)]
    assert {row.text for row in scored} == {row["ticket"] for row in rows[20:]}
    listed = json.loads(json.dumps(result.as_json()))["pinned"]
    assert [case["example"]["inputs"]["ticket"] for case in listed] == [c["ticket"] for c in cases]


def test_a_reviewers_edit_cannot_break_a_pinned_case(serve, optimize):
    world = serve(FragileWorld(0, breaks=0))
    only = {"stages": ["refine"], "repeat": False}
    waiting = optimize(world, 90, pinned=world.cases(), review="final", settings=only)
    world.breaks = 1
    rules = " ".join(f"{topic} goes to {queue}." for topic, queue in world.table.items())
    edit = {"action": "edit", "text": f"{SEED_INSTRUCTION} {rules}\n\n{{ticket}}"}

    refused = burnish.resume(waiting.run, edit, progress=False)
    assert "breaks the pinned case" in refused.proposal.problem
    result = burnish.resume(waiting.run, {"action": "approve"}, progress=False)
    assert result.finalist == waiting.proposal.candidate


def test_a_cap_must_pay_for_the_pinned_cases(world, optimize):
    cases = World(1).examples(100)
    with pytest.raises(burnish.InputError, match="--max-calls"):
        optimize(world, 60, pinned=cases, max_calls=120)
    assert not world.requests


@pytest.mark.parametrize(
    ("queues", "message"), [(["amber", "dune"], "two different answers"), (["amber", ""], "lacks")]
)
def test_a_pinned_case_is_never_dropped_in_silence(queues, message, world, optimize):
    with pytest.raises(burnish.InputError, match=message):
        optimize(world, 60, pinned=[{"ticket": "Help.", "queue": queue} for queue in queues])
