"""One attempt at one request, on any LangChain chat model."""

import re
from dataclasses import replace
from typing import NamedTuple, Protocol

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage

from burnish.models.caller import LEGACY_LIMIT, SCHEMA, Caller, blamed_setting
from burnish.models.faults import Fault
from burnish.models.ledger import CapReachedError, Ledger
from burnish.models.limits import OutputLimits
from burnish.models.replies import lost_input, read_reply, reported_tokens, usage_of
from burnish.models.request import REQUEST_OVERHEAD, Reply, Request
from burnish.models.throttle import Throttle
from burnish.state.endpoint import Endpoint
from burnish.state.setup import ANSWERING
from burnish.state.template import to_langchain_messages
from burnish.state.usage import Usage

PROBE = "Reply with the shortest JSON that you can."
_LIMIT_TOO_HIGH = re.compile(r"max\w*.tokens.*\d{4}|in the completion", re.I)
_LIMIT_REACHED = "Could not finish the message"
_INPUT_LOST = (
    "Ollama dropped part of the request to fit its context. "
    "Name the model as ollama:NAME, or raise OLLAMA_CONTEXT_LENGTH."
)


class Client(Protocol):
    throttle: Throttle

    def attempt(self, request: Request, key: str, ledger: Ledger) -> Reply | Fault:
        """Reserve, call, and settle or release. A reply is in the journal on return."""

    def adapt(self, fault: Fault) -> bool:
        """Stop sending what the provider rejected, and say whether that is worth a retry."""


class _Call(NamedTuple):
    request: Request
    key: str
    ledger: Ledger
    limit: int
    """For one answer. A request may ask for several."""
    sent_limit: int
    settings: list[str]


