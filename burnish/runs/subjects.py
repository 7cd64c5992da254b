"""A prompt set on a model, bound to the data and ready to be scored outside a search."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from langgraph.store.memory import InMemoryStore

from burnish.data.dataset import Dataset
from burnish.data.prompt_objects import read_prompt
from burnish.data.task_file import make_task
from burnish.models.gateway import Gateway
from burnish.models.ledger import Ledger
from burnish.runs.sources import Source, default_keys
from burnish.runtime.context import Context
from burnish.runtime.endpoints import choose_endpoints
from burnish.runtime.evaluator import Evaluator
from burnish.runtime.grading import choose_grading, metric_for, stated_metric
from burnish.runtime.initial_setup import initial_setup
from burnish.runtime.sessions import Session, program_for
from burnish.runtime.target import Target, load_target
from burnish.runtime.typed_calls import TypedCalls
from burnish.state.candidate import Prompts
from burnish.state.embeddings import supply
from burnish.state.errors import InputError
from burnish.state.example import Example
from burnish.state.results import Results
from burnish.state.setup import Setup
from burnish.state.task import Task
from burnish.state.value import suggest


@dataclass(frozen=True)
class Subject:
    source: Source
    prompts: Prompts
    dataset: Dataset
    setup: Setup
    context: Context

    def row(self, place: int) -> Example:
        return self.dataset.example(self.dataset.rows[place])

    def runs_like(self, other: Subject) -> bool:
        """Whether the two differ in nothing but their prompts."""
        return (
            self.setup.endpoints == other.setup.endpoints
            and self.context.model is other.context.model
            and self.setup.app == other.setup.app
            and self.prompts.keys() == other.prompts.keys()
            and self.dataset.inputs == other.dataset.inputs
        )

    def graded_like(self, other: Subject) -> Subject:
        """With the other's metric, classes and judge."""
        setup, context = other.setup, other.context
        endpoints = setup.endpoints | {"model": self.setup.endpoints["model"]}
        return replace(
            self,
            setup=self.setup.but(metric=setup.metric, labels=setup.labels, endpoints=endpoints),
            context=self.context.but(judge=context.judge or context.optimizer or context.model),
        )

    def evaluator(self, on_call: Callable[[], None]) -> Evaluator:
        """A new evaluator, with a ledger of its own. Raises InputError if a key is missing."""
        setup, session = self.setup, Session()
        clients = {role: session.client(setup, role, self.context) for role in setup.endpoints}
        ledger = Ledger(InMemoryStore(), setup.run_id, setup.cap)
        gateway = Gateway(setup.endpoints, clients.__getitem__, ledger, on_call)
        program, metric = program_for(setup, self.context), metric_for(setup, self.context)
        return Evaluator(setup, program, metric, TypedCalls(gateway, Counter()), {}, Results())


def load_subject(
    source: Source, sources: Sequence[Source], keys: Mapping[str, Any], context: Context
) -> Subject:
    """Bind one of the sources to the data that `keys` name. Calls no model."""
    defaults = default_keys(source, sources, keys)
    if context.model or keys.get("model", defaults.get("model")) != defaults.get("model"):
        defaults.pop("price", None)
    task = make_task(defaults | dict(keys) | _app_prompts(source, keys))
    task = task.but(metric=stated_metric(task, context))
    target = load_target(task, context)
    if (retrieval := target.dataset.prompt.retrieval) and retrieval.embeddings:
        supply(retrieval.embeddings, context.embeddings)
    setup = _setup(task, context, target)
    # A small file may lack some of the classes that a run knew.
    if known := [label for each in sources for label in each.labels]:
        classes = {label.casefold(): label for label in (*known, *(setup.labels or ()))}
        setup = setup.but(labels=tuple(classes.values()))
    return Subject(source, target.prompts, target.dataset, setup, context)


def _app_prompts(source: Source, keys: Mapping[str, Any]) -> dict[str, Any]:
    """The source's prompts for an app, over any starting prompts that the keys give."""
    if not (own := source.prompt_keys.get("prompts")):
        return {}
    starting = keys.get("prompts")
    if not isinstance(starting, Mapping):
        return {"prompts": own}
    if unknown := sorted(own.keys() - starting.keys()):
        raise InputError(f"The app has no prompt '{unknown[0]}'. {suggest(unknown[0], starting)}")
    typed = {name: _typed_like(starting[name], each) for name, each in own.items()}
    return {"prompts": {**starting, **typed}}


def _typed_like(starting: Any, given: Any) -> Any:
    """A prompt from JSON, as a LangChain template again if its starting prompt is one."""
    if not hasattr(starting, "format_prompt"):
        return given
    template = read_prompt(starting)
    if template.form == "PromptTemplate" and isinstance(given, str):
        return template.but(source=(template.source[0].but(content=given),))
    if template.form == "ChatPromptTemplate" and isinstance(given, list):
        return template.but(source=read_prompt(given).source)
    return given


def _setup(task: Task, context: Context, target: Target) -> Setup:
    """The setup of a run that searches nothing and holds nothing out."""
    judged = task.metric == "judge"
    endpoints = choose_endpoints(task, context, judged=judged, searched=False)
    grading = choose_grading(task, context, target.dataset)
    if grading.answers_from in ("model", "synthesis"):
        raise InputError("To score a prompt, give --data with answers, or a rubric.")
    return initial_setup(task, target, grading, endpoints, searched=False)
