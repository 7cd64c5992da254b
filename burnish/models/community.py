"""Chat models that only langchain-community has, named as `community:ClassName:name`."""

import warnings
from typing import Any

from langchain_core.language_models import BaseChatModel

from burnish.state.errors import InputError
from burnish.state.value import suggest

NAME_FIELDS = ("model", "model_name", "model_id", "model_path")


def load_community(class_name: str, name: str | None = None) -> BaseChatModel:
    """Keys and addresses come from the environment variables that the class itself reads."""
    kind = _find(class_name)
    if not name:
        return kind()
    for field in NAME_FIELDS:
        if declared := kind.model_fields.get(field):
            keys: dict[str, Any] = {declared.alias or field: name}
            return kind(**keys)
    raise InputError(f"{class_name} takes no model name. Write community:{class_name}.")


def _find(class_name: str) -> type[BaseChatModel]:
    try:
        # The package warns that it is being retired.
        with warnings.catch_warnings(action="ignore"):
            from langchain_community import chat_models
    except ImportError:
        raise InputError("community: models need the extra. Install burnish[community].") from None
    if class_name not in chat_models.__all__:
        hint = suggest(class_name, chat_models.__all__)
        raise InputError(f"langchain-community has no chat model '{class_name}'. {hint}")
    kind: type[BaseChatModel] = getattr(chat_models, class_name)
    return kind
