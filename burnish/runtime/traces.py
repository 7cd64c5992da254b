"""What an app's traces tell: the part that each prompt plays, and what its models were offered."""

from collections.abc import Iterable

from burnish.models.journal import Journal
from burnish.models.replies import without_thinking
from burnish.programs.attribution import prompts_used
from burnish.prompts.ask import clip
from burnish.state.candidate import Prompts
from burnish.state.results import Results, RowResult
from burnish.state.rollout import Step, marker
from burnish.state.search import Search

LONGEST_SCHEMAS = 12_000


def step_under(name: str, result: RowResult) -> Step | None:
    """The first step that had the prompt in its messages, and not just in a tool or a schema."""
    for step in result.steps:
        if any(marker(name) in message.content for message in step.messages):
            return step
    return None


def writes_the_answer(state: Search, results: Results) -> bool:
    """Whether there is one prompt and its reply is what is graded, as outside an app."""
    if state.setup.app is None:
        return True
    [name, *others] = state.baseline.prompts
    answered = [each for each in results.of(state.baseline.id).values() if not each.refused]
    return not others and all(_is_graded(name, each, state.setup.metric) for each in answered)


def _is_graded(name: str, result: RowResult, metric: str) -> bool:
    step = step_under(name, result)
    if step is None:
        return False
    return metric == "tool_calls" or without_thinking(step.reply.content) == result.reply


def traceable_prompts(results: Results) -> set[str]:
    return prompts_used(entry.result.steps for entry in results.entries if entry.result)


def notes_on_unused(prompts: Prompts, results: Iterable[RowResult]) -> list[str]:
    used = prompts_used(result.steps for result in results)
    return [
        f"No row sent the prompt '{name}' to a model, so nothing is known about it."
        for name in prompts
        if name not in used
    ]


def describe_schemas(results: Iterable[RowResult], journal: Journal) -> str:
    """The tools and the reply schema of each node that has any."""
    steps = [step for result in results for step in result.steps if step.schemas]
    keys = dict(sorted((step.node, step.schemas) for step in steps))
    found = journal.recall(list(keys.values())) if keys else {}
    return "\n".join(
        f"Step '{node}': {clip(found[key].text, LONGEST_SCHEMAS)}"
        for node, key in keys.items()
        if key in found
    )
