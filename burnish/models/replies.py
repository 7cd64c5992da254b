"""Reads a LangChain message: its text, why it ended, and what it cost."""

import json
import re
from math import ceil
from typing import Any

from langchain_core.messages import AIMessage

from burnish.models.request import Reply, Request, size_of
from burnish.state.endpoint import Endpoint
from burnish.state.usage import Usage

# An estimate stands in for a bill under a cap, so it errs high: English has about four bytes.
ESTIMATED_BYTES_A_TOKEN = 3
ESTIMATED_OVERHEAD = 16
MOST_CHARACTERS_A_TOKEN = 6
FEWEST_TOKENS_KEPT = 1024
"""Ollama keeps at least half of its context, and its smallest default context is twice this."""

_THINKING = re.compile(r"\A.*</think>|<think>.*\Z", re.S)
# Ollama, Groq and Bedrock's older API give only their own reason, and not LangChain's.
_ENDING_KEYS = ("normalized_finish_reason", "finish_reason", "stop_reason", "done_reason")
_CUT_OFF = {"length", "max_tokens"}
_REFUSED = {"content_filter", "refusal", "safety", "guardrail_intervened"}


def read_reply(message: AIMessage, usage: Usage) -> Reply:
    details = message.response_metadata
    endings = {str(details.get(key)).lower() for key in _ENDING_KEYS}
    blocked = (details.get("prompt_feedback") or {}).get("block_reason")
    if endings & _REFUSED or blocked or message.additional_kwargs.get("refusal"):
        return Reply(text="The model declined to answer.", outcome="refused", usage=usage)
    if "context_exceeded" in endings:
        return Reply(text="The reply overflowed the context.", outcome="refused", usage=usage)
    if "error" in endings:
        return Reply(text="The reply ended in an error.", outcome="empty", usage=usage)
    text = without_thinking(_text_of(message))
    if endings & _CUT_OFF:
        return Reply(text=text, outcome="cut off", usage=usage)
    if not text:
        return Reply(text="The reply was empty.", outcome="empty", usage=usage)
    return Reply(text=text, usage=usage)


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text).strip()


def usage_of(message: AIMessage, endpoint: Endpoint, bytes_read: int) -> Usage:
    """One call's usage as the provider counted it, with estimates for what it left out."""
    read, written, cached = reported_tokens(message)
    if not read:
        read = bytes_read // ESTIMATED_BYTES_A_TOKEN + ESTIMATED_OVERHEAD
    if not written:
        thought = message.additional_kwargs.get("reasoning_content") or ""
        written = ceil(size_of(f"{thought}{_text_of(message)}") / ESTIMATED_BYTES_A_TOKEN)
    usage = endpoint.usage(read, written, cached)
    if endpoint.price and any(writes := _cache_writes(message)):
        return usage.but(cost=(usage.cost or 0) + endpoint.price.surcharge(*writes))
    return usage


def reported_tokens(message: AIMessage) -> tuple[int, int, int]:
    """Input, output and cached tokens, each 0 if the provider did not count it."""
    counted: Any = message.usage_metadata or {}
    raw = message.response_metadata.get("token_usage") or {}
    read = counted.get("input_tokens") or raw.get("prompt_tokens") or 0
    written = counted.get("output_tokens") or raw.get("completion_tokens") or 0
    # Some servers count thinking in the total alone.
    in_all = counted.get("total_tokens") or raw.get("total_tokens") or 0
    raw_cached = (raw.get("prompt_tokens_details") or {}).get("cached_tokens")
    cached = counted.get("input_token_details", {}).get("cache_read") or raw_cached or 0
    return read, max(written, in_all - read), cached


def lost_input(message: AIMessage, request: Request) -> bool:
    """Whether Ollama's `/v1` address dropped part of a request, which only its count shows."""
    if message.response_metadata.get("system_fingerprint") != "fp_ollama":
        return False
    fewest = sum(len(each.content) for each in request.messages) / MOST_CHARACTERS_A_TOKEN
    read, _, _ = reported_tokens(message)
    return FEWEST_TOKENS_KEPT <= read < fewest


def _cache_writes(message: AIMessage) -> tuple[int, int]:
    """The input tokens that were written to the cache: for the usual time, and for an hour."""
    counted: Any = message.usage_metadata or {}
    details = counted.get("input_token_details", {})
    # OpenAI's client puts the service tier in front of the key.
    usual = [n for key, n in details.items() if key.endswith(("cache_creation", "5m_input_tokens"))]
    return sum(filter(None, usual)), details.get("ephemeral_1h_input_tokens") or 0


def _text_of(message: AIMessage) -> str:
    if message.tool_calls:
        return json.dumps(message.tool_calls[0]["args"])
    if message.invalid_tool_calls:
        return message.invalid_tool_calls[0]["args"] or ""
    return message.text
