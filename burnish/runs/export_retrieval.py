"""A prompt that retrieves its examples, as a pool and a module that run without Burnish."""

from inspect import getsource
from typing import Any

from burnish.state.embeddings import name_in
from burnish.state.nearest import bm25_ranker, embedding_ranker, text_of, tokenize
from burnish.state.prompt import Prompt
from burnish.state.retrieval import RETRIEVED, Retrieval
from burnish.state.template import Message

_MODULE = '''\
"""A prompt that shows the {count} examples in pool.json that are nearest to each input."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_core.runnables import Runnable, RunnablePassthrough

TEMPLATE = ChatPromptTemplate(
    [
{messages}
    ],
    template_format={template_format!r},
){partials}
POOL = json.loads(Path(__file__).with_name("pool.json").read_text(encoding="utf-8"))


def load_prompt({parameter}) -> Runnable:
    """Index the pool, and return a runnable from the inputs to the messages."""{remark}
    rank = {ranker}([row["text"] for row in POOL]{argument})

    def retrieve(inputs: dict) -> list[dict]:
        query = text_of([inputs.get(name, "") for name in {variables!r}])
        nearest_last = rank(query)[:{count}][::-1]
        return [message for at in nearest_last for message in POOL[at]["messages"]]

    return RunnablePassthrough.assign({retrieved}=retrieve) | TEMPLATE


{functions}'''


def pool_entries(prompt: Prompt, retrieval: Retrieval) -> list[dict[str, Any]]:
    """Each example as the text that is searched, and the messages that show it."""
    shown = prompt.pool_turns(range(len(retrieval.pool)))
    return [
        {"text": text, "messages": [turn.as_dict() for turn in turns]}
        for text, turns in zip(retrieval.texts, shown, strict=True)
    ]


def retrieval_module(prompt: Prompt, retrieval: Retrieval) -> str:
    """Python source that ranks the pool with the very functions that the search used."""
    embeddings = name_in(retrieval.embeddings)
    functions = [text_of, embedding_ranker] if embeddings else [text_of, tokenize, bm25_ranker]
    partials = {
        name: value for name, value in prompt.partials.items() if name not in prompt.live_partials
    }
    return _MODULE.format(
        count=retrieval.count,
        messages="\n".join(f"        {_literal(each, prompt)}," for each in prompt.messages),
        template_format=prompt.template_format,
        partials=f".partial(**{partials!r})" if partials else "",
        parameter="embeddings: Any" if embeddings else "",
        remark=f"\n    # It was scored with {embeddings!r}." if embeddings else "",
        ranker=functions[-1].__name__,
        argument=", embeddings" if embeddings else "",
        variables=list(retrieval.variables),
        retrieved=RETRIEVED,
        functions="\n\n".join(map(getsource, functions)),  # type: ignore[arg-type]
    )


def _literal(message: Message, prompt: Prompt) -> str:
    """Python source for one message of a template."""
    if message.role == "placeholder":
        optional = "" if message.required else ", optional=True"
        most = f", n_messages={message.max_turns}" if message.max_turns else ""
        return f"MessagesPlaceholder({message.variable!r}{optional}{most})"
    if message.is_tool_use:
        return f"*MessagesPlaceholder('turn').format_messages(turn=[{message.as_dict()!r}])"
    pair = repr((message.role, message.content))
    if message.syntax in (None, prompt.template_format):
        return pair
    return f"*ChatPromptTemplate([{pair}], template_format={message.syntax!r}).messages"
