"""One attempt at running a user's app on one row."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock
from typing import Any

from langchain_core.exceptions import OutputParserException
from langchain_core.runnables import Runnable
from langgraph.errors import GraphRecursionError
from langgraph.pregel import Pregel
from langgraph.store.base import BaseStore
from pydantic import TypeAdapter, ValidationError

from burnish.models.faults import Fault, mask_environment_keys
from burnish.models.ledger import Ledger
from burnish.models.replies import read_reply
from burnish.models.request import Reply, Request
from burnish.models.throttle import Throttle
from burnish.programs.app_output import as_json, at_path, is_unanswered, reply_text
from burnish.programs.app_parts import store_of, tools_in
from burnish.programs.attribution import Wording, wordings
from burnish.programs.isolation import isolated, run_async
from burnish.programs.meter import Meter
from burnish.programs.replay import replaying
from burnish.programs.trace import provider_failure, steps_of
from burnish.state.app import AppSetup
from burnish.state.candidate import Prompts
from burnish.state.errors import InputError
from burnish.state.example import Example
from burnish.state.prompt import Prompt
from burnish.state.setup import Setup

APPS_KEPT = 16
_PROMPTS = TypeAdapter(dict[str, Prompt])
_NEEDS_ASYNC = re.compile(
    "No synchronous function|coroutine function synchronously|not support sync invocation"
    "|Synchronous implementation of"
)
# What code raises for a reply or a prompt that it did not expect, such as an unknown route.
_OF_BAD_VALUES = (LookupError, ValueError, TypeError, AttributeError, AssertionError)
# Matched by name, which spares importing each client and the agents.
_OF_BAD_RECORDS = {"StructuredOutputError", "LengthFinishReasonError", "OpenAIRefusalError"}


class AppError(InputError):
    """A user's app raised an exception of its own, which is this one's cause."""


@dataclass(frozen=True)
class AppRequest(Request):
    prompts: Prompts = field(default_factory=dict)
    row: Example = field(default_factory=lambda: Example(inputs={}))

    @property
    def prompts_json(self) -> str:
        return _PROMPTS.dump_json(dict(self.prompts)).decode()

    @property
    def content(self) -> object:
        return [self.prompts_json, sorted(self.row.inputs.items())]


@dataclass(frozen=True)
class Built:
    """An app that is ready to run under one set of prompts."""

    runnable: Runnable[Any, Any]
    context: Mapping[str, Any]
    wordings: list[Wording]
    store: BaseStore | None
    has_async_tools: bool

    @classmethod
    def of(cls, runnable: object, context: Mapping[str, Any], prompts: Prompts) -> Built:
        if not isinstance(runnable, Runnable):
            raise TypeError(f"Its function returned {type(runnable).__name__}, not a Runnable.")
        has_async_tools = any(getattr(tool, "func", True) is None for tool in tools_in(runnable))
        return cls(runnable, context, wordings(prompts), store_of(runnable), has_async_tools)


class AppClient:
    def __init__(self, build: Callable[[Prompts], Built], setup: Setup) -> None:
        self.throttle = Throttle(setup.concurrency)
        self._endpoint = setup.endpoints["model"]
        self._metric = setup.metric
        self._app = setup.app or AppSetup()
        self._kind = "app" if setup.app else "chain"
        self._is_async = False
        self._schemas_kept: set[str] = set()
        self._building = Lock()
        self._built = lru_cache(APPS_KEPT)(lambda text: build(_PROMPTS.validate_json(text)))

    def attempt(self, request: Request, key: str, ledger: Ledger) -> Reply | Fault:
        assert isinstance(request, AppRequest)
        row = json.dumps([self._endpoint.name, self._endpoint.edition, request.row.inputs])
        meter, was_async = Meter(ledger, row, self._endpoint), self._is_async
        built: Built | None = None
        failure: Exception | None = None
        try:
            with self._building:
                built = self._built(request.prompts_json)
            text = self._run(built, request.row, meter)
        except Exception as error:
            failure = error
        finally:
            meter.close()
        # An app with fallbacks may have swallowed the stop, and answered without its model.
        meter.raise_if_stopped()
        if failure and not was_async and _NEEDS_ASYNC.search(str(failure)):
            self._is_async = True
            return self.attempt(request, key, ledger)
        self._keep_schemas(meter, ledger)
        trace = Reply(
            usage=meter.usage, steps=steps_of(meter.calls, built.wordings if built else ())
        )
        # An app that catches a provider's error gives an answer that says nothing of its prompts.
        if failure := provider_failure(meter.calls) or failure:
            return self._failed(failure, trace, meter, key, ledger)
        if not text and _ended_empty(meter):
            return Fault("empty", "The reply was empty.", usage=meter.usage)
        reply = Reply(text=text, usage=trace.usage, steps=trace.steps)
        ledger.journal.remember(key, reply)
        return reply

    def adapt(self, fault: Fault) -> bool:
        return False

    def _run(self, built: Built, row: Example, meter: Meter) -> str:
        app, given = built.runnable, app_input(row, self._app)
        takes_context = isinstance(app, Pregel) and (built.context or app.context_schema)
        options: dict[str, Any] = {"context": dict(built.context)} if takes_context else {}
        with isolated(meter, built.context, built.store) as config, replaying(meter.recall):
            if self._is_async or built.has_async_tools:
                output = run_async(app.ainvoke(given, config, **options))
            else:
                output = app.invoke(given, config, **options)
        if self._app.output:
            output = at_path(output, self._app.output)
        elif self._app.fields:
            output = as_json({key: output.get(key) for key in self._app.fields})
        elif self._kind == "app" and self._metric != "tool_calls" and is_unanswered(given, output):
            raise LookupError("It added no message. Name the key of its answer with --output.")
        return mask_environment_keys(reply_text(output, row.inputs, self._metric))

    def _failed(
        self, error: Exception, trace: Reply, meter: Meter, key: str, ledger: Ledger
    ) -> Reply | Fault:
        """Score a failure that a prompt can cause as a wrong row. Retry or raise any other."""
        fault = Fault.of(error)
        if fault.kind == "refusal" or _is_about_the_reply(error, meter):
            reply = trace.but(text=fault.message, outcome="refused")
            ledger.journal.remember(key, reply)
            return reply
        if fault.passes or meter.saw(error):
            return fault
        message = f"Your {self._kind} raised {type(error).__name__}: {fault.message}"
        if self._kind == "app" and isinstance(error, _OF_BAD_VALUES):
            # This is not journaled, so that a run can be resumed once the app is mended.
            return trace.but(text=message, outcome="refused")
        raise AppError(message) from error

    def _keep_schemas(self, meter: Meter, ledger: Ledger) -> None:
        for call in meter.calls:
            if call.schemas and call.schemas_key not in self._schemas_kept:
                ledger.journal.remember(call.schemas_key, Reply(text=call.schemas))
                self._schemas_kept.add(call.schemas_key)


def app_input(row: Example, app: AppSetup) -> dict[str, Any]:
    """The row's inputs by name. For an app that takes `messages`, the rest are a user's turn."""
    values: dict[str, Any] = json.loads(json.dumps(row.inputs))
    if "messages" not in app.input_keys:
        return values
    history = values.pop(app.history, [])
    own = {key: values[key] for key in app.input_keys if key in values and key != "messages"}
    said = {key: each for key, each in values.items() if key not in own} or values
    return own | {"messages": [*history, {"role": "user", "content": Example(inputs=said).text}]}


def _is_about_the_reply(error: Exception, meter: Meter) -> bool:
    if isinstance(error, ValidationError):
        return bool(meter.calls)
    is_bad_record = any(kind.__name__ in _OF_BAD_RECORDS for kind in type(error).__mro__)
    return is_bad_record or isinstance(error, OutputParserException | GraphRecursionError)


def _ended_empty(meter: Meter) -> bool:
    last = meter.calls[-1].reply if meter.calls else None
    return last is not None and read_reply(last, meter.usage).outcome == "empty"
