"""One attempt to reach a program."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpx
from standardwebhooks import Webhook

from byre_notify.alerts.outcome import Outcome

_TIMEOUT_S = 10


@cache
def _http() -> httpx.Client:
    return httpx.Client(headers={"user-agent": "Byre"}, timeout=_TIMEOUT_S, follow_redirects=False)


def _retry_after_s(header: str, now: datetime) -> float:
    if header.isdecimal():
        return float(header)
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(header) - now).total_seconds()
    return 0


def post_webhook(url: str, secret: str, message_id: str, payload: dict[str, Any]) -> Outcome:
    body, now = json.dumps(payload).encode(), datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, now, body),
    }
    return call("POST", url, body, headers)


def call(
    method: str, url: str, body: bytes | None = None, headers: dict[str, str] | None = None
) -> Outcome:
    try:
        # Streamed, so that the answer's body is never read, whatever its size.
        with _http().stream(method, url, content=body, headers=headers) as answer:
            text = f"HTTP {answer.status_code}"
    except httpx.TimeoutException:
        return Outcome(False, f"no answer within {_TIMEOUT_S} s")
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        return Outcome(False, f"could not be reached ({type(error).__name__})")
    if answer.is_redirect:
        return Outcome(False, f"{text}: redirects are not followed")
    pause_s = _retry_after_s(answer.headers.get("retry-after", ""), datetime.now(UTC))
    return Outcome(answer.is_success, text, pause_s, gone=answer.status_code == 410)
