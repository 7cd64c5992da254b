"""The side-by-side benchmark, driven by its own commands against the simulated endpoint."""

import json
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import httpx
import pytest

from benchmarks import compare, record, report
from benchmarks.meter import Meter, ReplyCache, openai_server
from benchmarks.problem import GROUPS, Problem
from benchmarks.record import Record
from benchmarks.standings import arrange, profile, standings
from burnish.state.usage import Usage
from tests.world import World


@pytest.fixture
def bench(tmp_path):
    """Runs the command, and returns every record so far."""

    def run(*arguments):
        folders = ["--cache", tmp_path / "cache", "--results", tmp_path / "results"]
        compare.main([str(each) for each in (*arguments, *folders)])
        return record.read(next((tmp_path / "results").iterdir()))

    return run


@pytest.fixture
def on_world(bench, world, tmp_path):
    task = world.write_task(tmp_path, 40)
    return lambda *more: bench("--model", "openai:target", "--tasks", task, "--methods", *more)


def meter(world, folder, seed=0):
    return Meter(openai_server(world.url, "none", "optimizer"), ReplyCache(folder / "db"), seed)


def ask(endpoint, **options):
    request = {"model": "any", "messages": [{"role": "user", "content": "Write."}], **options}
    return httpx.post(f"{endpoint.url}/chat/completions", json=request)


def test_a_remembered_reply_is_counted_but_not_sent(world, tmp_path):
    with meter(world, tmp_path) as first, meter(world, tmp_path, seed=1) as second:
        ask(first, temperature=0, max_tokens=9)
        ask(second, temperature=0.0, max_completion_tokens=9, stream=False)
        assert first.usage == second.usage
        assert (len(world.requests), world.tokens) == (1, first.usage.tokens)
        ask(second, temperature=0, max_tokens=8)
        assert len(world.requests) == 2


def test_samples_are_fresh_within_a_run_and_replayed_under_its_seed(serve, tmp_path):
    world = serve(World())

    def samples(seed):
        with meter(world, tmp_path, seed) as endpoint:
            return [ask(endpoint, temperature=1).text for _ in range(2)]

    first = samples(0)
    assert samples(0) == first
    assert len({*first, *samples(1)}) == len(world.requests) == 4


def test_a_run_that_lost_calls_is_not_recorded_until_they_are_answered(on_world, world, tmp_path):
    world.fault = lambda number, body: (401, {"error": {"message": "Bad key."}}, {})
    with pytest.raises(SystemExit, match="Bad key"):
        on_world("seed")
    assert not (tmp_path / "results").exists()
    world.fault = None
    assert len(on_world("seed")[0].scores) == 20


def test_rows_stay_fixed_when_their_file_changes(world, tmp_path):
    task = str(world.write_task(tmp_path, 300))
    problem = Problem.frozen(task, tmp_path)
    World(seed=5).write_task(tmp_path)
    assert Problem.frozen(task, tmp_path) == problem
    assert len(problem.train) == len(problem.test) == 100
    assert len({row.key for row in problem.train + problem.test}) == 200


def test_baselines_cost_nothing_and_a_second_run_needs_no_model(on_world, world, tmp_path):
    runs = on_world("seed", "few-shot")
    assert [(run.method, run.draw, run.usage.calls) for run in runs] == [
        *[("few-shot", draw, 0) for draw in range(3)],
        ("seed", 0, 0),
    ]
    assert sorted(len(each["messages"]) for each in world.requests) == [1] * 20 + [13] * 60
    assert len({json.dumps(each["messages"][:-1]) for each in world.requests}) == 4
    assert on_world("seed", "few-shot") == on_world("seed", "--again") == runs
    assert len(world.requests) == 80
    assert "Ticket" not in (tmp_path / "results/openai-target.jsonl").read_text()


