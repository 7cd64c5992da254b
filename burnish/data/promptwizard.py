"""PromptWizard's promptopt_config.yaml, as a task for the `paper` recipe."""

import os
from collections.abc import Mapping
from typing import Any

from burnish.state.errors import InputError
from burnish.state.task import Task

SETTINGS = {
    "mutate_refine_iterations": "refine_rounds",
    "mutation_rounds": "mutate_rounds",
    "style_variation": "style_variations",
    "refine_instruction": "refine_instruction",
    "refine_task_eg_iterations": "sequential_rounds",
    "questions_batch_size": "batch_size",
    "min_correct_count": "min_correct_batches",
    "max_eval_batches": "max_batches",
    "top_n": "top_n",
    "seen_set_size": "train_size",
    "few_shot_count": "few_shot_count",
    "num_train_examples": "synthetic_count",
    "generate_reasoning": "generate_reasoning",
    "generate_expert_identity": "generate_persona",
    "generate_intent_keywords": "generate_intent",
}
_TEXTS = ("task_description", "base_instruction")
_NO_EFFECT = ("prompt_technique_name", "unique_model_id")


def is_promptwizard(keys: Mapping[str, Any]) -> bool:
    return "prompt_technique_name" in keys or all(key in keys for key in _TEXTS)


def translate(config: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The task's keys, and notes. Burnish's own keys may stand in the file too, and prevail."""
    theirs = [*SETTINGS, *_TEXTS, *_NO_EFFECT]
    own = {key: value for key, value in config.items() if key in Task.model_fields}
    idle = [key for key in config if key in _NO_EFFECT or key not in (*theirs, *own)]
    description, instruction = (str(config.get(key) or "").strip() for key in _TEXTS)
    keys: dict[str, Any] = {
        "description": description,
        "prompt": "\n".join(filter(None, [description, instruction])),
        "inputs": ["question"],
        "answer": "final_answer",
        "reasoning": "answer?",
        "recipe": "paper",
    }
    if model := _model_in_environment():
        keys["model"] = model
    settings = {ours: config[key] for key, ours in SETTINGS.items() if key in config}
    if settings.get("synthetic_count") == 0:
        del settings["synthetic_count"]
        idle.append("num_train_examples")
    if not isinstance(own.setdefault("settings", {}), dict):
        raise InputError("'settings' must be names with their values.")
    notes = [f"These PromptWizard keys have no effect here: {', '.join(idle)}."] if idle else []
    return keys | own | {"settings": settings | own["settings"]}, notes


def _model_in_environment() -> str | None:
    openai = os.environ.get("OPENAI_MODEL_NAME")
    azure = os.environ.get("AZURE_OPENAI_DEPLOYMENT_NAME")
    # PromptWizard chooses its provider with this switch, even when both are filled in.
    if switch := os.environ.get("USE_OPENAI_API_KEY"):
        on_azure = switch.strip().lower() != "true"
    else:
        on_azure = bool(azure and (os.environ.get("AZURE_OPENAI_ENDPOINT") or not openai))
    provider, name = ("azure_openai", azure) if on_azure else ("openai", openai)
    return f"{provider}:{name}" if name else None
