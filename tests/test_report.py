"""What the report and the terminal's summary say, for every kind of run."""

import html
import io
import re
import shlex
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import burnish
from burnish.cli import app
from burnish.cli.screen import Screen
from burnish.cli.summary import show_summary
from burnish.report.diffs import word_changes
from burnish.report.figures import dollars, points
from burnish.report.page import render_report
from burnish.report.search import curve, findings, stage_totals, summaries
from tests import desk, long_prompt
from tests.conftest import MODELS
from tests.sample_runs import CAUSES, PROMPT, serving
from tests.world import World

INTERNAL_NAMES = re.compile(
    r"\b(refine|shots?|framing|mutation|finalist|seed prompt|illegal)\b", re.I
)


def page_of(run):
    return burnish.write_report(run).read_text(encoding="utf-8")


def result_of(run):
    return burnish.inspect(run).state.result.but(run=str(run))


def words(page, section=None):
    """The text of the page's body, or of one section."""
    opening = f'<section id="{section}">' if section else "<main"
    markup = page.split(opening)[1].split("</section>" if section else "</main>")[0]
    markup = re.sub(r"data-copy='[^']*'|</?(ins|del)>", "", markup).removeprefix(
        ' class="burnish">'
    )
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def sections(page):
    return re.findall(r'<section id="(\w+)">', page)


def rebuilt(run, **changes):
    """The report of a run whose result had been a little different."""
    history = burnish.inspect(run)
    state = history.state.but(result=history.state.result.but(**changes))
    return render_report(replace(history, state=state))


def in_terminal(result):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    show_summary(Screen(stream), result)
    return " ".join(stream.buffer.getvalue().decode().split())


def next_command(run):
    code = re.search(r"<code>(<span>burnish.*?)</code>", page_of(run))[1]
    return shlex.split(html.unescape(re.sub(r"</?span>", "", code)))


@pytest.mark.parametrize(
    ("kind", "phrases"),
    [
        ("improved", ["Yes. Ship the new prompt.", "Very sure", "times as much per request"]),
        ("mended", ["Fairly sure", "About the same", "holds none of your rows", "--format diff"]),
        ("unproven", ["Not yet. Test on more rows.", "Not sure", "found nothing better"]),
        ("cheaper", ["Yes. Ship", "% less per request", "passages dropped or reworded"]),
        ("cheaper_unproven", ["Not yet.", "A loss that matters is not ruled out"]),
        ("unchanged", ["No. Keep your prompt.", "The same as now", "burnish optimize --from"]),
        ("app", ["Yes. Ship the new prompts.", "--format context"]),
        ("moved", ["Yes. Move to openai:small.", "90% less", "Today, on openai:large"]),
    ],
)
def test_the_page_and_the_terminal_give_the_same_answers(samples, kind, phrases):
    run = getattr(samples, kind)
    page, result = page_of(run), result_of(run)
    questions = ["Should I ship it?", "How sure is that?", "What does it cost?"]

    for text in (words(page, "summary"), in_terminal(result)):
        assert [each for each in (result.summary, *questions, *phrases) if each not in text] == []
    assert not INTERNAL_NAMES.search(words(page) + in_terminal(result))


def test_the_summarys_figures_are_the_results(samples):
    page, result = page_of(samples.improved), result_of(samples.improved)
    summary, (low, high) = words(page, "summary"), result.gain_interval
    fixed = sum(pair.after.score > pair.before.score for pair in result.pairs)
    broken = sum(pair.after.score < pair.before.score for pair in result.pairs)

    assert sections(page) == ["summary", "prompt", "pinned", "examples", "search", "errors"]
    assert f"Starting prompt {result.seed_score:.1%} New prompt {result.score:.1%}" in summary
    assert f"between {points(low)} and {points(high)} points" in summary
    assert f"holds {result.rows_shown} of your rows" in summary
    assert re.search(f'<a href="#broken">{broken} examples? broke</a>', page)
    assert f"Broken {broken} Fixed {fixed}" in words(page, "examples")
    on_diagonal = sum(map(int, re.findall(r'class="hit"[^>]*>(\d+)', page)))
    assert on_diagonal == result.before.errors.right + result.after.errors.right


