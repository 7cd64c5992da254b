"""Prompt formulas: the texts of their features, and the prompt that some features make."""

from collections.abc import Collection
from contextlib import suppress

from burnish.programs.edits import EditError, add_rule, instruction_of, with_query
from burnish.prompts import formula as wording
from burnish.prompts.briefing import without_inputs
from burnish.runtime.node_runtime import NodeRuntime
from burnish.state.example import RowId
from burnish.state.formula import FormulaStudy, FormulaTexts
from burnish.state.prompt import Prompt
from burnish.state.search import Search

ROWS_SHOWN = 3
_NO_TEXT = "the optimizer model wrote no usable text for it"
_NOT_ENGLISH = "it would add English to a prompt in another language"


def formula_texts(state: Search, runtime: NodeRuntime) -> tuple[FormulaTexts, list[RowId]]:
    """The user's own texts, then the optimizer's, then plain ones. Also the rows that it saw."""
    setup, baseline = state.setup, state.baseline.prompt
    given = setup.formula.model_dump(exclude_defaults=True)
    plain = {"base": instruction_of(baseline) or setup.description}
    if not baseline.is_english:
        return FormulaTexts.model_validate(plain | given), []
    plain["answers"] = wording.allowable_answers(setup.labels) if setup.labels else ""
    plain["format"] = wording.plain_format(setup.metric)
    if given.keys() >= wording.Placeholders.model_fields.keys():
        return FormulaTexts.model_validate(plain | given), []

    shown, instruction = list(runtime.pool.values())[-ROWS_SHOWN:], without_inputs(baseline)
    ask = wording.fill_placeholders(setup.description, instruction, list(setup.inputs), shown)
    reply = runtime.optimizer.ask(ask)
    usable = reply.usable() if reply else {}
    written = {name: runtime.guards.masked(text) for name, text in usable.items()}
    # Features are scored, but every formula stands on the base, so it must be about the task.
    if not wording.is_on_topic(written.get("base", ""), f"{setup.description} {instruction}"):
        written.pop("base", None)
    return FormulaTexts.model_validate(plain | written | given), [row.id for row in shown]


def features_left_out(state: Search, runtime: NodeRuntime, texts: FormulaTexts) -> dict[str, str]:
    """Each feature that cannot apply to this task, and why."""
    setup, baseline = state.setup, state.baseline.prompt
    left_out = {name: _NO_TEXT for name in ("action", "competencies") if not getattr(texts, name)}
    if not texts.answers:
        left_out["answers"] = "the answers are free text, so none can be listed"
    has_own_format = setup.answer_format or runtime.answer_format.wrapper != ("", "")
    if has_own_format and not setup.formula.format:
        left_out["format"] = "the prompt states its own answer format"
    try:
        with_query(baseline, list(setup.inputs), inline=True)
    except EditError:
        left_out["inline"] = "the prompt sets its inputs among text of its own"
    if not baseline.is_english:
        unwritten = [name for name in ("action", "answers", "format") if not getattr(texts, name)]
        left_out |= dict.fromkeys(["polite", "competencies", "inline", *unwritten], _NOT_ENGLISH)
    return left_out


def compose(state: Search, study: FormulaStudy, base: Prompt, features: Collection[str]) -> Prompt:
    """The base prompt with these features on."""
    on = [each for each in features if each not in study.left_out]
    prompt = base
    with suppress(EditError):
        if sentences := wording.sentences(study.texts, on):
            prompt = add_rule(prompt, " ".join(sentences))
        if "inline" in on:
            prompt = with_query(prompt, list(state.setup.inputs), inline=True)
    return prompt
