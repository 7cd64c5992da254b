"""Which labels the report calls into question."""

from dataclasses import replace

import pytest

import burnish
from burnish.report.doubtful_labels import doubtful_labels
from burnish.report.page import render_report
from burnish.state.candidate import Candidate
from burnish.state.example import Example
from burnish.state.prompt import Prompt
from burnish.state.result import Pair
from burnish.state.results import Entry, Results, RowResult

ROWS = [
    Example(inputs={"ticket": f"Case {at}."}, answers=("no" if at % 5 == 0 else "yes",))
    for at in range(100)
]


@pytest.fixture(scope="module")
def history(samples):
    return burnish.inspect(samples.unchanged)


def marks(says=None, rows=100):
    """Right on each row, but for those that `says` gives another answer to."""
    answers = {at: row.answer for at, row in enumerate(ROWS[:rows])} | (says or {})
    return {
        at: RowResult(score=each == ROWS[at].answer, answer=each) for at, each in answers.items()
    }


def searched(history, *marked, wording="Wording {}."):
    """The history of a search whose candidates gave these answers."""
    state = history.state
    candidates = [
        Candidate(id=at, prompts={"prompt": Prompt.of_text(wording.format(at))})
        for at in range(len(marked))
    ]
    entries = [
        Entry(candidate, ROWS[at].id, result)
        for candidate, results in enumerate(marked)
        for at, result in results.items()
    ]
    return replace(
        history,
        state=state.but(
            setup=state.setup.but(labels=("yes", "no")), candidates=candidates, result=None
        ),
        steps=[step.but(candidates=len(candidates)) for step in history.steps],
        pool={row.id: row for row in ROWS},
        results=Results(entries),
    )


def test_a_row_that_good_prompts_all_dispute_is_listed(history):
    run = searched(history, marks({5: "yes"}), marks({5: "yes", 7: "no"}))

    assert [(each.example, each.answer, each.prompts) for each in doubtful_labels(run)] == [
        (ROWS[5], "yes", 2)
    ]
    listed = render_report(run).split("Labels that look wrong")[1]
    assert "Case 5." in listed
    assert "Case 7." not in listed


def test_weak_or_divided_evidence_lists_nothing(history):
    disputing, always_yes = marks({5: "yes"}), marks(dict.fromkeys(range(100), "yes"))
    illegal = marks() | {5: RowResult(score=0, answer="hmm", legal=False)}
    cases = {
        "one prompt": searched(history, disputing),
        "near-identical prompts": searched(history, *[disputing] * 6, wording="The same."),
        "prompts that always name the commonest class": searched(history, *[always_yes] * 9),
        "prompts that have met few rows": searched(history, *[marks({5: "yes"}, rows=8)] * 3),
        "one prompt backs the label": searched(history, disputing, disputing, marks()),
        "different answers": searched(history, disputing, disputing, marks({5: "maybe"})),
        "an illegal answer": searched(history, illegal, illegal),
    }
    assert [name for name, run in cases.items() if doubtful_labels(run)] == []


def test_a_test_row_is_listed_when_two_good_prompts_dispute_it(history):
    pairs = [
        Pair(example=ROWS[at], before=mark, after=mark) for at, mark in marks({5: "yes"}).items()
    ]
    unscored = searched(history, {}, {})
    state = unscored.state.but(result=history.state.result.but(pairs=tuple(pairs)))

    found = doubtful_labels(replace(unscored, state=state.but(best_id=1)))
    assert [(each.example, each.split) for each in found] == [(ROWS[5], "test")]
    assert not doubtful_labels(replace(unscored, state=state)), (
        "a prompt is no second opinion on itself"
    )


def test_several_wrong_labels_in_one_class_do_not_hide_each_other(history):
    run = searched(history, *[marks({5: "yes", 10: "yes", 15: "yes"})] * 3)

    assert [each.example for each in doubtful_labels(run)] == [ROWS[5], ROWS[10], ROWS[15]]