def test_a_search_is_metered_and_never_meets_the_test_rows(on_world, world, tmp_path):
    (run,) = on_world("auto,skip=framing+formula,max_calls=150")
    problem = Problem.frozen(str(tmp_path / "task.yaml"), tmp_path / "cache")
    search, scoring = world.requests[:-20], world.requests[-20:]
    assert 0 < len(search) <= run.usage.calls <= 150
    assert not any(row.text in json.dumps(search) for row in problem.test)
    assert all(row.text in json.dumps(scoring) for row in problem.test)


def test_a_method_can_be_given_five_rows(on_world, world):
    on_world("few-shot,rows=5")
    assert {len(each["messages"]) for each in world.requests} == {11}


@pytest.mark.parametrize(
    ("method", "hint"),
    [("mirpo", "'mipro'"), ("auto,skipp=format", "'skip'"), ("gepa,shots=3", "no option")],
)
def test_a_mistyped_method_stops_before_any_call(on_world, world, method, hint):
    with pytest.raises(SystemExit, match=hint):
        on_world("seed", method)
    assert not world.requests


def test_a_simulated_run_reports_true_accuracy_and_is_not_repeated(bench):
    arguments = "--simulated", "--latency", 0, "--seeds", 3, "--methods", "seed", "paper"
    paper, seed = bench(*arguments)
    assert seed.accuracy == pytest.approx(0.45, abs=0.002)
    assert paper.usage.calls > 0
    assert paper.seconds > 0 == seed.seconds
    assert bench(*arguments) == [paper, seed]


def scored(task, method, right):
    scores = (1,) * right + (0,) * (100 - right)
    usage = Usage(calls=right, input_tokens=1000 * right)
    return Record(
        task=task, method=method, seed=0, accuracy=right / 100, scores=scores, usage=usage
    )


RIGHT = {"seed": (50, 50, 50), "gepa": (70, 50, 60), "auto": (60, 80, 70), "mipro": (90,)}
RUNS = [
    scored(task, method, right)
    for method, rights in RIGHT.items()
    for task, right in zip(GROUPS["reporting"], rights, strict=False)
]


def test_standings_pair_the_rows_and_leave_out_unfinished_methods():
    seed, gepa, auto = standings(arrange(RUNS), GROUPS["reporting"])
    assert (auto.accuracy.value, auto.gain.value, auto.tokens) == pytest.approx((0.7, 0.2, 70_000))
    # Normal approximations: 300 even chances, and paired gains of 0.1, 0.3 and 0.2.
    assert seed.accuracy.high == pytest.approx(0.5 + 1.645 * (0.25 / 300) ** 0.5, abs=0.005)
    assert auto.gain.low == pytest.approx(0.2 - 1.645 * 0.0046**0.5 / 3, abs=0.005)
    assert profile([seed, gepa, auto], [0, 0.1, 0.2]) == {
        "seed": [0, 0, 2 / 3],
        "gepa": [1 / 3, 2 / 3, 2 / 3],
        "auto": [2 / 3, 1, 1],
    }


def test_runs_saved_at_once_all_reach_the_report(tmp_path, capsys):
    path = tmp_path / "model.jsonl"
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda run: record.save(run, path, tmp_path / "lock"), RUNS))
    report.main([str(path)])
    mean, ethos, *_ = capsys.readouterr().out.split("###")[1:]
    assert "| `auto` | 3 | 70.0 [" in mean
    assert "mipro" not in mean
    assert "| `mipro` | 1 | 90.0 [" in ethos


def test_the_charts_name_every_method(tmp_path):
    pytest.importorskip("matplotlib")
    path = tmp_path / "model.jsonl"
    path.write_text("\n".join(run.model_dump_json() for run in RUNS))
    report.main([str(path), "--charts", str(tmp_path)])
    for kind in ("tokens", "profile"):
        chart = ElementTree.parse(tmp_path / f"model-reporting-{kind}.svg").getroot()
        assert {"seed", "gepa", "auto"} <= set(chart.itertext())
