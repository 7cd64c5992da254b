"""Texts, lists of messages and LangChain templates, as prompts."""

from collections.abc import Iterator, Mapping
from typing import Any

from burnish.data.objects import plain_value
from burnish.data.turns import content_text, role_of
from burnish.state.errors import InputError
from burnish.state.partials import keep
from burnish.state.prompt import Prompt
from burnish.state.template import Message, TemplateFormat


def read_prompt(given: Any) -> Prompt:
    """A text, a list of messages or a LangChain template as a prompt, with no table to bind to."""
    prompt = plain_prompt(given)
    if isinstance(prompt, str):
        return Prompt.of_text(prompt)
    if not prompt:
        raise InputError("'prompt': the list has no messages.")
    return prompt if isinstance(prompt, Prompt) else Prompt(source=tuple(prompt))


def plain_prompt(given: Any) -> str | list[Message] | Prompt:
    """The value of a task's `prompt`. A partial that is a function is called here, once."""
    if isinstance(given, str | Prompt):
        return given
    if isinstance(given, Mapping) and "source" in given:
        return Prompt.parse(given)
    if hasattr(given, "format_prompt"):
        return _from_template(given)
    if not isinstance(given, list | tuple):
        raise InputError(
            "'prompt' must be text or a list of messages. "
            "In YAML, quote text that starts with a brace."
        )
    partials: dict[str, Any] = {}
    messages = [message for each in given for message in _listed(each, partials)]
    return _with_partials(Prompt(source=tuple(messages)), partials) if partials else messages


def _from_template(template: Any) -> Prompt:
    partials: dict[str, Any] = {}
    is_chat = hasattr(template, "format_messages")
    if is_chat:
        messages = list(_parts(template, partials))
    else:
        messages = [_text_template("user", template, partials)]
    if not messages:
        raise InputError("'prompt': the template has no messages.")
    formats = [each.syntax for each in messages if each.syntax and each.syntax != "plain"]
    format: TemplateFormat = formats[0] if formats else "f-string"
    prompt = Prompt(
        source=tuple(each.but(syntax=None) if each.syntax == format else each for each in messages),
        template_format=format,
        form="ChatPromptTemplate" if is_chat else "PromptTemplate",
    )
    return _with_partials(prompt, partials)


def _with_partials(prompt: Prompt, partials: Mapping[str, Any]) -> Prompt:
    values, live = {}, {}
    for name, partial in partials.items():
        value = partial() if callable(partial) else partial
        if name in prompt.placeholders and partial == []:
            continue  # How LangChain makes a placeholder optional.
        if name in prompt.placeholders:
            values[name] = [_converted(turn).as_dict() for turn in value]
        else:
            values[name] = plain_value(value)
        if callable(partial) or values[name] != partial:
            live[name] = keep(partial)
    return prompt.but(partials=values, live_partials=live)


def _parts(part: Any, partials: dict[str, Any]) -> Iterator[Message]:
    """The messages of a chat template, or of one of its parts. Adds its partials to `partials`."""
    from langchain_core import prompts

    _refuse_selector(part)
    if isinstance(part, prompts.ChatPromptTemplate):
        for each in part.messages:
            yield from _parts(each, partials)
        partials.update(part.partial_variables)
    elif isinstance(part, prompts.MessagesPlaceholder):
        required = not part.optional
        yield Message.placeholder(part.variable_name, required=required, max_turns=part.n_messages)
    elif isinstance(part, prompts.FewShotChatMessagePromptTemplate):
        for message in part.format_messages():
            yield from _parts(message, partials)
    elif hasattr(part, "content"):
        yield Message.of_langchain(part).but(syntax="plain")
    else:
        yield _text_template(_role(part), part.prompt, partials)


def _role(part: Any) -> str:
    from langchain_core import prompts

    match part:
        case prompts.SystemMessagePromptTemplate():
            return "system"
        case prompts.HumanMessagePromptTemplate():
            return "user"
        case prompts.AIMessagePromptTemplate():
            return "assistant"
        case prompts.ChatMessagePromptTemplate():
            return role_of(part.role)
    raise InputError(f"'prompt': Burnish cannot edit a {type(part).__name__}.")


def _text_template(role: str, template: Any, partials: dict[str, Any]) -> Message:
    """A message's template, or the list of its parts, as one text."""
    parts = template if isinstance(template, list) else [template]
    content = "\n".join(map(_source, parts))
    for part in parts:
        partials.update(getattr(part, "partial_variables", {}))
    return Message.parse({"role": role, "content": content, "syntax": parts[0].template_format})


def _source(template: Any) -> str:
    _refuse_selector(template)
    if hasattr(template, "example_separator") and isinstance(template.suffix, str):
        examples = [template.example_prompt.format(**example) for example in template.examples]
        pieces = [template.prefix, *examples, template.suffix]
        return str(template.example_separator.join(filter(None, pieces)))
    match getattr(template, "template", None):
        case str(source) | {"text": str(source)}:
            return source
        case dict():
            raise InputError(
                "'prompt': a message holds something other than text, such as an image."
            )
    raise InputError(f"'prompt': Burnish cannot edit a {type(template).__name__}.")


def _refuse_selector(template: Any) -> None:
    if getattr(template, "example_selector", None):
        raise InputError(
            "'prompt': an example selector is code, which a run cannot store. "
            "Give the few-shot template its `examples`, or leave it out."
        )


def _listed(message: Any, partials: dict[str, Any]) -> list[Message]:
    """One item of a list of messages. Its text is a template, whatever its type."""
    match message:
        case Message():
            return [message]
        case str():
            return [Message(role="user", content=message)]
        case {"role": _, "tool_calls": [_, *_]} | {"role": "tool"}:
            return [_converted(message)]
        case {"role": role, "content": content}:
            options = {key: message[key] for key in message.keys() & Message.model_fields}
        case (role, content):
            options = {}
        case _ if hasattr(message, "format_messages"):
            return list(_parts(message, partials))
        case _ if hasattr(message, "content"):
            return [Message.of_langchain(message)]
        case _:
            raise InputError("'prompt': each message needs a 'role' and a 'content'.")
    role = role_of(role)
    if role not in ("system", "user", "assistant", "placeholder"):
        raise InputError(f"'prompt': a role is system, user or assistant, not '{role}'.")
    if isinstance(content, Mapping):
        raise InputError("'prompt': in YAML, quote a content that starts with a brace.")
    options = {key: value for key, value in options.items() if value is not None}
    parsed = Message.parse(options | {"role": role, "content": content_text(content, "'prompt'")})
    if role == "placeholder" and not parsed.variable.isidentifier():
        raise InputError("'prompt': a placeholder's content is its column's name, as in {history}.")
    return [parsed.but(content=f"{{{parsed.variable}}}") if role == "placeholder" else parsed]


def _converted(message: Any) -> Message:
    from langchain_core.messages import convert_to_messages

    try:
        return Message.of_langchain(convert_to_messages([message])[0])
    except (KeyError, TypeError, ValueError, NotImplementedError) as error:
        raise InputError(f"'prompt': a message cannot be read: {error}") from None
