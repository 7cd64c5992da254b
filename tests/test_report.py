"""What the report says, for every kind of run."""

import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import burnish
from burnish.report.changes import word_changes
from burnish.report.figures import dollars, points
from burnish.report.journey import ascent, stage_totals
from burnish.report.page import render_report
from tests.conftest import MODELS
from tests.world import SEED_INSTRUCTION, World

PROMPT = SEED_INSTRUCTION + "\n\n{ticket}"


def page_of(result):
    return burnish.write_report(result.run).read_text(encoding="utf-8")


def words(page, section=None):
    """The text of the page's body, or of one section."""
    opening = f'<section id="{section}">' if section else "<main"
    markup = page.split(opening)[1].split("</section>" if section else "</main>")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def sections(page):
    return re.findall(r'<section id="(\w+)">', page)


def rebuilt(history, **changes):
    """The report of a run whose result had been a little different."""
    state = history.state
    return render_report(history.but(state=state.but(result=state.result.but(**changes))))


def test_a_finished_run_gives_its_evidence_in_order(world, optimize):
    result = optimize(world, 120, price=(100, 400))
    page = page_of(result)

    assert sections(page) == ["summary", "prompt", "search", "examples", "errors"]
    summary, (low, high) = words(page, "summary"), result.gain_interval
    assert result.summary in summary
    assert f"Starting prompt {result.seed_score:.1%}" in summary
    assert f"New prompt {result.score:.1%}" in summary
    assert f"90% interval {points(low)} to {points(high)}" in summary
    assert f"This run ${result.usage.cost:.2f}" in summary
    for measured in (result.before, result.after):
        assert f"${measured.per_thousand.cost:.2f} per 1,000 calls" in summary
    fixed = sum(pair.after.score > pair.before.score for pair in result.pairs)
    broken = sum(pair.after.score < pair.before.score for pair in result.pairs)
    assert f"Fixed {fixed} Broken {broken}" in words(page, "examples")
    on_diagonal = sum(map(int, re.findall(r'class="hit"[^>]*>(\d+)', page)))
    assert on_diagonal == result.before.errors.right + result.after.errors.right
    assert "development scores" in words(page, "search")


def test_the_stages_account_for_the_search_and_the_chart_compares_like_with_like(world, optimize):
    history = burnish.inspect(optimize(world, 120).run)
    state, stages, climb = history.state, stage_totals(history), ascent(history)

    assert sum(stage.candidates for stage in stages) == len(state.candidates) - 1
    assert sum(stage.tokens for stage in stages) == climb.tokens < history.usage.tokens
    leaders = [state.candidates[at] for at in dict.fromkeys(step.leader for step in history.steps)]
    shared = set.intersection(*(set(each.marks) for each in leaders))
    assert len(leaders) > 1
    assert climb.shared_rows == len(shared)
    assert [lead.score for lead in climb.leads] == pytest.approx(
        [sum(each.marks[row].score for row in shared) / len(shared) for each in leaders]
    )


def test_the_paper_recipe_claims_no_gain_that_it_did_not_measure(world, optimize):
    result = optimize(world, 80, recipe="paper", settings={"validate_examples": False})
    page, history = page_of(result), burnish.inspect(result.run)

    assert {stage.gain for stage in stage_totals(history) if stage.new_leaders} == {None}
    assert "cannot be compared" in words(page, "search")
    critiques = [each.critique for each in history.state.candidates if each.critique]
    assert critiques
    assert all(" ".join(critique.split()) in words(page, "search") for critique in critiques)
    assert "model-written example" in words(page, "prompt")
    assert "Cost unknown" in words(page, "summary")
    assert "$" not in words(page, "summary")


def test_the_formula_section_has_the_path_the_spread_and_the_baselines(world, optimize):
    result = optimize(
        world,
        100,
        recipe="formula",
        settings={"dev_size": 12, "test_size": 20, "shot_draws": 2},
        formula={"baselines": {"Courteous": ["polite"]}},
    )
    text, study = words(page_of(result), "formula"), result.formula

    assert study.path and study.shots
    for trial in study.path[0].trials:
        assert f"{trial.feature} {points(trial.effect)}" in text
    for design in study.shots:
        assert f"{design.mean:.1%} {100 * design.deviation:.1f}" in text
    assert f"Courteous polite {study.baselines[0].score:.1%}" in text


