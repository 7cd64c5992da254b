"""Running the held-out rows, in stages, under the starting prompt and the finalist."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from burnish.runtime.node_runtime import NodeRuntime
from burnish.selection.final_test import settled_gain, stage_sizes
from burnish.selection.lost_classes import lost_classes, rows_to_check
from burnish.state.candidate import Prompts
from burnish.state.errors import ProviderError
from burnish.state.example import Example
from burnish.state.results import RowResult
from burnish.state.search import Search
from burnish.state.setup import ANSWERING

# With no finalist there is nothing to prove, and the test only reports a score.
ROWS_WITHOUT_A_FINALIST = 100


@dataclass
class TestResults:
    """The rows on which every prompt has a result, and each prompt's results."""

    planned: int
    unpaid: int
    """Held-out rows that the test needed, and the cap could not pay for."""
    dropped: int = 0
    rows: list[Example] = field(default_factory=list)
    by_prompt: list[list[RowResult]] = field(default_factory=list)

    @property
    def before(self) -> list[RowResult]:
        return self.by_prompt[0]

    @property
    def after(self) -> list[RowResult]:
        return self.by_prompt[1]

    @property
    def others(self) -> list[list[RowResult]]:
        return self.by_prompt[2:]


def run_final_test(state: Search, runtime: NodeRuntime, others: Sequence[Prompts]) -> TestResults:
    """Test the baseline and the finalist. Any `others` join them, and prevent an early stop."""
    setup = state.setup
    runtime.release_test_reserve()
    wanted = _test_rows(state, runtime)
    rows = wanted[: runtime.budget.test_rows(runtime.finalist_cost(state.best))]
    prompts = [state.baseline.prompts, state.best.prompts, *others]
    test = TestResults(len(rows), len(wanted) - len(rows), by_prompt=[[] for _ in prompts])
    for start, end in pairwise([0, *stage_sizes(len(rows))]):
        _run_stage(test, rows[start:end], prompts, state, runtime)
        may_stop = end < len(rows) and test.rows and not others
        if may_stop and _is_clear(test, rows[end:], prompts, state, runtime):
            test.unpaid = 0
            break
    if rows and not test.rows and (causes := runtime.evaluator.empty_replies):
        name = " or ".join(each.name for role, each in setup.endpoints.items() if role in ANSWERING)
        raise ProviderError(f"{name} gave no reply that could be read. {max(causes)}".strip())
    return test


def _test_rows(state: Search, runtime: NodeRuntime) -> list[Example]:
    if not runtime.pool:
        return []
    # A synthetic example can match a test row by chance.
    shown = {each.key for prompt in state.best.prompts.values() for each in prompt.rows}
    rows = [row for row in runtime.record.rows(state.setup.test) if row.key not in shown]
    return rows if state.best_id or runtime.reference else rows[:ROWS_WITHOUT_A_FINALIST]


def _is_clear(
    test: TestResults,
    unscored: Sequence[Example],
    prompts: Sequence[Prompts],
    state: Search,
    runtime: NodeRuntime,
) -> bool:
    """Whether the test can stop early: the scores are settled, and no class has been lost."""
    gain = settled_gain(state.setup.metric, test.rows, test.before, test.after)
    if gain is None:
        return False
    if not state.setup.labels or gain < 0:
        return True
    # These rows are no fair sample, so they stay out of the scores.
    checked = replace(test, rows=[*test.rows], by_prompt=[[*each] for each in test.by_prompt])
    _run_stage(checked, rows_to_check(test.rows, test.after, unscored), prompts, state, runtime)
    return not lost_classes(checked.rows, checked.before, checked.after)


def _run_stage(
    test: TestResults,
    rows: Sequence[Example],
    prompts: Sequence[Prompts],
    state: Search,
    runtime: NodeRuntime,
) -> None:
    """Run some test rows. One that any prompt has no result on is dropped for all."""
    labelled = runtime.label(rows) if state.setup.answers_from == "model" else rows
    test.dropped += len(rows) - len(labelled)
    if runtime.reference:
        table = runtime.reference.run_paired(prompts[1:], labelled)
    else:
        table = runtime.evaluator.run_paired(prompts, labelled)
    for row, results in zip(labelled, table, strict=True):
        if results is None:
            test.dropped += 1
            continue
        test.rows.append(row)
        for column, result in zip(test.by_prompt, results, strict=True):
            column.append(result)