def test_weak_evidence_does_not_read_like_strong_evidence(samples):
    weak = words(rebuilt(samples.improved, p_value=0.035), "summary")
    strong = words(rebuilt(samples.improved, p_value=1e-12), "summary")
    reused = words(rebuilt(samples.improved, test_reused=True), "summary")

    assert "Fairly sure Luck alone would do this well about 1 time in 29 (p = 0.035)" in weak
    assert "Very sure Luck alone would do this well less than once in a million" in strong
    assert "Less sure than it looks" in reused


def test_a_dearer_prompt_reads_as_dearer_on_a_free_model(samples):
    result = result_of(samples.improved)
    free = {
        side: measured.but(per_thousand=measured.per_thousand.but(cost=0))
        for side, measured in (("before", result.before), ("after", result.after))
    }
    summary = words(rebuilt(samples.improved, cost_ratio=8.3, **free), "summary")

    assert "8.3 times as much" in summary
    assert "$" not in summary


@pytest.mark.parametrize("kind", ["unproven", "cheaper_unproven", "unfinished"])
def test_a_prompt_that_is_not_proven_is_not_dressed_as_a_winner(samples, kind):
    page = page_of(getattr(samples, kind))
    body = page.split("<main")[1]

    assert "best candidate" in words(page, "prompt")
    assert "new prompt" not in words(page).lower()
    assert "bn-ship" not in body and 'class="primary"' not in body
    assert "Stopped" in words(page, "summary")


@pytest.mark.parametrize("kind", ["unproven", "cheaper_unproven"])
def test_an_unproven_run_says_how_many_rows_would_settle_it(samples, kind):
    run = getattr(samples, kind)
    needed = result_of(run).examples_needed

    assert f"Compare the two on about {needed:,} new rows" in words(page_of(run), "summary")


def run_next_command(run, data, *options):
    line = [str(data) if word.endswith("_ROWS") else word for word in next_command(run)[1:]]
    return app.run([*line, *options])


def test_the_next_commands_work(samples, tmp_path, capsys):
    with serving(long_prompt.endpoint()):
        assert run_next_command(samples.unproven, long_prompt.ROWS, "--max-rows", "8") == 0
    assert "against A's" in capsys.readouterr().out

    with serving(World(repeatable=True)) as world:
        world.write_task(tmp_path, 50)
        options = ["--run", str(tmp_path / "again"), "--dry-run"]
        assert run_next_command(samples.unchanged, tmp_path / "tickets.csv", *options) == 0


def test_an_unfinished_run_says_why_it_stopped_and_how_to_carry_on(samples):
    page = page_of(samples.unfinished)

    assert sections(page) == ["summary", "prompt", "search"]
    assert "The run has not finished" in words(page, "summary")
    assert "out of credit" in words(page, "summary")
    assert next_command(samples.unfinished) == ["burnish", "resume", str(samples.unfinished)]


def test_the_search_tells_each_group_of_failures_its_rule_and_what_it_mended(samples):
    text = words(page_of(samples.mended), "search")

    assert re.search(rf"{CAUSES['gift card']} The edit 8\..*? Of (\d+) other.*? mended \1 ", text)
    assert re.search(rf"{CAUSES['marketplace']} .*?{long_prompt.MISSING} What it did Of \d", text)


def test_edits_that_name_no_group_are_told_together(samples):
    text = words(page_of(samples.unproven), "search")

    assert long_prompt.MISSING in text.split("Candidates")[0]
    assert "Counting all the edits of candidate 1" in text


def test_a_gain_agrees_with_the_rows_that_were_mended_and_broken(samples):
    history = burnish.inspect(samples.app)
    [finding], (start, winner, *_) = findings(history), summaries(history)

    # The failures that were held back stand for those that the optimizer was shown too.
    effect, right = finding.effect, start.candidate.score
    held_back = effect.mended + effect.unmended
    assert winner.gain == pytest.approx(
        (1 - right) * effect.mended / held_back - right * effect.broken / (winner.rows - held_back)
    )
    assert f"{points(winner.gain)} {winner.rows}" in words(page_of(samples.app), "search")


def test_inspect_prints_the_gains_that_the_report_shows(samples, capsys):
    listed = summaries(burnish.inspect(samples.app))
    app.run(["inspect", str(samples.app)])
    table = capsys.readouterr().out.partition("Candidates at step")[2]

    gains = [(each.candidate, points(each.gain)) for each in listed if each.gain is not None]
    assert any(points(candidate.gain) != gain for candidate, gain in gains)
    for candidate, gain in gains:
        assert re.search(rf"{candidate.rows} +{re.escape(gain)} +{candidate.status}", table)


