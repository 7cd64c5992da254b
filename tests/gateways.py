"""Gateways on real clients, which can reach only the loopback server of providers.py."""

import socket

import pytest
from langgraph.store.memory import InMemoryStore
from pydantic import BaseModel, ConfigDict

from burnish.models.gateway import Gateway
from burnish.models.ledger import Ledger
from burnish.models.request import Request
from burnish.models.specs import connect, describe
from burnish.state.endpoint import ModelOptions
from burnish.state.template import Message
from burnish.state.usage import Limits, Price
from tests.providers import Provider

PRICE = Price(input=2, output=8, cached_input=0.5)


class Verdict(BaseModel):
    model_config = ConfigDict(extra="forbid")

    queue: str


@pytest.fixture
def provider(monkeypatch):
    look_up = socket.getaddrinfo

    def only_loopback(host, *rest, **options):
        assert host in ("127.0.0.1", b"127.0.0.1"), f"A client ignored its address for {host}."
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    with Provider() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


def gateway_for(model, cap=None, store=None, concurrency=4, price=PRICE, **options):
    """One step's gateway, on a model spec or object."""
    endpoint = describe(model, "model", ModelOptions(**options), price)
    client = connect(endpoint, None if isinstance(model, str) else model, concurrency)
    ledger = Ledger(store or InMemoryStore(), "run", cap or Limits())
    return Gateway(dict.fromkeys(["model", "optimizer"], endpoint), lambda _: client, ledger, bool)


def request(text, schema=None):
    messages = [Message(role="system", content="Route it."), Message(role="user", content=text)]
    return Request("optimizer" if schema else "model", messages, schema=schema)


def rows(count):
    return [request(f"Row {number}.") for number in range(count)]


def outcomes(replies):
    return [reply and reply.outcome for reply in replies]
