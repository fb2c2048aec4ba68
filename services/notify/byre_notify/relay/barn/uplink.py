"""A barn's connection to the hub, on which everything else gives way to a mount."""

import hashlib
import ipaddress
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from time import time
from typing import Any
from urllib.parse import urlsplit

import httpx
from prometheus_client import Counter, Gauge

from byre_notify.relay import wire
from byre_shared.config.alerts import http_url
from byre_shared.errors import InputError
from byre_shared.settings import Settings

LINK_UP = Gauge("byre_relay_link_up", "1 while the hub answers the barn and accepts its token")
SENT_BYTES = Counter("byre_relay_sent_bytes_total", "Bytes of request bodies sent to the hub")

#: What is handed to the kernel can't give way any more, so it is handed little. That still
#: carries 100 kB a second over a satellite's round trip.
_SEND_BUFFER_BYTES, _PIECE_BYTES = 32_768, 4096
#: Long enough for that buffer to drain at 16 kbit a second.
_TIMEOUT = httpx.Timeout(45, connect=10)
#: A mount's request is small, and one that a dead link has swallowed must soon be sent again.
_URGENT_TIMEOUT = httpx.Timeout(15, connect=10)
#: From one routine batch to the next, since a TLS handshake is larger than a batch.
_KEEP_OPEN = httpx.Limits(keepalive_expiry=15)


class HubAway(Exception):
    """The link is down, or the hub can't take this now. The message holds no secret."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


def _is_nearby(host: str) -> bool:
    """On this machine, or known by a name that only its own cluster or network resolves."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    # A word that starts with a digit may be an address written as one number.
    return bool(re.fullmatch(r"[a-z][\w-]*|.+\.svc(\.cluster\.local)?", host))


def _address(settings: Settings) -> str:
    try:
        url = urlsplit(http_url(settings.hub_url or ""))
    except ValueError as error:
        raise InputError(f"BYRE_HUB_URL: {error}") from None
    if url.scheme == "http" and not _is_nearby(url.hostname or ""):
        raise InputError("BYRE_HUB_URL: use https://, as the token and cameras' passwords cross it")
    if url.username or url.query or url.fragment:
        raise InputError("BYRE_HUB_URL: give the address alone, and the token in BYRE_HUB_TOKEN")
    return url.geturl().rstrip("/") + wire.PREFIX


def _token(settings: Settings) -> str:
    token = settings.hub_token.get_secret_value().strip() if settings.hub_token else ""
    if not (token and token.isascii() and token.isprintable()):
        raise InputError(
            "BYRE_HUB_TOKEN: give the token that `byre token create NAME --role relay --barn ID` "
            "prints at the hub"
        )
    return token


def _shrink_send_buffer(step: str, details: dict[str, Any]) -> None:
    """httpx's own `socket_options` do not reach a connection through a proxy."""
    if step == "connection.connect_tcp.complete":
        link = details["return_value"].get_extra_info("socket")
        link.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)


class Uplink:
    def __init__(self, settings: Settings) -> None:
        self._client = httpx.Client(
            base_url=_address(settings),
            headers={
                "Authorization": f"Bearer {_token(settings)}",
                "User-Agent": "Byre",
                wire.VERSION_HEADER: version("byre"),
            },
            limits=_KEEP_OPEN,
            # HTTPS_PROXY applies. Plain HTTP takes no proxy, which could read the token.
            mounts={"http://": None},
        )
        #: Set while no mount is waiting.
        self.way_clear = threading.Event()
        #: How far this box's clock is ahead of the hub's.
        self.clock_ahead_s = 0.0
        #: The upload in hand: its digest, and how many of its parts the hub has.
        self._begun = "", 0

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, headers: dict[str, str] | None = None) -> httpx.Response:
        request = self._client.build_request("GET", path, headers=headers, timeout=_TIMEOUT)
        return self._ask(request, 200, 304)

    def post(self, path: str, body: bytes, wanted: int, *, urgent: bool = False) -> httpx.Response:
        if not urgent:
            self.way_clear.wait()
        request = self._client.build_request(
            "POST",
            path,
            content=body if urgent else self._giving_way(body),
            headers={"Content-Length": str(len(body)), "Content-Type": "application/octet-stream"},
            timeout=_URGENT_TIMEOUT if urgent else _TIMEOUT,
        )
        answer = self._ask(request, wanted)
        SENT_BYTES.inc(len(body))
        return answer

    def upload(self, path: str, data: bytes) -> None:
        """In parts. After a failure, the same call goes on from the part that failed."""
        digest, size = hashlib.sha256(data).hexdigest(), wire.PART_BYTES
        *parts, last = (data[start : start + size] for start in range(0, len(data), size))
        if len(parts) >= wire.MOST_PARTS:
            raise HubAway(f"it is over {wire.MOST_PARTS * size:,} bytes", 422)
        for number in range(self._begun[1] if self._begun[0] == digest else 0, len(parts)):
            self.post(f"/parts/{number}", parts[number], 204)
            self._begun = digest, number + 1
        try:
            self.post(f"{path}?parts={len(parts)}&sha256={digest}", last, 204)
        except HubAway as error:
            if error.status == 409:
                self._begun = "", 0
            raise
        self._begun = "", 0

    def _giving_way(self, body: bytes) -> Iterator[bytes]:
        for start in range(0, len(body), _PIECE_BYTES):
            self.way_clear.wait()
            yield body[start : start + _PIECE_BYTES]

    def _ask(self, request: httpx.Request, *wanted: int) -> httpx.Response:
        """Only the `wanted` statuses count, since a wrong address may answer 200 to anything."""
        request.extensions["trace"] = _shrink_send_buffer
        try:
            answer = self._client.send(request)
        except httpx.HTTPError as error:
            LINK_UP.set(0)
            reason = str(error) or type(error).__name__
            raise HubAway(f"the hub cannot be reached: {reason}") from None
        status = answer.status_code
        refusal = answer.headers.get("Content-Type") == "application/problem+json"
        LINK_UP.set(status in wanted or (refusal and status not in (401, 403, 404)))
        if refusal:
            raise HubAway(f"the hub answers {status}: {answer.json()['detail']}", status)
        if status not in wanted:
            raise HubAway(f"HTTP {status} from something other than the hub, such as its proxy")
        with suppress(ValueError):
            hub_time = parsedate_to_datetime(answer.headers.get("Date", ""))
            self.clock_ahead_s = time() - hub_time.timestamp()
        return answer