def test_each_candidate_that_lost_has_a_reason(samples):
    state, page = burnish.inspect(samples.improved).state, page_of(samples.improved)
    kept = {each.id for each in (state.best, *state.ancestors(state.best))}
    lines = re.findall(r'id="candidate-(\d+)"(.*?)</summary>', page, re.S)
    explained = {int(number) for number, line in lines if re.search(r'"reason">\w', line)}

    assert explained >= set(range(len(state.candidates))) - kept != set()


def test_the_stages_account_for_the_search_and_the_chart_compares_like_with_like(samples):
    history = burnish.inspect(samples.improved)
    stages, drawn, results = stage_totals(history), curve(history), history.results
    bests = list(dict.fromkeys(step.best for step in history.steps))
    shared = set.intersection(*(set(results.of(each)) for each in bests))

    assert sum(stage.candidates for stage in stages) == len(history.state.candidates) - 1
    assert sum(stage.tokens for stage in stages) == drawn.tokens < history.usage.tokens
    assert drawn.rows == len(shared)
    assert [point.score for point in drawn.points] == pytest.approx(
        [sum(results.of(each)[row].score for row in shared) / len(shared) for each in bests]
    )


def test_partial_credit_is_not_counted_as_wrong(samples):
    page, pairs = page_of(samples.unproven), result_of(samples.unproven).pairs
    before, after = (
        sum(0 < getattr(p, side).score < 1 for p in pairs) for side in ("before", "after")
    )

    assert before
    assert f"Partly right {before} {after}" in words(page, "errors")
    assert "50.0% right" in words(page, "examples")
    assert "Wrong" not in words(page, "errors")


def test_a_cheaper_run_lists_what_was_removed(samples):
    listed = words(page_of(samples.cheaper), "prompt").split("The diff")[0]
    removed = result_of(samples.cheaper).removed

    assert removed
    assert all(" ".join(passage.split()) in listed for passage in removed)


def test_an_app_has_a_diff_for_each_prompt_and_a_trace_of_each_broken_row(samples):
    page, pairs = page_of(samples.app), result_of(samples.app).pairs
    broken = [pair for pair in pairs if pair.after.score < pair.before.score]
    traces = page.split('<details class="trace"')[1:]
    changes = words(page, "prompt")

    assert all(each in changes.split("The whole")[0] for each in desk.FAULTS["router_prompt"])
    assert "billing_prompt unchanged" in changes and "technical_prompt unchanged" in changes
    assert len(traces) == len(broken) > 0
    for pair, trace in zip(broken, traces, strict=True):
        nodes = re.findall(r"<b>(\w+)</b> <small>", trace.split("</article>")[0])
        assert nodes == [step.node for step in (*pair.before.steps, *pair.after.steps)]
        assert trace.split("</article>")[0].count("first difference") == 2


def test_a_prompt_that_retrieves_shows_its_pool(samples):
    page, result = page_of(samples.retrieving), result_of(samples.retrieving)
    pool, shown = result.prompt.retrieval.pool, words(page, "prompt")

    assert f"a pool of {len(pool)} of your rows" in words(page, "summary")
    assert "--format pool" in words(page, "summary")
    assert "{retrieved_examples}" in shown
    assert all(f"{each.text} {each.answer}" in shown for each in pool)


def test_pinned_cases_are_shown_with_their_replies(samples):
    page, [case] = page_of(samples.improved), result_of(samples.improved).pinned

    assert f"Pinned 1 {case.outcome}" in words(page, "summary")
    assert case.example.text in words(page, "pinned")
    assert f"New prompt right {case.after.reply}" in words(page, "pinned")
    unanswered = rebuilt(samples.improved, pinned=(case.but(before=None),))
    assert "Starting prompt no reply" in words(unanswered, "pinned")


def test_a_move_that_is_not_advised_or_not_priced(samples):
    changes = {"verdict": "unchanged", "recommendation": "keep", "cost_ratio": None}
    summary = words(rebuilt(samples.moved, **changes), "summary")

    assert "No. Stay on openai:large." in summary
    assert "What does it cost? Unknown" in summary
    assert "--reference-model openai:large" in summary


