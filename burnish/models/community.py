"""Chat models that only langchain-community has, named as `community:ClassName:name`."""

import warnings

from langchain_core.language_models import BaseChatModel

from burnish.state.errors import InputError
from burnish.state.value import suggest


def load_community(class_name: str, name: str | None = None) -> BaseChatModel:
    try:
        with warnings.catch_warnings(action="ignore"):
            from langchain_community import chat_models
    except ImportError:
        raise InputError("community: models need the extra. Install burnish[community].") from None
    if class_name not in chat_models.__all__:
        hint = suggest(class_name, chat_models.__all__)
        raise InputError(f"langchain-community has no chat model '{class_name}'. {hint}")
    kind = getattr(chat_models, class_name)
    field = next((each for each in ("model", "model_name") if each in kind.model_fields), None)
    alias = field and (kind.model_fields[field].alias or field)
    model: BaseChatModel = kind(**({alias: name} if alias and name else {}))
    return model