class ChatClient:
    def __init__(self, model: BaseChatModel, endpoint: Endpoint, width: int) -> None:
        self.throttle = Throttle(width)
        self._endpoint = endpoint
        self._caller = Caller(model, endpoint)
        self._limits = OutputLimits(endpoint)

    def attempt(self, request: Request, key: str, ledger: Ledger) -> Reply | Fault:
        messages = to_langchain_messages(request.messages)
        call = self._reserve(request, key, ledger)
        if isinstance(call, Fault):
            return call
        for note in self._caller.notes:
            ledger.note(note)
        # The user's stop sequence would cut short several answers in JSON.
        stops = not (request.role == "model" and request.schema)
        try:
            message = self._caller.call(
                messages, request.schema, call.sent_limit, request.size, stops=stops
            )
            reply = self._read(message, call)
        except Exception as error:
            return self._handle_error(error, call)
        return self._settle(reply, call)

    def adapt(self, fault: Fault) -> bool:
        if fault.rejected:
            self._caller.drop(fault.rejected)
        return fault.rejected is not None

    def _reserve(self, request: Request, key: str, ledger: Ledger) -> _Call | Fault:
        """Reserve for the best output limit that the cap can pay for."""
        input_tokens = request.worst(self._endpoint).input_tokens
        limits = self._limits.choices(key)
        for limit in limits:
            sent_limit = request.output_limit(self._endpoint.but(output_limit=limit))
            try:
                ledger.reserve(key, self._endpoint, input_tokens, sent_limit)
            except CapReachedError:
                continue
            unused = [] if request.schema else [SCHEMA]
            settings = [each for each in self._caller.settings if each not in unused]
            return _Call(request, key, ledger, limit, sent_limit, settings)
        if not (reached := self._limits.cut_off_at(key)):
            raise CapReachedError
        remedy = "The cap cannot pay for more." if limits else "Set max_tokens to allow more."
        return Fault("unfinished", f"The reply was unfinished at {reached:,} tokens. {remedy}")

    def _read(self, message: AIMessage, call: _Call) -> Reply:
        reply = read_reply(message, usage_of(message, self._endpoint, call.request.size))
        if lost_input(message, call.request):
            return reply.but(text=_INPUT_LOST, outcome="refused")
        read, written, _ = reported_tokens(message)
        if reply.outcome in ("complete", "cut off") and not (read and written):
            call.ledger.note(
                f"{self._endpoint.name} did not report all its usage: it is estimated."
            )
        if reply.outcome == "cut off" and not written:
            return reply.but(usage=self._estimate(call, call.sent_limit))
        return reply

    def _settle(self, reply: Reply, call: _Call) -> Reply | Fault:
        if reply.outcome == "empty":
            call.ledger.settle(call.key, reply.usage, wasted=True)
            return Fault("empty", reply.text, usage=reply.usage)
        if reply.outcome == "cut off" and self._may_raise_limit(reply, call):
            if self._endpoint.name.startswith("local:") and _is_looping(reply.text):
                self._limits.give_up(call.key, call.limit)
            else:
                self._limits.cut_off(call.key, call.limit)
            call.ledger.settle(call.key, reply.usage, wasted=True)
            return Fault("wrong limit", "The reply was cut off.", usage=reply.usage)
        if reply.outcome == "complete":
            self._limits.finished(call.key, call.limit, reply.usage.output_tokens)
        call.ledger.settle(call.key, reply.usage, reply)
        return reply

    def _may_raise_limit(self, reply: Reply, call: _Call) -> bool:
        # A reply that stops far short of the limit met another, such as the end of the context.
        reached = 2 * reply.usage.output_tokens >= call.sent_limit
        return self._limits.adjustable and (reached or call.request.role in ANSWERING)

    def _handle_error(self, error: Exception, call: _Call) -> Reply | Fault:
        fault = Fault.of(error, self._caller.secrets)
        unreadable = Fault.of_unreadable_reply(error, self._caller.secrets)
        if _LIMIT_REACHED in fault.message:
            reply = Reply(outcome="cut off", usage=self._estimate(call, call.sent_limit))
            return self._settle(reply, call)
        # A client may reject a setting by itself, with a ValueError.
        may_be_a_setting = fault.kind == "bad request" or unreadable
        if may_be_a_setting and (setting := blamed_setting(fault.message, call.settings)):
            fault = replace(fault, kind="bad request", rejected=setting)
        elif self._lower_limit(fault, call):
            fault = replace(fault, kind="wrong limit")
        elif unreadable and unreadable.kind == "refusal":
            # The filter came after the reply was written, and the client drops its usage.
            return self._refuse(unreadable, call, self._estimate(call, call.sent_limit))
        elif unreadable and unreadable.kind == "empty":
            reply = Reply(text=unreadable.message, outcome="empty", usage=self._estimate(call, 0))
            return self._settle(reply, call)
        elif unreadable:
            fault = unreadable
        elif fault.kind == "refusal":
            return self._refuse(fault, call, self._endpoint.usage(0, 0))
        call.ledger.release(call.key, maybe_billed=fault.maybe_billed)
        if fault.kind == "bad request" and not fault.rejected:
            return self._blame(fault, call)
        return fault

    def _lower_limit(self, fault: Fault, call: _Call) -> bool:
        if fault.kind not in ("bad request", "refusal"):
            return False
        too_high = fault.status == 413 or _LIMIT_TOO_HIGH.search(fault.message)
        return bool(too_high) and self._limits.lower(call.key, call.limit)

    def _blame(self, fault: Fault, call: _Call) -> Reply | Fault:
        """Find out whether an unexplained rejection is about this input, by sending another."""
        probe_fault = self._probe(call)
        # Another call may have dropped a setting meanwhile, and the probe then went without it.
        if dropped := [each for each in call.settings if each not in self._caller.settings]:
            return replace(fault, rejected=dropped[0])
        if probe_fault is None:
            reply = Reply(text=fault.message, outcome="refused")
            call.ledger.journal.remember(call.key, reply)
            return reply
        if probe_fault.passes:
            return probe_fault
        suspects = [each for each in (LEGACY_LIMIT, SCHEMA) if each in call.settings]
        if suspects and fault.status != 403:
            return replace(fault, rejected=suspects[0])
        return replace(fault, kind="fatal")

    def _probe(self, call: _Call) -> Fault | None:
        key, ledger, schema = f"{call.key}/probe", call.ledger, call.request.schema
        size = call.request.size if schema else len(PROBE)
        ledger.reserve(key, self._endpoint, size + REQUEST_OVERHEAD, call.sent_limit)
        try:
            message = self._caller.call([("user", PROBE)], schema, call.sent_limit, len(PROBE))
        except Exception as error:
            fault = Fault.of(error, self._caller.secrets)
            ledger.release(key, maybe_billed=fault.maybe_billed)
            return fault
        ledger.settle(key, usage_of(message, self._endpoint, len(PROBE)), wasted=True)
        return None

    def _refuse(self, fault: Fault, call: _Call, usage: Usage) -> Reply | Fault:
        return self._settle(Reply(text=fault.message, outcome="refused", usage=usage), call)

    def _estimate(self, call: _Call, output_tokens: int) -> Usage:
        """The usage of a call whose own count never arrived."""
        read = usage_of(AIMessage(""), self._endpoint, call.request.size).input_tokens
        return self._endpoint.usage(read, output_tokens)


def _is_looping(text: str) -> bool:
    """Whether a reply ends by repeating itself, as small models do until they are stopped."""
    return len(text) > 400 and text.count(text[-60:]) >= 3