@pytest.mark.parametrize("format", [1, 2])
def test_runs_of_earlier_formats_get_todays_report(format, tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "stored" / f"format-{format}.zip") as archive:
        archive.extractall(tmp_path)
    finished, waiting = page_of(tmp_path / "finished"), page_of(tmp_path / "waiting")

    assert result_of(tmp_path / "finished").summary in words(finished, "summary")
    assert {"examples", "search", "formula"} <= set(sections(finished))
    assert "--approve" in words(waiting, "summary")
    assert not INTERNAL_NAMES.search(words(finished) + words(waiting))


def test_the_paper_recipe_shows_its_critiques(world, optimize):
    small = {"validate_examples": False, "refine_rounds": 1, "mutate_rounds": 1}
    run = optimize(world, 50, recipe="paper", settings=small).run
    page, history = page_of(run), burnish.inspect(run)

    critiques = [each.critique for each in history.state.candidates if each.critique]
    assert critiques
    assert all(" ".join(critique.split()) in words(page, "search") for critique in critiques)
    assert not INTERNAL_NAMES.search(words(page))


def test_the_formula_section_has_the_path_the_spread_and_the_baselines(samples):
    text, study = words(page_of(samples.formula), "formula"), result_of(samples.formula).formula

    assert study.path and study.shots
    for trial in study.path[0].trials:
        assert f"{trial.feature} {points(trial.effect)}" in text
    for design in study.shots:
        assert f"{design.mean:.1%} {100 * design.deviation:.1f}" in text
    assert f"Courteous polite {study.baselines[0].score:.1%}" in text


def test_no_test_row_is_shown_before_the_run_has_finished(world, optimize):
    waiting = optimize(world, 50, review="final", settings={"stages": ["examples"]})
    pages = [page_of(waiting.run)]
    assert "waiting for a review" in words(pages[0], "summary")
    assert "The proposal under review" in words(pages[0], "prompt")

    finished = burnish.resume(waiting.run, {"action": "approve"}, progress=False)
    steps = burnish.inspect(finished.run).steps[:-1]
    pages += [render_report(burnish.inspect(finished.run, step.step)) for step in steps]
    held_out = [pair.example.text for pair in finished.pairs]
    assert held_out
    assert all(text in page_of(finished.run) for text in held_out[:3])
    for page in pages:
        assert "has not finished" in words(page, "summary")
        assert not any(text in page for text in held_out)


def test_a_finalist_that_lost_is_not_offered_as_the_prompt(samples):
    baseline = result_of(samples.improved).baseline
    page = rebuilt(samples.improved, verdict="unchanged", recommendation="keep", returned=baseline)

    assert "New prompt" not in words(page)
    assert "would have changed" in words(page, "prompt")
    assert "data-copy=" not in page
    assert "with a higher cap: burnish optimize --from" in words(page, "summary")
    assert "--max-tokens" in words(page, "summary")


def test_a_prompt_that_nothing_beat_is_not_compared_with_itself(samples):
    text = words(page_of(samples.unchanged))

    assert "No candidate beat the starting prompt" in text
    assert not re.search("interval|Fixed|Best candidate", text)


def test_what_a_model_wrote_or_labelled_is_marked(world, tmp_path):
    keys = MODELS | {"prompt": PROMPT, "progress": False, "settings": {"stages": ["framing"]}}
    invented = burnish.optimize(run=tmp_path / "invented", **keys)
    tickets = [{"ticket": ticket} for ticket, _ in world.rows(30)]
    labelled = burnish.optimize(run=tmp_path / "labelled", examples=tickets, **keys)

    assert invented.verdict == "unmeasured"
    assert "model-written data" in words(page_of(invented.run), "summary")
    assert all(note in words(page_of(invented.run), "summary") for note in invented.notes)
    assert "model-labelled answers" in words(page_of(labelled.run), "summary")
    assert "Model-labelled answer" in words(page_of(labelled.run), "examples")


def test_too_many_classes_for_a_matrix_are_listed_by_their_confusions(samples):
    before = result_of(samples.unchanged).before
    confusion = {f"class {at}": {f"class {at}": 50, "other": at + 1} for at in range(40)}

    page = rebuilt(
        samples.unchanged, before=before.but(errors=before.errors.but(confusion=confusion))
    )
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
