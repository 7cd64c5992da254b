"""What a failed call means, whichever provider's client raised it."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from time import time
from typing import Literal

from langchain_core.exceptions import ContextOverflowError, ModelRefusalError

from burnish.state.usage import Usage

Kind = Literal[
    "rate limit",
    "outage",
    "refusal",  # The provider will not answer this input.
    "bad request",  # Either this input or a setting is to blame.
    "empty",  # A reply came back with nothing to read.
    "wrong limit",  # The client has another output limit to try.
    "unfinished",  # No output limit that can be used lets the reply finish.
    "fatal",
]

# LangChain has no error types for these, and most providers no status of their own.
_OUT_OF_CREDIT = re.compile("insufficient_quota|billing_hard_limit|credit balance", re.I)
_ABOUT_THIS_INPUT = re.compile(
    "context.(length|size|window)|(prompt|input|string|request) (is )?too (long|large)"
    "|content.(filter|policy)|invalid_prompt|failed_generation|flagged",
    re.I,
)
_TRANSPORT = re.compile("Timeout|Connect|Transport|Network|Protocol|ResponseStreaming")
_NEVER_SENT = re.compile(
    "ConnectError|ConnectTimeout|ConnectionRefused|PoolTimeout|EndpointConnection"
)
_UNREADABLE = (ValueError, TypeError, LookupError, AttributeError)
_RATE_LIMIT_IN_BODY = re.compile(r"code\W+429\b")
_GEMINI_WAIT = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")
_NAME_OF_A_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD")
_ADVICE = {
    401: "Check the API key in your environment.",
    403: "Check what the API key may use.",
    404: "Check the model's name and the endpoint's address.",
}


@dataclass(frozen=True)
class Fault:
    kind: Kind
    message: str
    retry_after: float | None = None
    maybe_billed: bool = False
    """The request may have reached the model, though no reply came back."""
    status: int = 0
    usage: Usage = field(default_factory=Usage)
    """What the attempt was charged."""
    rejected: str | None = None
    """The setting that a bad request is blamed on."""

    @property
    def passes(self) -> bool:
        """Whether waiting can cure it."""
        return self.kind in ("rate limit", "outage")

    @property
    def advised(self) -> str:
        """The message, with what to do about it."""
        return f"{self.message} {_ADVICE.get(self.status, '')}".strip()

    @classmethod
    def of(cls, error: Exception, secrets: Iterable[str] = ()) -> Fault:
        causes = list(_causes(error))
        status, headers = next(filter(None, map(_http_reply, causes)), (0, {}))
        text = str(error) or type(error).__name__
        message = _without_secrets(text, secrets)
        said = f"{getattr(error, 'code', '')} {getattr(error, 'type', '')} {text}"
        if _OUT_OF_CREDIT.search(said) or status == 402:
            return cls("fatal", f"{message} The account is out of credit.", status=status)
        if status == 429:
            return cls("rate limit", message, _retry_after(headers, text), status=status)
        if status >= 500 or status in (408, 409):
            return cls("outage", message, _retry_after(headers, text), status=status)
        if isinstance(error, ContextOverflowError | ModelRefusalError) or status == 413:
            return cls("refusal", message, status=status)
        if status in (400, 403, 422, 424):
            kind: Kind = "refusal" if _ABOUT_THIS_INPUT.search(said) else "bad request"
            return cls(kind, message, status=status)
        # Each client wraps the errors of its own HTTP library, so only their names are shared.
        names = " ".join(kind.__name__ for cause in causes for kind in type(cause).__mro__)
        if getattr(error, "is_retryable", False) or _TRANSPORT.search(names):
            return cls("outage", message, maybe_billed=not _NEVER_SENT.search(names))
        return cls("fatal", message, status=status)

    @classmethod
    def of_unreadable_reply(cls, error: Exception, secrets: Iterable[str] = ()) -> Fault | None:
        """The fault, if a model's client failed on a reply that had no error status.

        Clients raise built-in errors for these: an HTML page, no choices, or an error in the body.
        """
        fault = cls.of(error, secrets)
        is_plain = isinstance(error, _UNREADABLE) or hasattr(error, "status_code")
        if fault.kind != "fatal" or fault.status or not is_plain:
            return None
        body = getattr(getattr(error, "response", None), "text", None)
        text = body if isinstance(body, str) else f"{type(error).__name__}: {error}"
        message = _without_secrets(" ".join(text.split()), secrets)
        if _OUT_OF_CREDIT.search(text):
            return fault
        if _RATE_LIMIT_IN_BODY.search(text):
            return cls("rate limit", message)
        if _ABOUT_THIS_INPUT.search(text):
            return cls("refusal", message)
        return cls("empty", f"The reply could not be read: {message}")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _http_reply(error: BaseException) -> tuple[int, Mapping[str, str]] | None:
    """The status and headers of the HTTP error behind an exception."""
    response = getattr(error, "response", None)
    if isinstance(response, Mapping):  # botocore
        metadata = response.get("ResponseMetadata", {})
        status, headers = metadata.get("HTTPStatusCode"), metadata.get("HTTPHeaders")
    else:
        status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
        headers = getattr(response, "headers", None)
    return (status, headers or {}) if isinstance(status, int) and status >= 400 else None


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    """Seconds to wait, from Gemini's body, OpenAI's header, or either form of the standard one."""
    if delay := _GEMINI_WAIT.search(text):
        return float(delay[1])
    try:
        if milliseconds := headers.get("retry-after-ms"):
            return float(milliseconds) / 1000
        wait = headers.get("retry-after", "")
        if wait[:1].isdigit():
            return float(wait)
        return max(0, parsedate_to_datetime(wait).timestamp() - time())
    except ValueError:
        return None


def mask_environment_keys(text: str) -> str:
    """Mask the environment's keys. A short one stays, since it may be an ordinary word."""
    for secret in _secrets_in_environment():
        if len(secret) >= 16:
            text = text.replace(secret, "[key]")
    return text


def _secrets_in_environment() -> list[str]:
    return [os.environ[name] for name in os.environ if _NAME_OF_A_SECRET.search(name)]


def _without_secrets(message: str, secrets: Iterable[str]) -> str:
    """Mask keys, since some servers echo them and an error's text is checkpointed."""
    for secret in (*secrets, *_secrets_in_environment()):
        if len(secret) >= 8:
            message = message.replace(secret, "[key]")
    return re.sub(r"\bsk-[\w-]{8,}", "[key]", message)[:400]
