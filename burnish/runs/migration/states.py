"""Old states as new ones. Their rows and results move out, into the run's record."""

from functools import lru_cache
from statistics import fmean

from burnish.models.specs import describe
from burnish.recipes.catalog import recipe_for
from burnish.runs.migration.position import begins_move, position
from burnish.runs.migration.prompts import Old, convert_prompt
from burnish.runtime.costs import guess_costs, production_cost
from burnish.runtime.record import Record
from burnish.state.candidate import ONLY_PROMPT, Candidate
from burnish.state.endpoint import Endpoint
from burnish.state.example import Example, RowId
from burnish.state.formula import FormulaStudy
from burnish.state.result import Result
from burnish.state.results import Entry, RowResult
from burnish.state.search import Cause, Feedback, Search
from burnish.state.setup import Costs, Role, Setup
from burnish.state.task import Task
from burnish.state.usage import Usage

_SAME_IN_SETUP = (
    *("run_id", "description", "inputs", "answer", "usable_rows", "answers_from", "labels"),
    *("metric", "rubric", "keep", "formula", "concurrency", "recipe_name", "seed"),
    *("review", "estimate", "dev_size", "test_reused", "notes"),
)
_SAME_IN_CANDIDATE = ("origin", "critique", "status", "objection", "gain", "tokens_spent")
_SAME_IN_STATE = ("node", "objections", "problem", "spent", "skipped", "notes")
_RECOMMENDATIONS = {"improved": "ship", "unchanged": "keep"}
_FEW_SHOT = "few-shot: "


