"""A LangChain template that retrieves its own examples."""

from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder

from burnish.state.retrieval import RETRIEVED
from burnish.state.template import Message, to_langchain_messages

Retrieve = Callable[[Mapping[str, Any]], list[Message]]


class RetrievedExamples(MessagesPlaceholder):
    """A placeholder that fills itself from the template's other variables."""

    retrieve: Retrieve

    def format_messages(self, **kwargs: Any) -> list[BaseMessage]:
        return to_langchain_messages(self.retrieve(kwargs))


def retrieving(template: ChatPromptTemplate, retrieve: Retrieve) -> ChatPromptTemplate:
    examples = RetrievedExamples(variable_name=RETRIEVED, optional=True, retrieve=retrieve)
    parts = [
        examples if getattr(part, "variable_name", "") == RETRIEVED else part
        for part in template.messages
    ]
    return ChatPromptTemplate(parts).partial(**template.partial_variables)
