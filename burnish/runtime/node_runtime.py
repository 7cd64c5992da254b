"""Everything that a node works with during one step."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from langgraph.store.base import BaseStore

from burnish.models.gateway import Gateway
from burnish.programs.program import Program
from burnish.prompts.briefing import Briefing, without_inputs
from burnish.prompts.examples import solve
from burnish.recipes.selectors import selector_for
from burnish.runtime.answer_format import AnswerFormat
from burnish.runtime.budget import Budget
from burnish.runtime.costs import row_cost
from burnish.runtime.evaluator import Evaluator
from burnish.runtime.guards import Guards
from burnish.runtime.optimizer import Optimizer
from burnish.runtime.pinned import PinnedChecks
from burnish.runtime.proposals import Draft, admit
from burnish.runtime.record import Record
from burnish.runtime.reference import Reference
from burnish.runtime.traces import describe_schemas, writes_the_answer
from burnish.runtime.typed_calls import TypedCalls
from burnish.scoring.metrics import Metric
from burnish.selection.objective import Objective
from burnish.state.candidate import Candidate
from burnish.state.example import Example, RowId
from burnish.state.search import Search, Update
from burnish.state.usage import Limits, Usage


class NodeRuntime:
    def __init__(
        self,
        state: Search,
        store: BaseStore,
        record: Record,
        gateway: Gateway,
        program: Program,
        metric: Metric | None,
    ) -> None:
        self._state = state
        self.store = store
        self.record = record
        self.gateway = gateway
        self.pool = record.rows_by_id(state.pool)
        self.results = record.results(state.results)
        self.selector = selector_for(state.recipe)
        self.skipped = Counter(state.skipped)
        calls = TypedCalls(gateway, self.skipped, set(state.skipped_requests))
        self.evaluator = Evaluator(state.setup, program, metric, calls, self.pool, self.results)
        cases = record.rows(state.setup.pinned) if state.setup.pinned else ()
        checked = record.results(state.pinned_results)
        self.pinned = PinnedChecks(state, cases, checked, self.evaluator)
        self._answer_format: AnswerFormat | None = None
        self._results_before = len(self.results.entries)
        # Even a wrong estimate then cannot spend what the final test needs.
        reserve = self.budget.test_reserve(self.finalist_cost(state.best))
        gateway.ledger.cap = state.setup.cap.less(reserve)

    @property
    def optimizer(self) -> Optimizer:
        # Not kept: that would be a cycle, and the step's ledger would hold its share for longer.
        return Optimizer(self.evaluator.calls, str(self._state.moves), self.allowance)

    @property
    def budget(self) -> Budget:
        state = self._state
        spent, wasted = state.spent + self.gateway.spent, self.gateway.ledger.account.wasted
        return Budget(state.setup, self.row_cost(state.baseline), spent, wasted)

    @cached_property
    def guards(self) -> Guards:
        setup, baseline = self._state.setup, self._state.baseline.prompts
        rows = [*self.pool.values(), *self.pinned.cases.values()]
        return Guards(baseline, setup.recipe, setup.locked, rows, setup.labels or ())

    @cached_property
    def reference(self) -> Reference | None:
        has_one = "reference" in self._state.setup.endpoints
        return Reference(self._state.baseline.prompts, self.evaluator) if has_one else None

    @cached_property
    def searched_earlier(self) -> frozenset[RowId]:
        """The rows that the runs before this one searched on."""
        key = self._state.setup.earlier_searched
        return frozenset(self.record.rows_by_id(key)) if key else frozenset()

    @property
    def answer_format(self) -> AnswerFormat:
        baseline = self._state.baseline
        replies = self.results.of(baseline.id)
        if self._answer_format is None or len(self._answer_format.replies) != len(replies):
            self._answer_format = AnswerFormat(baseline.prompt.editable_text, [*replies.values()])
        return self._answer_format

    @property
    def has_inner_prompts(self) -> bool:
        """Whether some prompt of an app writes something other than the answer that is graded."""
        return not writes_the_answer(self._state, self.results)

    @property
    def objective(self) -> Objective:
        metric = self._state.setup.metric
        if metric == "tool_calls":  # Whether to make a call is the answer, and not its format.
            return Objective(metric, self.pool)
        has_classes = bool(self._state.setup.labels)
        return Objective(metric, self.pool, self.answer_format.objection, has_classes)

    @property
    def edit_that_broke_the_format(self) -> Candidate | None:
        """The best of the latest edits that would have won, but for the form of its replies."""
        state = self._state
        ahead = [
            each
            for each in state.latest_edits
            if each.parent == state.best_id
            and (each.gain or 0) > 0
            and self.objective.objection(self.results.of(each.id).values())
        ]
        return max(ahead, key=lambda each: each.gain or 0, default=None)

    def row_cost(self, candidate: Candidate) -> Usage:
        return row_cost(candidate, self._state, self.results)

    def longer_row(self, candidate: Candidate, tokens: float) -> Usage:
        """The cost of a row under a candidate, if that were longer by so many tokens."""
        growth = self._state.setup.endpoints["model"].usage(tokens, 0).but(calls=0)
        return self.row_cost(candidate) + growth

    def finalist_cost(self, *candidates: Candidate) -> Usage | None:
        """The cost of a row under the dearest of these, or None if there is only the baseline."""
        costs = [self.row_cost(each) for each in candidates if each.id]
        return max(costs, key=lambda cost: cost.tokens, default=None)

    def allowance(self, *challengers: Candidate) -> Limits:
        """What the search may still spend, if the best or any of these may go on to the test."""
        return self.budget.for_search(self.finalist_cost(self._state.best, *challengers))

    def release_test_reserve(self) -> None:
        self.gateway.ledger.cap = self._state.setup.cap

    def open_rows(self, candidate: Candidate) -> list[Example]:
        """The rows of the pool that a candidate may be scored on."""
        return [row for key, row in self.pool.items() if key not in candidate.learned_from]

    def briefing(self, candidate: Candidate) -> Briefing:
        setup, results = self._state.setup, self.results.of(candidate.id).values()
        return Briefing(
            task=setup.description,
            prompts=candidate.prompts,
            schemas=describe_schemas(results, self.gateway.ledger.journal),
            locked=setup.locked,
            rubric=setup.rubric,
            reply_limit=setup.endpoints["model"].options.max_tokens,
            failing_pinned=self.pinned.describe_failing(candidate),
            broken_pinned=self.pinned.describe_broken(),
        )

    def label(self, rows: Sequence[Example]) -> list[Example]:
        """The rows that today's model or else the optimizer could answer, with its answers."""
        if self.reference:
            return self.reference.label(rows, list(self.pool.values()))
        state = self._state
        instruction = f"{state.setup.description}\n\n{without_inputs(state.baseline.prompt)}"
        return self.optimizer.label(instruction.strip(), rows, list(self.pool.values()))

    def disputed(self, instruction: str, rows: Sequence[Example]) -> list[Example]:
        """The model-written rows for which an independent solve reaches another answer."""
        reply = self.optimizer.ask(solve(instruction, rows)) if rows else None
        if not reply:
            return []
        confirmed = self.evaluator.agreeing(rows, [each.answer for each in reply.answers])
        return [row for row in rows if row not in confirmed]

    def propose(self, drafts: Iterable[Draft]) -> Update:
        """The update that puts these drafts up for scoring."""
        state = self._state
        return {"candidates": state.with_changed(*admit(state, self.guards, drafts))}

    def recorded(self, update: Update) -> Update:
        """Save the step's new results, and add them and its spending to the node's update."""
        state = self._state
        self.gateway.ledger.record(self.budget.spent)
        notes = dict.fromkeys([*update.get("notes", state.notes), *self.gateway.notes])
        update = update | {"spent": self.budget.spent, "skipped": self.skipped, "notes": [*notes]}
        update["skipped_requests"] = sorted(self.evaluator.calls.counted)
        if entries := self.results.entries[self._results_before :]:
            scored = {entry.candidate for entry in entries if entry.result}
            candidates = [
                self._with_score(each) if each.id in scored else each
                for each in update.get("candidates", state.candidates)
            ]
            results = [*state.results, self.record.save_results(entries)]
            update |= {"candidates": candidates, "results": results}
        if checks := self.pinned.new_entries:
            update["pinned_results"] = [*state.pinned_results, self.record.save_results(checks)]
        return update

    def _with_score(self, candidate: Candidate) -> Candidate:
        score = self.objective.score(self.results, candidate.id)
        return candidate.but(score=score, rows=len(self.results.of(candidate.id)))
