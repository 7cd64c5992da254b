"""Which labels the report calls into question."""

import pytest

import burnish
from burnish.report.page import render_report
from burnish.report.suspects import suspects
from burnish.state.candidate import Candidate
from burnish.state.example import Example, Mark
from burnish.state.result import Pair

ROWS = [
    Example(inputs={"ticket": f"Case {at}."}, answers=("no" if at % 5 == 0 else "yes",))
    for at in range(100)
]


@pytest.fixture
def history(world, optimize):
    return burnish.inspect(optimize(world, 40, settings={"stages": []}).run)


def marks(says=None, rows=100):
    """Right on each row, but for those that `says` gives another answer to."""
    answers = {at: row.answer for at, row in enumerate(ROWS[:rows])} | (says or {})
    return {at: Mark(score=each == ROWS[at].answer, answer=each) for at, each in answers.items()}


def searched(history, *marked, varying="instruction"):
    state = history.state
    candidates = [
        Candidate(id=at, prompt=state.seed.prompt.but(**{varying: f"Wording {at}."}), marks=each)
        for at, each in enumerate(marked)
    ]
    return state.but(
        setup=state.setup.but(labels=("yes", "no")),
        rows=state.rows.but(pool=tuple(ROWS)),
        candidates=candidates,
        result=None,
    )


def test_a_row_that_good_prompts_all_dispute_is_listed(history):
    state = searched(history, marks({5: "yes"}), marks({5: "yes", 7: "no"}))

    assert [(each.example, each.answer, each.prompts) for each in suspects(state)] == [
        (ROWS[5], "yes", 2)
    ]
    listed = render_report(history.but(state=state)).split("Labels that look wrong")[1]
    assert "Case 5." in listed
    assert "Case 7." not in listed


def test_weak_or_divided_evidence_lists_nothing(history):
    disputing, always_yes = marks({5: "yes"}), marks(dict.fromkeys(range(100), "yes"))
    illegal = marks() | {5: Mark(score=0, answer="hmm", legal=False)}
    cases = {
        "one prompt": searched(history, disputing),
        "near-identical prompts": searched(history, *[disputing] * 6, varying="persona"),
        "prompts that always name the commonest class": searched(history, *[always_yes] * 9),
        "prompts that have met few rows": searched(history, *[marks({5: "yes"}, rows=8)] * 3),
        "one prompt backs the label": searched(history, disputing, disputing, marks()),
        "different answers": searched(history, disputing, disputing, marks({5: "maybe"})),
        "an illegal answer": searched(history, illegal, illegal),
    }
    assert [name for name, state in cases.items() if suspects(state)] == []


def test_a_test_row_is_listed_when_two_good_prompts_dispute_it(history):
    pairs = [
        Pair(example=ROWS[at], before=mark, after=mark) for at, mark in marks({5: "yes"}).items()
    ]
    state = searched(history, {}, {}).but(result=history.state.result.but(pairs=tuple(pairs)))

    assert [(each.example, each.split) for each in suspects(state.but(leader=1))] == [
        (ROWS[5], "test")
    ]
    assert suspects(state) == [], "the seed is no second opinion on itself"


def test_several_wrong_labels_in_one_class_do_not_hide_each_other(history):
    state = searched(history, *[marks({5: "yes", 10: "yes", 15: "yes"})] * 3)

    assert [each.example for each in suspects(state)] == [ROWS[5], ROWS[10], ROWS[15]]