def test_no_test_row_is_shown_before_the_run_has_finished(world, optimize):
    waiting = optimize(world, 80, review="final")
    held_out = [row.text for row in burnish.inspect(waiting.run).state.rows.test]
    page = page_of(waiting)

    assert "waiting for a review" in words(page, "summary")
    assert "The proposal under review" in words(page, "prompt")
    assert not any(text in page for text in held_out)

    finished = burnish.resume(waiting.run, {"action": "approve"}, progress=False)
    page = page_of(finished)
    assert all(text in page for text in held_out)
    for step in burnish.inspect(finished.run).steps[:-1]:
        page = render_report(burnish.inspect(finished.run, step.step))
        assert "has not finished" in words(page, "summary")
        assert not any(text in page for text in held_out)


def test_a_run_that_the_provider_stopped_has_a_report(serve, optimize, tmp_path):
    spent = (429, {"error": {"message": "No credit.", "code": "insufficient_quota"}}, {})
    world = serve(World(fault=lambda number, body: spent if number > 30 else None))
    with pytest.raises(burnish.ProviderError):
        optimize(world, 80, run=tmp_path / "run")

    page = burnish.write_report(tmp_path / "run").read_text(encoding="utf-8")
    assert sections(page) == ["summary", "prompt", "search"]
    assert "has not finished" in words(page, "summary")
    assert "in 30 calls" in words(page, "summary")


def test_a_finalist_that_lost_is_not_offered_as_the_prompt(world, optimize):
    history = burnish.inspect(optimize(world, 80).run)
    result = history.state.result
    assert result.finalist

    page = rebuilt(history, verdict="unchanged", prompt=result.seed_prompt, test_reused=True)
    assert "New prompt" not in words(page)
    assert "test split used before" in words(page, "summary")
    assert re.search(r"The prompt to keep .* 1 message\. .* would have changed", words(page))


def test_a_seed_that_nothing_beat_is_not_compared_with_itself(world, optimize):
    page = page_of(optimize(world, 60, settings={"stages": []}))

    assert "no candidate beat it" in words(page, "summary")
    assert "interval" not in words(page)
    assert "Fixed" not in words(page)


def test_what_a_model_wrote_or_labelled_is_marked(world, tmp_path):
    keys = MODELS | {"prompt": PROMPT, "progress": False, "settings": {"stages": ["framing"]}}
    invented = burnish.optimize(run=tmp_path / "invented", **keys)
    tickets = [{"ticket": ticket} for ticket, _ in world.rows(60)]
    labelled = burnish.optimize(run=tmp_path / "labelled", examples=tickets, **keys)

    assert invented.verdict == "unmeasured"
    assert "model-written data" in words(page_of(invented), "summary")
    assert all(note in words(page_of(invented), "summary") for note in invented.notes)
    assert "model-labelled answers" in words(page_of(labelled), "summary")
    assert "Model-labelled answer" in words(page_of(labelled), "examples")


def test_too_many_classes_for_a_matrix_are_listed_by_their_confusions(world, optimize):
    history = burnish.inspect(optimize(world, 60, settings={"stages": []}).run)
    before = history.state.result.before
    confusion = {f"class {at}": {f"class {at}": 50, "other": at + 1} for at in range(40)}

    page = rebuilt(history, before=before.but(errors=before.errors.but(confusion=confusion)))
    assert "Rows class 39 other 40 class 38 other 39" in words(page, "errors")


@pytest.mark.parametrize(
    ("cost", "written"),
    [(None, "unknown"), (0, "$0"), (0.000042, "$0.000042"), (0.5, "$0.50"), (1234.5, "$1,234.50")],
)
def test_costs(cost, written):
    assert dollars(cost) == written


def test_the_diff_marks_only_the_words_that_changed():
    changes = word_changes("Name the queue.\n\n{x}", "Name the best queue. Be brief.\n\n{x}")
    assert [each for each in changes if each.kind != "kept"] == [
        ("added", " best"),
        ("added", " Be brief."),
    ]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("ab \t\r\n", max_size=40), st.text("ab \t\r\n", max_size=40))
def test_the_diff_holds_both_prompts_exactly(old, new):
    changes = word_changes(old, new)
    assert "".join(text for kind, text in changes if kind != "added") == old
    assert "".join(text for kind, text in changes if kind != "removed") == new
