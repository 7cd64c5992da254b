"""Paid replies under their new keys.

An old key was a hash of a template and its values, and a new one is of the rendered messages. A
hash cannot be read back, so every request that the run could have made is tried.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256

from langgraph.store.base import BaseStore

from burnish.models.account import Account
from burnish.models.journal import Journal
from burnish.models.request import Request
from burnish.programs.app_client import AppRequest
from burnish.prompts.ask import Ask, Typed
from burnish.prompts.briefing import without_inputs
from burnish.prompts.examples import solve
from burnish.prompts.judge import judge
from burnish.runtime.record import Record
from burnish.state.candidate import ONLY_PROMPT
from burnish.state.endpoint import Endpoint
from burnish.state.errors import InputError
from burnish.state.example import Example
from burnish.state.prompt import Prompt
from burnish.state.search import Search
from burnish.state.setup import Role, Setup
from burnish.state.template import Message, escape
from burnish.state.usage import total

_ALL = 10_000_000


def rekey_replies(store: BaseStore, record: Record, states: Sequence[Search]) -> None:
    """Copy replies to their new keys. The old items stay, so this can be done again."""
    first, last = states[0], states[-1]
    setup, namespace = last.setup, ("burnish", last.setup.run_id)
    journal = Journal(store, setup.run_id)
    known = {item.key for item in store.search(namespace, limit=_ALL)}
    item = store.get(namespace, "account")
    account = Account.model_validate(item.value if item else {})
    known |= account.unsettled.keys()

    stored = [first.pool, first.setup.test, last.pool]
    rows = list({row.id: row for key in stored for row in record.rows(key)}.values())
    new_keys = dict(_labelling_keys(last, rows))
    for candidate in last.candidates:
        for row, old, new in _answering_keys(setup, candidate.prompt, rows, known):
            new_keys[old] = new
            if "judge" in setup.endpoints and (reply := journal.recall([old]).get(old)):
                ask = judge(setup.description, setup.rubric, row, reply.text)
                new_keys.update(_typed_keys(setup, "judge", ask))
    replies = journal.recall([old for old in new_keys if old in known])
    store.batch([journal.put_op(new_keys[old], reply) for old, reply in replies.items()])
    store.put(namespace, "account", _rekeyed(account, new_keys).model_dump(), index=False)


def _rekeyed(account: Account, new_keys: Mapping[str, str]) -> Account:
    """A lost call stays reserved at its worst until the same request is answered.

    A chain's call, reserved as `key/number`, cannot be told again, so it is paid at its worst.
    """
    unsettled = account.unsettled
    lost = total(worst for key in unsettled if "/" in key for worst in unsettled[key])
    return Account(
        paid=account.paid + lost,
        wasted=account.wasted + lost,
        unsettled={new_keys.get(key, key): unsettled[key] for key in unsettled if "/" not in key},
    )


def _answering_keys(
    setup: Setup, prompt: Prompt, rows: Sequence[Example], known: set[str]
) -> Iterator[tuple[Example, str, str]]:
    """Each row that this prompt was sent with, and that request's old and new keys."""
    model, template = setup.endpoints["model"], prompt.messages
    for row in rows:
        old = _old_key(model, template, row.inputs)
        if old not in known:
            continue
        if model.name.startswith("your chain"):
            prompts = {ONLY_PROMPT: prompt}
            request = AppRequest("model", (), sample=setup.metric, prompts=prompts, row=row)
            yield row, old, request.key(model)
            continue
        with suppress(InputError):
            yield row, old, Request("model", prompt.render(row.inputs)).key(model)


def _labelling_keys(state: Search, rows: Sequence[Example]) -> Iterator[tuple[str, str]]:
    if state.setup.answers_from == "model":
        task = f"{state.setup.description}\n\n{without_inputs(state.baseline.prompt)}".strip()
        for row in rows:
            yield from _typed_keys(state.setup, "optimizer", solve(task, [row]))


def _typed_keys[Reply: Typed](
    setup: Setup, role: Role, ask: Ask[Reply]
) -> Iterator[tuple[str, str]]:
    endpoint = setup.endpoints[role]
    for again in (False, True):
        message = Message(role="user", content=ask.worded(again=again))
        template = message.but(content=escape(message.content))
        old = _old_key(endpoint, [template], {}, ask.reply.__name__)
        yield old, Request(role, [message], schema=ask.reply).key(endpoint)


def _old_key(
    endpoint: Endpoint,
    template: Sequence[Message],
    values: Mapping[str, object],
    schema: str | None = None,
) -> str:
    identity = [
        endpoint.name + endpoint.edition,
        endpoint.options.model_dump(exclude_defaults=True, exclude={"timeout"}),
        [(message.role, message.content) for message in template],
        sorted(values.items()),
        schema,
        "",
    ]
    return sha256(json.dumps(identity).encode()).hexdigest()[:32]