class StateConverter:
    """Converts the steps of one run, in order."""

    def __init__(self, record: Record, task: Old) -> None:
        self._record = record
        self._task = task
        self._rows: Old = {}
        self._pool: list[Example] = []
        self._pool_key = self._test_key = ""
        self._marks: dict[tuple[int, int], Old] = {}
        self._results: list[str] = []
        self._moves = 0
        self._candidates: list[Candidate] = []
        self._study: FormulaStudy | None = None

    def convert(self, old: Old) -> Search:
        if old["rows"] != self._rows:
            self._save_rows(old["rows"])
        self._save_results(old)
        self._moves = max(self._moves + begins_move(old), old["moves"])
        setup = self._setup(old)
        state = Search(
            **{key: old[key] for key in _SAME_IN_STATE},
            **position(old, setup.recipe),
            setup=setup,
            pool=self._pool_key,
            results=self._results,
            candidates=[],
            best_id=old["leader"],
            moves=self._moves,
            feedback=[self._feedback(each) for each in old["feedback"]],
            result=_result(old["result"], setup) if old.get("result") else None,
        )
        for each in old["candidates"]:
            state = state.but(candidates=[*state.candidates, self._candidate(each, state)])
        self._candidates = state.candidates
        return self._with_study(state, old)

    def _save_rows(self, rows: Old) -> None:
        self._rows = rows
        self._pool = [Example.model_validate(each) for each in rows["pool"]]
        self._pool_key = self._record.save_rows(self._pool)
        self._test_key = self._record.save_rows([*map(Example.model_validate, rows["test"])])

    def _save_results(self, old: Old) -> None:
        marks = {
            (each["id"], int(row)): mark
            for each in old["candidates"]
            for row, mark in each["marks"].items()
        }
        # Batch scoring replaced a candidate's marks, whereas new results are only ever added to.
        if any(marks.get(key) != mark for key, mark in self._marks.items()):
            self._marks, self._results = {}, []
        costs = [
            Usage.model_validate(each["usage"]) * (1 / max(1, len(each["marks"])))
            for each in old["candidates"]
        ]
        entries = [
            Entry(candidate, self._pool[row].id, RowResult(**mark, usage=costs[candidate]))
            for (candidate, row), mark in marks.items()
            if (candidate, row) not in self._marks
        ]
        if entries:
            self._results = [*self._results, self._record.save_results(entries)]
        self._marks = marks

    def _setup(self, old: Old) -> Setup:
        stored = old["setup"]
        task = Task(recipe=stored["recipe_name"], settings=self._task.get("settings", {}))
        setup = Setup(
            **{key: stored[key] for key in _SAME_IN_SETUP},
            endpoints={
                role: _endpoint(role, Endpoint.model_validate(each))
                for role, each in stored["endpoints"].items()
            },
            answer_format=self._task.get("answer_format", ""),
            recipe=recipe_for(task, stored["metric"]),
            cap=stored["budget"]["cap"],
            own_cap=stored["budget"]["chosen"],
            costs=Costs(
                row=stored["seed_row"],
                example_tokens=0,
                optimizer=stored["optimizer_call"],
                labelling=stored["labelling_row"],
            ),
            pool_size=len(self._pool),
            test=self._test_key,
            test_size=len(self._rows["test"]),
        )
        guess = guess_costs({}, self._pool, setup.endpoints, has_labels=True, needs_labelling=False)
        return setup.but(costs=setup.costs.but(example_tokens=guess.example_tokens))

    def _feedback(self, old: Old) -> Feedback:
        rows = tuple(self._pool[row].id for row in old["mistakes"])
        cause = Cause(text=old["text"], prompt=ONLY_PROMPT, rows=rows)
        return Feedback(parent=old["parent"], causes=(cause,), rows=rows)

    def _candidate(self, old: Old, state: Search) -> Candidate:
        is_known = old["id"] < len(self._candidates)
        candidate = self._candidates[old["id"]] if is_known else self._new_candidate(old, state)
        scores = [mark["score"] for mark in old["marks"].values()]
        same = {key: old[key] for key in _SAME_IN_CANDIDATE}
        return candidate.but(**same, score=fmean(scores) if scores else None, rows=len(scores))

    def _new_candidate(self, old: Old, state: Search) -> Candidate:
        prompt = convert_prompt(old["prompt"])
        if old["parent"] is None:
            return Candidate(id=old["id"], prompts={ONLY_PROMPT: prompt})
        learned_from: set[RowId] = {each.id for each in prompt.examples if not each.synthetic}
        learned_from |= state.candidates[old["parent"]].learned_from
        for feedback in state.feedback:
            if feedback.text == old["critique"]:
                learned_from.update(feedback.rows)
        is_of_this_move = state.move and state.move.stage == old["stage"]
        origin = old["origin"]
        return Candidate(
            id=old["id"],
            prompts={ONLY_PROMPT: prompt},
            parent=old["parent"],
            learned_from=frozenset(learned_from),
            stage=old["stage"],
            proposer=state.move.proposer if state.move and is_of_this_move else "",
            move=state.moves,
            group=origin.removeprefix(_FEW_SHOT) if origin.startswith(_FEW_SHOT) else "",
        )

    def _with_study(self, state: Search, old: Old) -> Search:
        """Steps that were several nodes are now one, so a study waits at the start of its step."""
        study = FormulaStudy.model_validate(old["study"]) if old["study"] else None
        if state.again and old["node"] == "add_feature":
            study = self._study or study
        if study and state.stage != "formula":
            study = study.but(trying={})
        if study and old["node"] == "score_shots":
            draws = [state.candidates[at] for each in study.shots for at in each.candidates]
            waiting = [
                each.but(status="approved") for each in draws if each.status == "passed over"
            ]
            state = state.but(candidates=state.with_changed(*waiting))
        self._study = study
        return state.but(study=study)


@lru_cache(8)
def _endpoint(role: Role, old: Endpoint) -> Endpoint:
    """An output limit that the user did not set can now be raised."""
    if old.supplied:
        return old
    new = describe(old.name, role, old.options, old.price)
    highest = new.highest_limit and max(new.highest_limit, old.output_limit)
    return new.but(output_limit=old.output_limit, highest_limit=highest, price=old.price)


def _result(old: Old, setup: Setup) -> Result:
    returned = convert_prompt(old["prompt"])
    same = {key: each for key, each in old.items() if key not in ("prompt", "seed_prompt")}
    undecided = "test_more" if old["finalist"] else "keep"
    return Result.model_validate(
        same
        | {
            "returned": {ONLY_PROMPT: returned},
            "baseline": {ONLY_PROMPT: convert_prompt(old["seed_prompt"])},
            "recommendation": _RECOMMENDATIONS.get(old["verdict"], undecided),
            "rows_shown": len({each.key for each in returned.examples if not each.synthetic}),
            "cost_ratio": _cost_ratio(old, setup),
        }
    )


def _cost_ratio(old: Old, setup: Setup) -> float | None:
    if not old["before"]:
        return None
    before, after = (
        production_cost({}, Usage(**old[side]["per_thousand"]), setup.endpoints["model"])
        for side in ("before", "after")
    )
    return after / before
