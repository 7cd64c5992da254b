"""What a failed call means, whichever provider's client raised it."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from time import time
from typing import Literal

from langchain_core.exceptions import ContextOverflowError, ModelRefusalError

Kind = Literal["rate limit", "outage", "refusal", "bad request", "fatal"]

_OUT_OF_CREDIT = re.compile("insufficient_quota|billing_hard_limit|credit balance", re.I)
_ABOUT_THIS_INPUT = re.compile(
    "context.(length|size|window)|(prompt|input|string|request) (is )?too (long|large)"
    "|content.(filter|policy)|invalid_prompt",
    re.I,
)
_TRANSPORT = re.compile("Timeout|Connect|Transport|Network|RemoteProtocol")
_NEVER_SENT = re.compile("ConnectError|ConnectTimeout|ConnectionRefused|PoolTimeout")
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

    @property
    def passes(self) -> bool:
        """Whether waiting can cure it."""
        return self.kind in ("rate limit", "outage")

    @classmethod
    def of(cls, error: Exception, secrets: Iterable[str] = ()) -> "Fault":
        response = getattr(error, "response", None)
        status = getattr(error, "status_code", None) or getattr(response, "status_code", 0)
        headers = getattr(response, "headers", None) or {}
        message = _without_secrets(str(error) or type(error).__name__, secrets)
        cause = f"{getattr(error, 'code', '')} {getattr(error, 'type', '')} {message}"
        if _OUT_OF_CREDIT.search(cause) or status == 402:
            return cls("fatal", f"{message} The account is out of credit.")
        if status == 429:
            return cls("rate limit", message, _retry_after(headers))
        if status >= 500 or status in (408, 409):
            return cls("outage", message, _retry_after(headers))
        if isinstance(error, ContextOverflowError | ModelRefusalError) or (
            status == 413 or (status in (400, 422) and _ABOUT_THIS_INPUT.search(cause))
        ):
            return cls("refusal", message)
        if status in (400, 422):
            return cls("bad request", message)
        lineage = _type_names(error)
        if getattr(error, "is_retryable", False) or _TRANSPORT.search(lineage):
            return cls("outage", message, maybe_billed=not _NEVER_SENT.search(lineage))
        return cls("fatal", f"{message} {_ADVICE.get(status, '')}".strip())


def _retry_after(headers: dict[str, str]) -> float | None:
    """Seconds, from OpenAI's header in milliseconds or from either form of the standard one."""
    try:
        if milliseconds := headers.get("retry-after-ms"):
            return float(milliseconds) / 1000
        wait = headers.get("retry-after", "")
        if wait[:1].isdigit():
            return float(wait)
        return max(0, parsedate_to_datetime(wait).timestamp() - time())
    except ValueError:
        return None


def _type_names(error: BaseException | None) -> str:
    """The classes of an error and of its causes: each client wraps the HTTP library's."""
    if error is None:
        return ""
    return " ".join(
        [*(kind.__name__ for kind in type(error).__mro__), _type_names(error.__cause__)]
    )


def _without_secrets(message: str, secrets: Iterable[str]) -> str:
    """Some servers echo the key, and an error's text is checkpointed."""
    names = [name for name in os.environ if re.search("KEY|TOKEN|SECRET|PASSWORD", name)]
    for secret in (*secrets, *map(os.environ.__getitem__, names)):
        if len(secret) >= 8:
            message = message.replace(secret, "[key]")
    return re.sub(r"\bsk-[\w-]{8,}", "[key]", message)[:400]
